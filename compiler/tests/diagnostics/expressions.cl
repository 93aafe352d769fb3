// Expressions that are rejected, or warned of.

// ==
kernel void vectors(float4 f, float3 g, int4 i, double d, long4 l)
{
    f + g; // error: 'float4' and 'float3'
    f = i; // error: use convert_ or as_
    (int4)f; // error: use convert_ or as_
    i * 1.5f; // error: invalid operands
    f * d; // error: invalid operands
    f % f; // error: invalid operands
    1 << i; // error: invalid operands
    l ? f : f; // error: the condition of '?:'
    if (i) {} // error: must be a scalar
    g.w; // error: no component 'w'
    f.xyzwx; // error: 5 components
    f.xx = 1; // error: repeats a component
    &f.x; // error: address of a vector's element
    (float4)(1, 2); // error: needs 4 elements
    as_int(f); // error: of the same size
    convert_int2(f); // error: counts differ
    dot(f, g); // error: no matching function for call to 'dot(float4, float3)'
}

// ==
struct point { int x; };
void takes(int *p);
kernel void pointers(global int *g, constant int *c, global const float *f, struct point s)
{
    takes(g); // error: changes the pointer's address space
    (local int *)g; // error: changes the pointer's address space
    g == c; // error: invalid operands
    g = f; // warning: incompatible pointer types
    global float *writable = f; // warning: discards qualifiers
    g = 8; // warning: pointer from an integer
    *c = 1; // error: constant address space
    *f = 1; // error: object is const
    g + 1 = g; // error: not an lvalue
    s.y; // error: no member named 'y' in 'struct point'
    (&s).x; // error: use '->'
    s + 1; // error: invalid operands
    *s.x; // error: expected a pointer
    g[1.f]; // error: must be an integer
    takes(0, 1); // error: 'takes' takes 1, not 2
    takes; // error: function pointers are not allowed
    vstore4((int4)0, 0, c); // error: no matching function
    to_global(g); // error: undeclared function 'to_global'
}

// ==
void __attribute__((overloadable)) either(int a, long b);
void __attribute__((overloadable)) either(long a, int b);
kernel void others(void)
{
    either(1, 1); // error: ambiguous call
    09; // error: invalid digits
    1uu; // error: invalid suffix
    1e; // error: invalid floating-point constant
    0x1.8; // error: invalid floating-point constant
    99999999999999999999; // error: too large
    '\x100'; // error: invalid escape
    'ab'; // warning: multi-character
    work_group_all(1); // error: needs -cl-std=CL2.0 or later
    enqueue_kernel(0); // error: device-side enqueue is not supported
}
