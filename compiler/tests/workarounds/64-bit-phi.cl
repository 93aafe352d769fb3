// Both edges pass two halves to the block after the branch.
// workaround: CRASHES_ON_64_BIT_PHI
// driver: Nvk
// 4 × :I32 = Trunc
kernel void k(global double *io) { io[0] = io[1] > 0 ? io[2] + (io[3] = 1) : 2; }
