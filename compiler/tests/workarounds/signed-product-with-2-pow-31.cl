// A constant and a variable factor are both opaque.
// workaround: MISCOMPILES_SIGNED_PRODUCT_WITH_2_POW_31
// driver: Nvidia
// 2 × = LShr PushConstant(
kernel void k(global long *out, global const int *in, long factor) {
    out[0] = in[0] * 0x80000000L;
    out[1] = in[1] * factor;
}
