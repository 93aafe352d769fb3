// A product that accumulates in global memory is promoted to registers, and then coarsened four by
// four. The loop stores nothing: there are two stores per work-item, and two in the serial fallback.
// large 2D launch
// 34 × = Store(
kernel void k(global float *c, global const float *a, global const float *b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    c[row * n + column] = 0;
    for (int i = 0; i < n; i++) c[row * n + column] += a[row * n + i] * b[i * n + column];
}
