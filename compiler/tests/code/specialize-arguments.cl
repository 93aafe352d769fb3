// A specialized bound unrolls its loop and promotes the array, but no float divisor becomes constant.
// specialize: 3
// 0 × Element
// 0 × branch
// 0 × FMul
// 3 × FDiv
kernel void k(global float *out, int n, int offset) {
    float x[8];
    for (int i = 0; i < n; i++) x[i] = native_divide(out[i + offset], i + 3);
    for (int i = 0; i < n; i++) out[i] = x[n - 1 - i];
}
