// Checks 64-bit atomics on local memory, which take a lock on a device that lacks them.
/*!
[config]
name: 64-bit local atomics
require_device_extensions: cl_khr_int64_base_atomics cl_khr_int64_extended_atomics

[test]
name: sums carry into the high word
kernel_name: accumulate
global_size: 128 0 0
local_size: 64 0 0
arg_out: 0 buffer ulong2[2] 0x3fffffffc0 0x3f00000000 0x3fffffffc0 0x3f00000000
!*/
kernel void accumulate(global ulong2 *out) {
    local ulong sum, maximum;
    if (get_local_id(0) == 0) sum = maximum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&sum, 0xfffffffful);
    atom_max(&maximum, (ulong)get_local_id(0) << 32);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = (ulong2)(sum, maximum);
}
