// Sub-groups of 4, which are partitions of the hardware's on most devices.
/*!
[config]
name: required-sub-group-size
require_device_extensions: cl_intel_required_subgroup_size cl_khr_subgroup_ballot

[test]
name: collectives
kernel_name: collectives
global_size: 10 0 0
local_size: 10 0 0
arg_out: 0 buffer int[80] \
    3 4 6 0 0 0 10 0    3 4 6 0 1 0 10 0    3 4 6 1 0 0 10 0    3 4 6 3 1 0 10 0 \
    3 4 22 0 4 1 10 1   3 4 22 4 5 1 10 1   3 4 22 9 4 1 10 1   3 4 22 15 5 1 10 1 \
    3 2 17 0 8 0 2 2    3 2 17 8 9 0 2 2
!*/

int sum_of_sub_group(int x) { return sub_group_reduce_add(x); }

__attribute__((intel_reqd_sub_group_size(4)))
kernel void collectives(global int8 *out) {
    int id = get_local_id(0);
    out[id] = (int8)(get_num_sub_groups(), get_sub_group_size(), sum_of_sub_group(id),
                     sub_group_scan_exclusive_add(id), sub_group_shuffle(id, id & 1),
                     sub_group_any(id == 5) != 0, sub_group_ballot(id & 1).x, get_sub_group_id());
}
