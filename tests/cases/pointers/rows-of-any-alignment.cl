// Checks loops over matrix rows, which have separate versions for aligned and unaligned rows.
/*!
[config]
name: rows-of-any-alignment
kernel_name: hash_rows
global_size: 3 0 0
arg_in: 1 buffer uint[70] repeat 1 2 3 4 5 6 7

[test]
name: aligned
arg_out: 0 buffer uint[3] 3410730524 2463200299 1966052609
arg_in: 2 int 20
arg_in: 3 int 0

[test]
name: unaligned width
arg_out: 0 buffer uint[3] 2568565926 3518662391 2332475144
arg_in: 2 int 19
arg_in: 3 int 0

[test]
name: unaligned start
arg_out: 0 buffer uint[3] 1086207590 3371408945 903816893
arg_in: 2 int 20
arg_in: 3 int 1

[test]
name: aligned start
arg_out: 0 buffer uint[3] 646035576 530325359 410893354
arg_in: 2 int 20
arg_in: 3 int 4

!*/

kernel void hash_rows(global uint *out, global const uint *matrix, int width, int start)
{
    int row = get_global_id(0);
    uint hash = 0;
    for (int i = start; i < width; i++) hash = hash * 3 + matrix[row * width + i] * matrix[i + 1];
    out[row] = hash;
}
