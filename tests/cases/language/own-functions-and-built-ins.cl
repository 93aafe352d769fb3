// Checks overloads, and functions of a program that share a name with a built-in.
/*!
[config]
name: own-functions-and-built-ins

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 1
!*/

// The result is the line of a check that failed.
#define CHECK(holds) if (!(holds)) *failed = __LINE__

#define OVERLOADED __attribute__((overloadable))
OVERLOADED int kind(int x) { return 1; }
OVERLOADED int kind(float x) { return 2; }
OVERLOADED int kind(float2 x) { return 3; }
OVERLOADED int kind(global int *x) { return 4; }
OVERLOADED int kind(int *x) { return 5; }
OVERLOADED int kind(const int *x) { return 6; }

// The library's own uses of these two must not reach them.
OVERLOADED uint clz(uint x) { return 77; }
OVERLOADED int max(int a, int b) { return 88; }

uint rotate(uint x) { return x + 1; }
inline int twice(int x) { return 2 * x; }
static int later(int x);
kernel void store(global int *to, int value) { *to = value; }

kernel void k(global int *failed, int one)
{
    store(failed, 0);
    const int fixed = 0;
    CHECK(kind((char)one) == 1 && kind(1.0f) == 2 && kind((float2)(0)) == 3);
    CHECK(kind(failed) == 4 && kind(&one) == 5 && kind(&fixed) == 6);
    CHECK(clz((uint)one) == 77 && clz((ulong)one) == 63 && clz((uchar)one) == 7 && clz(one) == 31);
    CHECK(max(one, 2) == 88 && max(1.0f, 2.0f) == 2 && clamp(one, 3, 4) == 3);
    CHECK(rotate(one) == 2 && rotate(one, 4) == 16 && twice(later(one)) == 6);
}

static int later(int x) { return x + 2; }
