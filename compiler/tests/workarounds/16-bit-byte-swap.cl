// The count of the left shift is opaque.
// workaround: MISCOMPILES_16_BIT_BYTE_SWAP
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global ushort *io) { io[0] = io[0] >> 8 | io[0] << 8; }
