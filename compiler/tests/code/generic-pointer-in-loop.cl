// A generic pointer that walks one space needs no test of its space.
// options: -cl-std=CL3.0
// 1 × branch
// 1 × LoadElement
// 0 × = Load(
int sum(const int *p, int n) {
    int total = 0;
    for (const int *end = p + n; p != end; p++) total += *p;
    return total;
}
kernel void k(global int *out, int n) {
    local int shared[64];
    shared[get_local_id(0)] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = sum(shared, n);
}
