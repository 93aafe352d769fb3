// Checks that sub-group arithmetic keeps denormal doubles, with some work-items inactive.
/*!
[config]
name: denormal doubles in sub-group reductions
clc_version_min: 20
require_device_extensions: cl_khr_fp64 cl_khr_subgroup_non_uniform_arithmetic

[test]
name: sum, scans and maximum
kernel_name: reduce
global_size: 4 0 0
local_size: 4 0 0
arg_in: 0 buffer double[4] 0x1p-1060 7 0x2p-1060 0x4p-1060
arg_out: 1 buffer double4[4] 0x7p-1060 0x1p-1060 0 0x4p-1060  0 0 0 0 \
    0x7p-1060 0x3p-1060 0x1p-1060 0x4p-1060  0x7p-1060 0x7p-1060 0x3p-1060 0x4p-1060
!*/
kernel void reduce(global const double *in, global double4 *out) {
    double x = in[get_global_id(0)];
    double4 results = 0;
    if (x < 1) {
        results = (double4)(sub_group_non_uniform_reduce_add(x),
                            sub_group_non_uniform_scan_inclusive_add(x),
                            sub_group_non_uniform_scan_exclusive_add(x),
                            sub_group_non_uniform_reduce_max(x));
    }
    out[get_global_id(0)] = results;
}
