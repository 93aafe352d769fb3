// A divergent branch after a store is replicated per work-item, since the serial fallback would
// repeat the store. Each store appears once per work-item, and once in the serial fallback.
// large launch
// 10 × = Store(
kernel void k(global int *counts, global int *out, int n) {
    int i = get_global_id(0);
    counts[i] += 1;
    if (i < n) out[i] = 0;
}
