// A loop that mostly waits at barriers is coarsened, although its work-groups share no load.
// large launch
// order: Barrier, StoreElement, StoreElement, Barrier
// 2 × Barrier
// 4 × LoadElement
kernel void k(global int *io, int step_count) {
    local int row[64];
    int id = get_local_id(0), value = io[get_global_id(0)];
    for (int step = 0; step < step_count; step++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        row[id] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += row[id ^ 1];
    }
    io[get_global_id(0)] = value;
}
