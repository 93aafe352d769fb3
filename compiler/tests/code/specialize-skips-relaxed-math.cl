// A driver may reassociate relaxed products once they are unrolled, so the bound is not specialized.
// options: -cl-fast-relaxed-math
// specialize: 12
// 0 × Const(12)
kernel void k(global float *out, int n) {
    float x = *out;
    #pragma unroll 1
    for (int i = 0; i < n; i++) x *= 1.1f;
    *out = x;
}
