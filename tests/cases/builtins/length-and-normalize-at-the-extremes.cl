// Checks that length and normalize survive squares that overflow or underflow.
/*!
[config]
name: length and normalize at the extremes

[test]
name: float
kernel_name: measure
global_size: 7 0 0
arg_in: 0 buffer float2[7] 3 -4  0x3p100 0x4p100  0x3p-100 0x4p-100  0x1p70 0x1p-50 \
  0 -0.0  -inf 5  nan 1
arg_out: 1 buffer float[7] 5 0x5p100 0x5p-100 0x1p70 0 inf nan tolerance 3 ulp
arg_out: 2 buffer float2[7] 0.6 -0.8  0.6 0.8  0.6 0.8  1 0x1p-120  0 -0.0  -1 0  nan nan \
  tolerance 4 ulp
!*/
kernel void measure(const global float2 *p, global float *lengths, global float2 *directions) {
  size_t i = get_global_id(0);
  lengths[i] = length(p[i]);
  directions[i] = normalize(p[i]);
}
