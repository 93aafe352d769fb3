// A thread runs four work-items and loads their uniform operand once. The fifth store is in the
// serial fallback.
// large launch
// 5 × = Store(
// 7 × +INVARIANT
kernel void k(global float *out, global const float *in, global const float *scale, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = in[i] * *scale;
}
