// Checks that a bit shifted into the sign makes a value negative.
/*!
[config]
name: shifted-into-the-sign

[test]
name: long and int
kernel_name: compare
global_size: 8 0 0
arg_out: 0 buffer int4[8] 10 10 10 0 3 3 3 1 12 12 12 0 12 12 12 0 10 10 10 0 3 3 3 1 10 10 10 0 12 12 12 0
arg_in: 1 buffer uint[16] repeat 0x0 0x1 0x10000 0x1ffff 0x20000 0xffff 0x80000000 0x7ffffffe
!*/

#define SIGNS(x) ((x) > 0 | ((x) >= 0) << 1 | ((x) < 0) << 2 | ((x) <= 0) << 3)

kernel void compare(global int4 *out, global const uint *in)
{
    size_t id = get_global_id(0);
    long wide = (ulong)in[id] << 47, extended = (ulong)(int)in[id] << 47;
    int narrow = in[id] << 15;
    out[id] = (int4)(SIGNS(wide), SIGNS(extended), SIGNS(narrow), (long)((ulong)in[id + 8] << 47) > 0);
}
