// Checks that a negated value is cut to its type before its sign is extended.
/*!
[config]
name: negation-sign-extended

[test]
name: char, short and int
kernel_name: negate
global_size: 4 0 0
arg_out: 0 buffer long[12] -128 -128 -128  0 -32768 -32768  0 0 -2147483648  -5 -5 -5
arg_in: 1 buffer uint[4] 0x80 0x8000 0x80000000 5

[test]
name: a difference that is a negation only in its low bits
kernel_name: subtract
global_size: 3 0 0
arg_out: 0 buffer long[9] -128 -128 -128  0 -32768 -32768  -5 -5 -5
arg_in: 1 buffer uint[3] 0x80 0x8000 5
!*/

kernel void negate(global long *out, global const uint *in)
{
    size_t id = get_global_id(0);
    out[3 * id] = (char)-in[id];
    out[3 * id + 1] = (short)-in[id];
    out[3 * id + 2] = (int)-in[id];
}

kernel void subtract(global long *out, global const uint *in)
{
    size_t id = get_global_id(0);
    out[3 * id] = (char)(0x1000000 - (in[id] + 256));
    out[3 * id + 1] = (short)(0x10000 - in[id]);
    out[3 * id + 2] = (int)((0x20000 - in[id]) << 16) >> 16;
}
