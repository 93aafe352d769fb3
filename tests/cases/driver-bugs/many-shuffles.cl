// On Turnip these shuffles go through local memory, beside the kernel's own.
/*!
[config]
name: many shuffles
require_device_extensions: cl_intel_subgroups

[test]
name: 41 rotations of each four work-items
kernel_name: rotate_values
global_size: 24 0 0
local_size: 12 0 0
arg_out: 0 buffer int[24] repeat 1142 1043 944 841  746 647 548 445  350 251 152 49
!*/
__attribute__((intel_reqd_sub_group_size(4)))
kernel void rotate_values(global int *out) {
    local int hundreds[12];
    int id = get_local_id(0), value = id;
    hundreds[11 - id] = 100 * id;
#pragma unroll
    for (int i = 0; i < 41; i++) value = intel_sub_group_shuffle(value, (id + 1) % 4) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = hundreds[id] + value;
}
