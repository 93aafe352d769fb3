// Each operand that is not a constant gets an optimization barrier.
// workaround: CRASHES_ON_DOUBLE_COMPARISON_PAIR
// driver: Nvk
// 2 × F64 = Bitcast
kernel void k(global int *io) { io[0] = (io[0] * 0.1 < 3) & (io[1] * 0.1 < 3); }
