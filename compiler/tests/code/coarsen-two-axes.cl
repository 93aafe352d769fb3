// Sixteen work-groups load four rows and four columns in total, each under its own condition.
// large 2D launch
// 2 × Barrier
// 8 × StoreElement
// 8 × LoadElement
// 16 × Fma
kernel void k(global float *out, global const float *a, global const float *b, int n) {
    local float rows[8][8], columns[8][8];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 8) {
        rows[y][x] = row < n ? a[row * n + t + x] : 0;
        columns[y][x] = column < n ? b[(t + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += rows[y][x ^ 1] * columns[y ^ 1][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}
