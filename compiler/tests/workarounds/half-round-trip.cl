// The half value is opaque.
// workaround: DROPS_HALF_ROUND_TRIP
// driver: Nvidia
// 1 × = LShr PushConstant(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void round_to_half(global float *p) { *p = (half)*p; }
