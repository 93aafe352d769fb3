// Checks products with 2^31 where only the Vulkan driver's own inlining finds that factor.
/*!
[config]
name: factor-found-by-the-driver

[test]
name: a product and a shift
kernel_name: scale
arg_out: 0 buffer long[2] -1842263070567563264 10737418240
arg_in: 1 buffer int[2] -857870593 5
!*/

__attribute__((noinline)) ulong times(global const int *in, uint factor) { return (ulong)*in * factor; }

__attribute__((noinline)) long shifted(global const int *in, int count) { return (long)*in << count; }

kernel void scale(global long *out, global const int *in)
{
    out[0] = times(in, 0x80000000);
    out[1] = shifted(in + 1, 31);
}
