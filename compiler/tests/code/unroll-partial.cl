// The limit is loaded once, and the loop is unrolled by eight, with a remainder loop.
// 11 × = Load(
// 9 × FAdd
kernel void k(global float *out, global const int *starts, global const float *values) {
    size_t row = get_global_id(0);
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i];
    out[row] = sum;
}
