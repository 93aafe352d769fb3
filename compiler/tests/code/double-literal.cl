// An exact double literal does not make float arithmetic double.
// 0 × F64
kernel void k(global float *io) { io[0] = io[1] * 0.5; }
