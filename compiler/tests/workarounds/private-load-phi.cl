// Each load reaches the phi through an opaque zero.
// workaround: CRASHES_ON_PRIVATE_LOAD_PHI
// driver: Nvidia
// 2 × = LShr PushConstant(
kernel void k(global int *io) {
    int first[4], second[4], merged;
    first[io[1]] = io[2];
    merged = first[io[3]];
    if (io[0]) {
        second[io[4]] = io[5];
        merged = second[io[6]];
    }
    io[0] = merged;
}
