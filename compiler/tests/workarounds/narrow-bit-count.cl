// The operand of the count is opaque.
// workaround: MISCOMPILES_NARROW_BIT_COUNT
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global uint *out, global const uchar *in) { out[0] = popcount((uint)in[0]); }
