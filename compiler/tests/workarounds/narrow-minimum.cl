// The minimum is computed in 32 bits.
// workaround: MISCOMPILES_NARROW_MINIMUM
// driver: Nvidia
// 1 × :I32 = SMin
// 0 × :I16 = SMin
kernel void k(global short *io) { io[0] = min(io[0], io[4]) == io[4]; }
