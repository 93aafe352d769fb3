// An outer loop is not unrolled when its inner loop, of unknown length, keeps the array in memory.
// 1 × Const(77)
kernel void k(global int *io, int n) {
    int row[32];
    for (int i = 0; i < 20; i++) {
        row[0] = io[i] * 77;
        for (int j = 1; j < n; j++) row[j] += row[j - 1];
    }
    io[0] = row[n];
}
