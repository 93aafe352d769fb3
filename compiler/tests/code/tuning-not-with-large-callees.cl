// A small kernel with large callees takes too long to compile again.
// 1 × has no variants
#define TWICE(outer, inner) __attribute__((noinline)) uint outer(uint x) { return inner(inner(x)); }
#define FOUR(outer, inner) TWICE(outer##a, inner) TWICE(outer##b, outer##a) TWICE(outer##c, outer##b) TWICE(outer, outer##c)
uint f0(uint x) { return x * x + 1; }
FOUR(f1, f0) FOUR(f2, f1) FOUR(f3, f2) FOUR(f4, f3) FOUR(f5, f4)
kernel void k(global uint *io, uint n) {
    for (uint i = 0; i < n; i++) io[i] = f5(io[i]);
}
