// Checks the quotient and remainder of a number known not to be negative, by one of either sign.
/*!
[config]
name: index-divided-by-a-signed-argument

[test]
name: divisors of both signs and at both ends
kernel_name: k
global_size: 3 0 0
arg_out: 0 buffer int8[3] 0 0 0 0 0 0 0 0 \
    1 2 -1 2 -5 0 0 5 \
    3 1 -3 1 -10 0 0 10
arg_in: 1 int4 3 -3 -1 -2147483648
!*/

kernel void k(global int8 *out, int4 by)
{
    int x = (get_global_id(0) & 3) * 5;
    out[get_global_id(0)] = (int8)(x / by.x, x % by.x, x / by.y, x % by.y, x / by.z, x % by.z, x / by.w, x % by.w);
}
