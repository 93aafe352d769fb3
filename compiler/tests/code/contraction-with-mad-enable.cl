// A product is fused into the sums of other statements, unless something else needs it.
// options: -cl-mad-enable
// 2 × Fma
// 1 × FMul
kernel void k(global float *io) {
    float force = io[0] * io[1], stored = io[2] * io[3];
    io[10] -= force;
    io[20] += force;
    io[30] += stored;
    io[40] = stored;
}
