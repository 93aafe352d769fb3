// The mask is opaque.
// workaround: MISCOMPILES_LOW_BIT_OF_64_BIT_VALUE
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global ulong *io) { io[0] = (io[0] & 1) * 15; }
