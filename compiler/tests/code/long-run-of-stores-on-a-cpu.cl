// Eighty vector stores become five loops.
// cpu
// 5 × Store(16)
kernel void k(global int4 *out, int4 x) {
#pragma unroll
    for (int i = 0; i < 80; i++) out[i] = x + i;
}
