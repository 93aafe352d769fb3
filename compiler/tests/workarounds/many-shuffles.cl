// Each shuffle is a store and a load, between barriers of the sub-group.
// workaround: COMPILES_SHUFFLES_SLOWLY
// driver: Turnip
// 0 × Shuffle
// 80 × SubgroupBarrier
kernel void k(global float *io, uint lane) {
    float x = io[get_global_id(0)];
#pragma unroll
    for (int i = 0; i < 40; i++) x *= intel_sub_group_shuffle(x, lane + i);
    io[get_global_id(0)] = x;
}
