//! Double-width integers, as the `.lo` and `.hi` of a vector of two unsigned integers.

#define WIDE_ARITHMETIC(T) \
    static T##2 add_wide(T##2 a, T##2 b) { \
        T lo = a.lo + b.lo; \
        return (T##2)(lo, a.hi + b.hi + (lo < a.lo)); \
    } \
    static T##2 negate_wide(T##2 a) { return (T##2)(-a.lo, ~a.hi + (a.lo == 0)); } \
    /* The high half of `a << count`, for `count` below the width of `T`. */ \
    static T funnel_shift_left(T##2 a, int count) { \
        return a.hi << count | a.lo >> 1 >> (BITS(T) - 1 - count); \
    } \
    /* `a >> count`, with bit 0 set if any set bit is shifted out. */ \
    static T shift_right_sticky(T a, int count) { \
        count = min(count, BITS(T) - 1); \
        return a >> count | (a << 1 << (BITS(T) - 1 - count) != 0); \
    } \
    static T##2 shift_right_sticky(T##2 a, int count) { \
        count = min(count, 2 * BITS(T) - 1); \
        if (count >= BITS(T)) a = (T##2)(a.hi | (a.lo != 0), (T)0); \
        count &= BITS(T) - 1; \
        T lo = a.hi << 1 << (BITS(T) - 1 - count) | shift_right_sticky(a.lo, count); \
        return (T##2)(lo, a.hi >> count); \
    }
WIDE_ARITHMETIC(uint)
WIDE_ARITHMETIC(ulong)
#undef WIDE_ARITHMETIC
