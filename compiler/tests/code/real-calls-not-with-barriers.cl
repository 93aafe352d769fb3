// Work-items do not reconverge after a real call, so a kernel with a barrier merges its calls.
// real calls
// order: Barrier, switch
#define TWICE(outer, inner) __attribute__((noinline)) int outer(int x) { return inner(inner(x)); }
#define FOUR(outer, inner) TWICE(outer##a, inner) TWICE(outer##b, outer##a) TWICE(outer##c, outer##b) TWICE(outer, outer##c)
int f0(int x) { return x * x + 1; }
FOUR(f1, f0) FOUR(f2, f1) FOUR(f3, f2) FOUR(f4, f3) FOUR(f5, f4)
kernel void k(global int *io) {
    io[get_local_id(0)] = f5(io[get_local_id(0)]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    io[get_local_id(0) + 64] = io[0];
}
