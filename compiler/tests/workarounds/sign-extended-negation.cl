// The zero of the negation is opaque.
// workaround: MISCOMPILES_SIGN_EXTENDED_NEGATION
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global long *out, global const uint *in) { out[0] = (int)-in[0]; }
// -----
// A difference that is a negation in its low bits is opaque to its extension.
// workaround: MISCOMPILES_SIGN_EXTENDED_NEGATION
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global long *out, global const uint *in) { out[0] = (char)(0x1000000 - (in[0] + 256)); }
// -----
// The same holds for an extension by shifts.
// workaround: MISCOMPILES_SIGN_EXTENDED_NEGATION
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global int *p) { p[0] = (int)((uint)(65536 - p[1]) << 16) >> 16; }
