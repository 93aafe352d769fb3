// Vectors, and adjacent scalars of known alignment, become one access.
// 3 × = Load(
// 1 × F32*4 = Load(16)
// 2 × I32*4 = Load(16)
// 1 × = Store(
kernel void k(global float4 *out, global const float *a, global const uchar16 *b, global const int3 *c) {
    size_t i = get_global_id(0);
    float4 x = vload4(i, a);
    uchar16 y = b[i];
    uchar4 z = y.s0123 + y.s4567 + y.s89ab + y.scdef;
    int3 w = c[i];
    out[i] = x + convert_float4(z) + (w.x + w.y + w.z);
}
