// A loop with a uniform counter is unrolled by eight, and keeps a remainder loop.
// workaround: SLOW_UNIFORM_LOOPS
// driver: Lavapipe((26, 2))
// cpu
// 9 × Load(
kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += in[i];
    out[get_global_id(0)] = sum;
}
// -----
// A loop with a constant trip count is fully unrolled up to a larger size.
// workaround: SLOW_UNIFORM_LOOPS
// driver: Lavapipe((26, 2))
// cpu
// 33 × Load(
kernel void k(global float *out, global const float *in) {
    float sum = 0;
    for (int i = 0; i < 33; i++) sum += in[i * 64];
    out[get_global_id(0)] = sum;
}
