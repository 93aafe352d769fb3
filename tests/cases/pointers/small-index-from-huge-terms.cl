// Checks private and local indices whose terms wrap when they are scaled to bytes.
/*!
[config]
name: small-index-from-huge-terms

[test]
name: float bits and addresses
kernel_name: k
global_size: 2 0 0
local_size: 2 0 0
arg_out: 0 buffer int2[2] 13 21 15 20
arg_in: 1 buffer uint2[2] 0x3f800003 0xc0a80001 0x3f800005 0xc0a80000
arg_in: 2 int 10
!*/

kernel void k(global int2 *out, global const uint2 *in, int base)
{
    size_t id = get_global_id(0);
    int own[8];
    local int shared[2];
    for (int i = 0; i < 8; i++)
        own[i] = base + i;
    shared[id] = 2 * base + id;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = (int2)(own[(int)in[id].x - 0x3f800000], shared[in[id].y - 0xc0a80000u]);
}
