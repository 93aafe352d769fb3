// Checks negative variable and constant indices into global memory, for several element sizes.
/*!
[config]
name: negative-indices
kernel_name: gather
global_size: 1 0 0

[test]
arg_out: 0 buffer int[5] 13 11 14 10 15
arg_in: 1 buffer int[8] 10 11 12 13 14 15 16 17
arg_in: 2 buffer int[2] 8 -5
!*/

kernel void gather(global int *out, global const int *in, global const int *indices)
{
    global const int *end = in + indices[0];
    int index = indices[1];
    out[0] = end[index];
    out[1] = (end + index)[-2];
    out[2] = ((global const int2 *)end)[index / 2].x;
    out[3] = ((global const int4 *)end)[index / 2].x;
    out[4] = end[-3];
}
