// Checks half vector arithmetic that is packed in pairs: across a loop, swizzled, and with an odd size.
/*!
[config]
name: half-vectors-in-loops
require_device_extensions: cl_khr_fp16

[test]
kernel_name: iterate
arg_in: 0 buffer float[7] 1 2 3 4 5 6 7
arg_out: 0 buffer float[7] 41 40 7 6 -5 -6 -7
arg_in: 1 int 3
!*/
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void iterate(global float *values, int count)
{
    half2 a = convert_half2(vload2(0, values)), b = convert_half2(vload2(1, values));
    half3 c = convert_half3(vload3(0, values + 4));
    for (int i = 0; i < count; i++) {
        a = a.yx * (half)2 + b;
        b = fmax(b.yx + (half)1, b);
        c = -c;
    }
    vstore2(convert_float2(a), 0, values);
    vstore2(convert_float2(b), 1, values);
    vstore3(convert_float3(c), 0, values + 4);
}
