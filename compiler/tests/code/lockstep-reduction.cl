// Each step of a barrier-free reduction needs one fence, and the shader requests maximal
// reconvergence in addition to its local size and six float modes.
// 2 × OpMemoryBarrier
// 8 × OpExecutionMode
kernel void k(global int *io) {
    volatile local int sums[64];
    uint id = get_local_id(0);
    sums[id] = io[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 32) {
        sums[id] += sums[id + 32];
        sums[id] += sums[id + 16];
        io[id] = sums[id];
    }
}
// -----
// With a barrier between the steps there is no fence.
// 0 × OpMemoryBarrier
// 7 × OpExecutionMode
kernel void k(global float4 *io, uint count) {
    volatile local float4 sums[64];
    uint id = get_local_id(0);
    sums[id] = io[id];
    for (uint distance = count; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < distance) sums[id] += sums[id + distance];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    io[id] = sums[0];
}
// -----
// A kernel that polls a flag does not request maximal reconvergence, which could deadlock it.
// 7 × OpExecutionMode
// 1 × OpMemoryBarrier
kernel void k(volatile global int *flags) {
    size_t id = get_global_id(0);
    while (flags[id] == 0) {}
    flags[id + 1] = 1;
}
