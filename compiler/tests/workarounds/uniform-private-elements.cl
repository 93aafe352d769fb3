// Each value that is stored at a constant index is divergent.
// workaround: SHARES_UNIFORM_PRIVATE_ELEMENTS
// driver: Nvidia
// 2 × Builtin(SubgroupLocalId)
kernel void k(global int *io) {
    int array[2] = {5, io[0]};
    io[0] = array[io[1]];
}
