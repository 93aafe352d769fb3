// Checks that a division by zero, or with overflow, gives some value that a mask then bounds.
/*!
[config]
name: mask-after-division-by-zero

[test]
name: zero and minus one
kernel_name: k
arg_out: 0 buffer int[3] 1 1 1
arg_in: 1 uchar 9
arg_in: 2 uint 0
arg_in: 3 int2 -2147483648 -1
arg_in: 4 buffer uint[3] 0 0 0
!*/

kernel void k(global int *out, uchar x, uint zero, int2 extreme, global volatile uint *seen)
{
    seen[0] = (x / zero) & 255;
    seen[1] = (x % zero) & 255;
    seen[2] = (extreme.x / extreme.y) & 255;
    for (int i = 0; i < 3; i++)
        out[i] = seen[i] < 256;
}
