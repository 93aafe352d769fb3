// Checks integer idioms that a driver's compiler may match as one operation, and get wrong.
/*!
[config]
name: integer-idioms

[test]
name: swaps of two bytes
kernel_name: swap
arg_out: 0 buffer ushort[3] 0xffee 0xddcc 0xbbaa
arg_in: 1 buffer ushort[4] 0xeeff 0xccdd 0xaabb 0x8899

[test]
name: a swizzle that swaps two bytes
kernel_name: swizzle
arg_out: 0 buffer uchar16[1] 12 6 1 11 14 1 3 3 11 10 12 13 14 5 3 2
arg_in: 1 buffer uchar16[1] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15

[test]
name: a negative int times 2^31
kernel_name: scale
arg_out: 0 buffer long[2] -1842263070567563264 -1842263070567563259
arg_in: 1 buffer int[2] -857870593 5
!*/

kernel void swap(global ushort *out, global const ushort *in)
{
    ushort x = in[0];
    uint wide = ((global const uint *)in)[1];
    out[0] = x >> 8 | x << 8;
    out[1] = rotate(in[1], (ushort)8);
    out[2] = wide << 8 | (wide >> 8 & 255);
}

kernel void swizzle(global uchar16 *out, global const uchar16 *in)
{
    out[get_global_id(0)] = in[get_global_id(0)].sC61be133BAcDe532;
}

kernel void scale(global long *out, global const int *in)
{
    out[0] = (ulong)in[0] << 31;
    out[1] = in[0] * 0x80000000L + in[1];
}
