// Checks that a conversion to a narrower float type rounds when the result is widened again.
// Mesa removes such a pair unless it is marked as exact, and NVIDIA's driver does so even then.
/*!
[config]
name: floats narrowed and widened again
require_device_extensions: cl_khr_fp64 cl_khr_fp16

[test]
name: through float and half
kernel_name: round_trip
arg_in: 0 buffer double[1] 0x1.0010000001p0
arg_in: 1 buffer float[1] 0x1.001p0
arg_out: 2 buffer double[3] 0x1.001p0 1 1
arg_out: 3 buffer float[1] 1
!*/
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void round_trip(global const double *wide, global const float *single, global double *out,
                       global float *single_out) {
    single_out[0] = (half)single[0];
    out[0] = (float)wide[0];
    out[1] = (half)wide[0];
    out[2] = (float)(half)single[0];
}
