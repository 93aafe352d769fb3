// Checks `cl_ext_float_atomics` on doubles, with a denormal sum.
/*!
[config]
name: double-atomics
clc_version_min: 20
require_device_extensions: __opencl_c_ext_fp64_global_atomic_add

[test]
kernel_name: update
global_size: 64 0 0
arg_in: 0 buffer double[4] 0.5 0 100 -1
arg_out: 0 buffer double[4] -2015.5 0x1p-1064 -3 63
arg_in: 1 double 0x1p-1070
!*/

kernel void update(global atomic_double *values, double denormal)
{
    double id = get_global_id(0);
    atomic_fetch_sub(values, id);
    atomic_fetch_add(values + 1, denormal);
    atomic_fetch_min(values + 2, id - 3);
    atomic_fetch_max(values + 3, id);
}
