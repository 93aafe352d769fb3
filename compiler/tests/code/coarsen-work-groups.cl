// Four work-groups share their barriers and the uniform tile. The other tile is replicated.
// large launch
// 2 × Barrier
// 5 × StoreElement
// 5 × LoadElement
kernel void k(global float *out, global const float *a, global const float *b, int n) {
    local float same[64], own[64];
    int lid = get_local_id(0), gid = get_global_id(0);
    float sum = 0;
    for (int t = 0; t < n; t += 64) {
        same[lid] = a[t + lid];
        own[lid] = b[t * n + gid];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += same[lid ^ 1] * own[lid ^ 2];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[gid] = sum;
}
