// A loop that does not start with its exit test gets a third branch: an exit that is never taken.
// workaround: MISCOMPILES_LOOP_LIVE_OUTS
// driver: Lavapipe((25, 0))
// 3 × OpBranchConditional
kernel void k(global int *io) {
    do {
        if (io[0]) io[io[1]] = 1;
        io[3]++;
    } while (io[2]);
}
