// A product is fused into a sum of the same expression only.
// 1 × Fma
// 1 × FMul
kernel void k(global float *io) {
    float rounded = io[0] * io[1];
    io[0] = rounded + io[2];
    io[9] = io[3] * io[4] - io[5];
}
