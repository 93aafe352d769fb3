// The mask is opaque in the comparison.
// workaround: MISCOMPILES_UNSIGNED_MASK_COMPARISON
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global uint *io) {
    uint mask = io[0] == 3 ? -1 : 0;
    io[0] = io[1] < mask;
}
