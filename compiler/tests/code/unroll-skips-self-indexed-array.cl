// A long loop that indexes an array with its own elements stays a loop: the array stays in memory.
// Only partial unrolling copies its body.
// 2 × Const(77)
kernel void k(global int *io) {
    int state[128], j = 0;
    for (int i = 0; i < 128; i++) state[i] = io[i];
    for (int i = 0; i < 128; i++) {
        j = (j + state[i] * 77) & 127;
        state[j] = i;
    }
    io[0] = state[j];
}
