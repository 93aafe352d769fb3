// Checks flags and short vectors that are computed as words, across a loop and its branches.
/*!
[config]
name: narrow-values-in-loops

[test]
kernel_name: iterate
arg_out: 0 buffer uint[4] 251 15930 15 0
arg_in: 1 int 9
arg_in: 2 uint 305419896
!*/
kernel void iterate(global uint *out, int count, uint seed)
{
    uchar4 bytes = as_uchar4(seed);
    ushort2 halves = (ushort2)(1, 2);
    bool has_seen_large = false, is_odd = false;
    uint total = 0;
    for (int i = 0; i < count; i++) {
        uchar first = bytes.x;
        total += has_seen_large + 2 * is_odd;
        bytes = as_uchar4(as_uint(bytes) * 0x01010193u + 7);
        if (i & 1) halves = as_ushort2(as_uint(halves) * 3 + first);
        else halves = as_ushort2(as_uint(halves) ^ as_uint(bytes));
        if (first > 200) has_seen_large = true;
        if (first & 1) is_odd = !is_odd;
    }
    vstore4((uint4)(bytes.y, halves.y, total, is_odd), 0, out);
}
