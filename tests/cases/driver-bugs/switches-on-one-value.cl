// NVIDIA deadlocks on several divergent switches on one parameter of a function that stays a call.
// The call tree is never executed. It makes the kernel too large to inline.
/*!
[config]
name: switches-on-one-value
global_size: 32 0 0
local_size: 32 0 0

[test]
kernel_name: k
arg_out: 0 buffer uint[32] 6 42 204 21019 1756 964 3075 20692 89 0 189 20569 474 0 574 20954 1829 376 2003 22768 2778 1064 3863 21644 23244 20585 23368 44133 22301 21444 23379 41296
arg_in: 1 buffer uint[8] 3 14 15 92 65 35 89 79
!*/

#define TWICE(outer, inner) __attribute__((noinline)) uint outer(uint x) { return inner(inner(x)); }
#define FOUR(outer, inner) TWICE(outer##a, inner) TWICE(outer##b, outer##a) TWICE(outer##c, outer##b) TWICE(outer, outer##c)
uint f0(uint x) { return x * x + 1; }
FOUR(f1, f0) FOUR(f2, f1) FOUR(f3, f2) FOUR(f4, f3) FOUR(f5, f4)

#define SELECT(n) \
    switch (index) { \
    case 0: result = table[n]; break; \
    case 1: result = table[n + 1] * 3; break; \
    case 7: result = table[n + 2] + table[n + 3]; break; \
    default: for (uint i = index; i > 0; i >>= 1) result = result * 5 + table[i & 7]; \
    }

__attribute__((noinline)) uint choose(uint kind, uint index, global const uint *table) {
    uint result = 0;
    switch (kind) {
    case 0: SELECT(0) break;
    case 2: SELECT(2) result += 100; break;
    case 3: SELECT(4) result ^= 0x5000; break;
    }
    return result;
}

kernel void k(global uint *out, global const uint *table) {
    uint i = get_global_id(0);
    out[i] = table[0] ? choose(i % 4, i / 4, table) + choose(i / 8, i % 8, table) : f5(i);
}
