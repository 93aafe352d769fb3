// Each part of the upper half gets an optimization barrier.
// workaround: CRASHES_ON_64_BIT_PACKING
// driver: Honeykrisp
// 2 × = LShr PushConstant(
kernel void k(global ulong *out, global const ushort4 *in) { out[0] += as_ulong(in[0] * in[1]); }
