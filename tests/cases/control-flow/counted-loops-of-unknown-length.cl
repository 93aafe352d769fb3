// Checks loops that are partially unrolled: empty, shorter than the unroll factor, with a remainder, with a
// step from memory, counting down, and next to the ends of the counter's range.
/*!
[config]
name: counted-loops-of-unknown-length

[test]
name: first, limit, step
kernel_name: k
dimensions: 1
global_size: 7 0 0
arg_out: 0 buffer uint4[7] \
    2373590610 2373590610 947656708 2173145006 \
    0 0 0 0 \
    0 0 3607554180 8838 \
    854195679 854195679 3645875563 1161205870 \
    1231304597 1231304597 3106238761 559127319 \
    772657416 1895313416 3024457992 16127755 \
    1516765729 3313449440 0 3185084142
arg_in: 1 buffer int[21] \
    0 37 1 \
    5 5 1 \
    9 2 1 \
    -40 41 3 \
    2147483628 2147483647 1 \
    -2147483648 -2147483631 2 \
    -2147483647 2013265920 134217728
!*/

kernel void k(global uint4 *out, global const int *loops)
{
    int3 loop = vload3(get_global_id(0), loops);
    uint span = (uint)loop.y - (uint)loop.x;
    uint4 hash = 0;
    for (int i = loop.x; i < loop.y; i += loop.z)
        hash.x = hash.x * 31 + i;
    for (int i = loop.x; i <= loop.y - loop.z; i += loop.z)
        hash.y = hash.y * 31 + i;
    for (size_t i = 0; i != span % 29; i++)
        hash.z = hash.z * 31 + i;
    for (uint i = span % 43; i >= 3; i -= 3)
        hash.w = hash.w * 31 + i;
    out[get_global_id(0)] = hash;
}
