// Kernels for Intel's driver shuffle within a row of their work-group, and require no sub-group size.
/*!
[config]
name: intel-sub-groups-within-rows
require_device_extensions: cl_intel_subgroups
dimensions: 2
global_size: 4 3 0
local_size: 4 3 0

[test]
name: each work-item gets the second value of its row
kernel_name: shuffle_rows
arg_out: 0 buffer int[12] 1 1 1 1  11 11 11 11  21 21 21 21
!*/
int get_second(int value) { return intel_sub_group_shuffle(value, 1); }

__attribute__((reqd_work_group_size(4, 3, 1)))
kernel void shuffle_rows(global int *out) {
    size_t x = get_local_id(0), y = get_local_id(1);
    out[4 * y + x] = get_second(10 * y + x);
}
