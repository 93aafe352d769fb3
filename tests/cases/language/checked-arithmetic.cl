// Checks clang's arithmetic that reports overflow, whose operands and result may differ in type.
/*!
[config]
name: checked-arithmetic

[test]
name: no check fails
kernel_name: k
global_size: 1 0 0
arg_out: 0 buffer int[1] 0
arg_in: 1 int 0
!*/

// The result is the line of a check that failed. Adding `zero` keeps an operand from being folded.
#define CHECK(NAME, a, b, T, wrapped, overflows) { \
    T result; \
    bool found = __builtin_##NAME##_overflow((typeof(a))(a + zero), b, &result); \
    if (found != overflows || result != wrapped) *failed = __LINE__; \
}

kernel void k(global int *failed, int zero)
{
    if (__builtin_sub_overflow(zero, zero, failed) || !__has_builtin(__builtin_mul_overflow)) *failed = 1;
    CHECK(add, INT_MAX, 0, int, INT_MAX, false)
    CHECK(add, INT_MAX, 1, int, INT_MIN, true)
    CHECK(add, INT_MAX, 1, uint, 0x80000000, false)
    CHECK(add, UINT_MAX, -1, uint, 0xfffffffe, false)
    CHECK(add, (char)-1, (uchar)0, uchar, 255, true)
    CHECK(add, (short)-100, true, char, -99, false)
    CHECK(add, ULONG_MAX, 1u, ulong, 0, true)
    CHECK(add, ULONG_MAX, LONG_MIN, long, LONG_MAX, false)
    CHECK(add, LONG_MIN, LONG_MIN, long, 0, true)
    CHECK(sub, 0u, 1u, uint, UINT_MAX, true)
    CHECK(sub, 0ul, 1ul, short, -1, false)
    CHECK(sub, 0, LONG_MIN, long, LONG_MIN, true)
    CHECK(sub, 0, LONG_MIN, ulong, 1ul << 63, false)
    CHECK(sub, -1, ULONG_MAX, ulong, 0, true)
    CHECK(mul, 65536, 32768, int, INT_MIN, true)
    CHECK(mul, -65536, 32768u, int, INT_MIN, false)
    CHECK(mul, 255, 257, ushort, 65535, false)
    CHECK(mul, LONG_MIN, -1, long, LONG_MIN, true)
    CHECK(mul, LONG_MIN, -1, ulong, 1ul << 63, false)
    CHECK(mul, (1ul << 63), -1, long, LONG_MIN, false)
    CHECK(mul, ULONG_MAX, ULONG_MAX, ulong, 1, true)
    CHECK(mul, 0xffffffffu, 0x100000001ul, ulong, ULONG_MAX, false)
    CHECK(mul, -1, 0ul, uint, 0, false)
}
