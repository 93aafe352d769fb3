// Checks that casts and assignments from double to half round once, and overflow to infinity.
/*!
[config]
name: double-to-half-rounds-once
require_device_extensions: cl_khr_fp16 cl_khr_fp64

[test]
name: just past a tie, and out of range
kernel_name: k
global_size: 3 0 0
arg_out: 0 buffer ushort2[3] 0x3c01 0x3c01 0x3c00 0x3c00 0xfc00 0xfc00
arg_in: 1 buffer double[3] 0x1.0020000001p0 0x1.002p0 -0x1.fffffffffffffp1023
!*/

kernel void k(global ushort2 *out, global const double *in)
{
    size_t i = get_global_id(0);
    half assigned = in[i];
    out[i] = as_ushort2((half2)((half)in[i], assigned));
}
