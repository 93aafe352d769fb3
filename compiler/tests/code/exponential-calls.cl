// A call tree with 2^32 leaves compiles to nested loops: each of its large functions appears once.
// 0 × Call(1)
// 1 × accesses rw
#define TWICE(outer, inner) __attribute__((noinline)) int outer(int x) { return inner(inner(x)); }
#define FOUR(outer, inner) TWICE(outer##a, inner) TWICE(outer##b, outer##a) TWICE(outer##c, outer##b) TWICE(outer, outer##c)
int f0(int x) { return x * x + 1; }
FOUR(f1, f0) FOUR(f2, f1) FOUR(f3, f2) FOUR(f4, f3) FOUR(f5, f4) FOUR(f6, f5) FOUR(f7, f6) FOUR(f8, f7)
kernel void k(global int *io) { io[0] = f8(io[0]); }
