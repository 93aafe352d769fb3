// The rows of a thread's work-items have different bases, and each still gets one store of four floats.
// The last store is the serial fallback's.
// large 2D launch
// 17 × Store(16)
// 0 × Store(4)
// 0 × Store(8)
kernel void k(global float4 *out, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[row * n + i] * b[i * n + column];
    out[row * n + column] = (float4)(sum, 2 * sum, 3 * sum, 4 * sum);
}
