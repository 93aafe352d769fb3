// 1 × is tunable
kernel void k(global uint *io, uint n) {
    for (uint i = 0; i < n; i++) io[i] = popcount(io[i]);
}
