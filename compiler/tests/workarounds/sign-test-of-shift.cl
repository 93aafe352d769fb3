// The zero of the comparison is opaque.
// workaround: MISCOMPILES_SIGN_TEST_OF_SHIFT
// driver: Nvidia
// 1 × = LShr PushConstant(
kernel void k(global int *io) { io[0] = (io[0] << 15) > 0; }
