// What is read and written decides which launches may overlap. The last entry is unknown memory.
// 1 × accesses w r rw - - r
kernel void k(global int *out, global const ulong *in, global int *both, global int *unused, int n) {
    out[0] = *(global int *)in[0] + atomic_inc(both);
}
