// A volatile integer with one store is promoted. A counter, a float and a write-only variable are not.
// 4 × StoreElement
// 3 × LoadElement
kernel void k(global float *out, int n) {
    volatile int id = get_global_id(0), sink = n * 3;
    volatile float rounded = out[id] * 3;
    for (volatile int i = 0; i < n; i++) {}
    out[id] = rounded;
}
