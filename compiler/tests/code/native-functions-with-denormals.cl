// A device that keeps denormals computes these with its own instructions, and without a slow path.
// float denormals
// 1 × FDiv
// 1 × Sqrt
// 1 × Exp2
// 0 × branch
kernel void k(global float *p) {
    p[0] = sqrt(p[1]) / exp(p[2]);
}
