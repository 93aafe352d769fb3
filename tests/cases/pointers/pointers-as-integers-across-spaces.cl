// Checks private and local addresses that come back from an integer as generic pointers, and a
// union that holds either a pointer or all 64 bits of a number.
/*!
[config]
name: pointers-as-integers-across-spaces
clc_version_min: 20

[test]
name: aligned by hand
kernel_name: aligned
arg_out: 0 buffer int[2] 5 6
arg_in: 1 int 5
arg_in: 2 int 1

[test]
name: a number
kernel_name: tagged
arg_out: 0 buffer long[1] 0x123456789a
arg_in: 1 long 0x123456789a
arg_in: 2 int 0

[test]
name: a pointer
kernel_name: tagged
arg_out: 0 buffer long[1] 7
arg_in: 1 long 0x123456789a
arg_in: 2 int 1
!*/

kernel void aligned(global int *out, int value, int one)
{
    int own[16];
    local int shared[16];
    int *p = (int *)(((uintptr_t)own + 15) & ~(uintptr_t)15);
    int *q = (int *)(uintptr_t)shared;
    p[one] = value;
    q[one] = value + 1;
    out[0] = p[1];
    out[1] = shared[1];
}

kernel void tagged(global long *out, long number, int is_pointer)
{
    int seven = 7;
    union { long number; private int *pointer; } u;
    if (is_pointer)
        u.pointer = &seven;
    else
        u.number = number;
    out[0] = is_pointer ? *u.pointer : u.number;
}
