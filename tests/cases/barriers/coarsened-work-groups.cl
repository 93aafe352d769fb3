// Checks work-groups that a GPU may run together: one local array is the same for all of them, the
// other is not, and their items part on ids and on data between barriers.
/*!
[config]
name: coarsened-work-groups

[test]
name: eight groups with a partial last group
kernel_name: k
dimensions: 1
global_size: 64 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] 198 240 257 204 157 131 105 7
arg_in: 1 buffer int[64] -9 5 -4 10 1 -8 6 -3 11 2 -7 7 -2 12 3 -6 8 -1 13 4 -5 9 0 -9 \
    5 -4 10 1 -8 6 -3 11 2 -7 7 -2 12 3 -6 8 -1 13 4 -5 9 0 -9 5 -4 10 1 -8 6 -3 11 2 -7 7 -2 12 3 -6 8 -1
arg_in: 2 buffer int[8] 3 1 4 1 5 9 2 6
arg_in: 3 local int[8]
arg_in: 4 int 53
!*/

kernel void k(global int *sums, global const int *data, global const int *weights, local int *own, int n)
{
    local int same[8];
    int lid = get_local_id(0), gid = get_global_id(0);
    same[lid] = weights[lid];
    own[lid] = gid < n ? data[gid] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own[lid] < 0)
        own[lid] = -own[lid];
    own[lid] *= same[7 - lid];
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            own[lid] += own[lid + stride];
    }
    if (lid == 0)
        sums[get_group_id(0)] = own[0] + get_group_id(0);
}
