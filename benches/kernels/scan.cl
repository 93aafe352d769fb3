// An inclusive prefix sum: scan blocks, scan their totals, then add those back.
#define BLOCK 256

__kernel void scan_blocks(__global uint *out, __global uint *totals, __global const uint *in, uint n)
{
    __local uint row[2][BLOCK];
    uint lid = get_local_id(0), gid = get_global_id(0);
    int from = 0;
    row[0][lid] = gid < n ? in[gid] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint offset = 1; offset < BLOCK; offset *= 2) {
        uint sum = row[from][lid];
        if (lid >= offset)
            sum += row[from][lid - offset];
        from = 1 - from;
        row[from][lid] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (gid < n)
        out[gid] = row[from][lid];
    if (lid == BLOCK - 1)
        totals[get_group_id(0)] = row[from][lid];
}

__kernel void add_totals(__global uint *out, __global const uint *totals, uint n)
{
    uint gid = get_global_id(0), block = gid / BLOCK;
    if (gid < n && block > 0)
        out[gid] += totals[block - 1];
}
