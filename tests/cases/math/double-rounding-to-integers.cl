// Checks rounding to integers in double, which lavapipe gets wrong on processors without AVX-512.
/*!
[config]
name: doubles rounded to integers
require_device_extensions: cl_khr_fp64

[test]
name: ties, denormals and values beyond float precision
kernel_name: round_all
global_size: 5 0 0
arg_in: 0 buffer double[5] 1.5 -2.5 987654321.75 -0x1p-1070 0x1.fffffffffffffp51
arg_out: 1 buffer double4[5] 1 2 1 2  -2 -2 -3 -2  987654321 987654322 987654321 987654322 \
    -0.0 -0.0 -1 -0.0  0x1.ffffffffffffep51 0x1p52 0x1.ffffffffffffep51 0x1p52
!*/
kernel void round_all(global const double *in, global double4 *out) {
    double x = in[get_global_id(0)];
    out[get_global_id(0)] = (double4)(trunc(x), rint(x), floor(x), ceil(x));
}
