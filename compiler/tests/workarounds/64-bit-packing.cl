// The extended part and the count of its shift are opaque.
// workaround: MISCOMPILES_64_BIT_PACKING
// driver: Nvidia
// 2 × = LShr PushConstant(
kernel void k(global ulong *out, global const ushort *in) { out[0] |= (ulong)in[0] << 48; }
