// Checks a call tree that is too large to inline, so that its call sites are merged: exclusive and
// consecutive calls, calls in loops, values that are live across calls, and a caller with a barrier.
/*!
[config]
name: merged-calls
global_size: 8 0 0
local_size: 8 0 0

[test]
kernel_name: call_tree
arg_out: 0 buffer uint[8] 0x1dd6 0x74db4a9b 0x81e42e74 0x66d0ab1e 0x88d3449d 0xb1f6ba54 0xbdfe91b2 0x14aa687b

[test]
kernel_name: vector_results
arg_out: 0 buffer uint2[8] 0xbfc7551 0xbfc577b 0x78943400 0x789426b4 0x84ed988 0x84ecf96 0xfc3ebcd5 0xfc3ea8a4 0x3a580ad 0x28e8e054 0xe72a0d99 0xf39506c8 0x2bbfe1b0 0x2bbfbe78 0xf8afbea0 0xd6f8b0ba

[test]
kernel_name: calls_around_barrier
arg_out: 0 buffer uint[8] 0xc5a18256 0x27561da2 0xf3bb1490 0x29889a4d 0x4da5836d 0x88d3449d 0xf86df076 0xb4820494
!*/

#define DEFINE_LEVEL(name, callee) \
    __attribute__((noinline)) uint name(uint x) { \
        if (x % 4 == 0) return callee(x + 1) * 3; \
        if (x % 4 == 1) return callee(x + 2) ^ x; \
        if (x % 4 == 2) { \
            uint sum = x; \
            for (uint i = 0; i < (x >> 2 & 1); i++) sum += callee(x + i + 3); \
            return x & 8 ? sum : sum + callee(x >> 1); \
        } \
        uint first = callee(x + 5); \
        return first - (x & 4 ? callee(first) : x); \
    }

uint level0(uint x) { return x * x + 1; }
DEFINE_LEVEL(level1, level0)
DEFINE_LEVEL(level2, level1)
DEFINE_LEVEL(level3, level2)
DEFINE_LEVEL(level4, level3)
DEFINE_LEVEL(level5, level4)
DEFINE_LEVEL(level6, level5)
DEFINE_LEVEL(level7, level6)

kernel void call_tree(global uint *out)
{
    out[get_global_id(0)] = level7(get_global_id(0) * 2654435761u);
}

__attribute__((noinline)) uint2 make_pair(uint x, private uint *previous)
{
    uint2 pair = (uint2)(level7(x), *previous);
    *previous = pair.x;
    return pair;
}

kernel void vector_results(global uint2 *out)
{
    uint id = get_global_id(0), previous = id;
    uint2 first = make_pair(id, &previous), second = make_pair(first.x + 1, &previous);
    out[id] = (uint2)(second.x + second.y, second.x ^ first.y);
}

kernel void calls_around_barrier(global uint *out)
{
    local uint results[8];
    uint id = get_local_id(0);
    results[id] = level7(id * 2654435761u);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = level7(results[id ^ 1]);
}
