// Checks partial unrolling by a factor that the loop's 8-bit counter cannot represent.
/*!
[config]
name: unroll-narrow-counter
kernel_name: count

[test]
name: fewer iterations than the factor
arg_out: 0 buffer uint[1] 10
arg_in: 1 uchar2 5 0

[test]
name: the longest loop
arg_out: 0 buffer uint[1] 32385
arg_in: 1 uchar2 255 0
!*/

// Vector operations have no integer promotion, so the counter stays 8 bits wide.
kernel void count(global uint *out, uchar2 limit)
{
    uint sum = 0;
#pragma unroll 256
    for (uchar2 i = 0; (i < limit).x; i += (uchar)1)
        sum += i.x;
    out[0] = sum;
}
