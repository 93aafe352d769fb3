//! Integer operations in terms of others. Parameters are unsigned, like the IR's types.
//!
//! Addresses and the self-test's own kernel need addition, logical shifts, equality, selection and
//! changes of width in 32 and 64 bits, so those have no replacement.

#define TOP_BIT(T, x) ((T)(x) >> (BITS(T) - 1))
#define NEGATE_IF(condition, x) ((condition) ? ~(x) + 1 : (x))

#define ANY_WIDTH(T) \
    static T __software_subtract(T x, T y) { return ~(~x + y); } \
    static T __software_and(T x, T y) { return (x | y) ^ (x ^ y); } \
    static T __software_or(T x, T y) { return (x & y) + (x ^ y); } \
    static T __software_xor(T x, T y) { return (x | y) - (x & y); } \
    static T __software_multiply(T x, T y) { \
        T product = 0; \
        for (; y != 0; x += x, y >>= 1) product += y & 1 ? x : 0; \
        return product; \
    } \
    static T __software_shift_right_signed(T x, T count) { \
        T sign = TOP_BIT(T, x) ? (T)-1 : 0; \
        return (T)(x ^ sign) >> count ^ sign; \
    } \
    /* The borrow out of `x - y`. */ \
    static bool __software_unsigned_less(T x, T y) { \
        return TOP_BIT(T, (~x & y) | (~(x ^ y) & (x - y))); \
    } \
    static bool __software_signed_less(T x, T y) { \
        return TOP_BIT(T, (x & ~y) | (~(x ^ y) & (x - y))); \
    } \
    static bool __software_unsigned_less_equal(T x, T y) { \
        return !__software_unsigned_less(y, x); \
    } \
    static bool __software_signed_less_equal(T x, T y) { return !__software_signed_less(y, x); } \
    static T __software_unsigned_min(T x, T y) { return __software_unsigned_less(x, y) ? x : y; } \
    static T __software_unsigned_max(T x, T y) { return __software_unsigned_less(x, y) ? y : x; } \
    static T __software_signed_min(T x, T y) { return __software_signed_less(x, y) ? x : y; } \
    static T __software_signed_max(T x, T y) { return __software_signed_less(x, y) ? y : x; } \
    /* Restoring division by a nonzero `y`, from the highest bit that the quotient can have. */ \
    static T##2 divide_with_remainder(T x, T y) { \
        bool fits_word = BITS(T) == 64 && (ulong)(x | y) >> 32 == 0; \
        if (fits_word) return (T##2)((T)((uint)x / (uint)y), (T)((uint)x % (uint)y)); \
        int shift = max((int)clz(y) - (int)clz(x), 0); \
        T result = 0; \
        for (y <<= shift; shift >= 0; shift--, y >>= 1) { \
            bool digit = x >= y; \
            x -= digit ? y : 0; \
            result = result << 1 | digit; \
        } \
        return (T##2)(result, x); \
    } \
    static T __software_unsigned_divide(T x, T y) { return divide_with_remainder(x, y).x; } \
    static T __software_unsigned_remainder(T x, T y) { return divide_with_remainder(x, y).y; } \
    static T __software_signed_divide(T x, T y) { \
        T dividend = NEGATE_IF(TOP_BIT(T, x), x), divisor = NEGATE_IF(TOP_BIT(T, y), y); \
        T magnitude = __software_unsigned_divide(dividend, divisor); \
        return NEGATE_IF(TOP_BIT(T, x ^ y), magnitude); \
    }
FOR_UNSIGNED(ANY_WIDTH)

// OpenCL C promotes these operands to `int`, so the device computes in 32 bits.
#define NARROW_WIDTH(T) \
    static T __software_add(T x, T y) { return x + y; } \
    static T __software_shift_left(T x, T count) { return x << count; } \
    static T __software_shift_right_unsigned(T x, T count) { return x >> count; } \
    static bool __software_equal(T x, T y) { return (uint)x - y == 0; } \
    static bool __software_not_equal(T x, T y) { return !__software_equal(x, y); }
NARROW_WIDTH(uchar)
NARROW_WIDTH(ushort)

/// Long multiplication in 16-bit digits.
static uint __software_unsigned_multiply_high(uint x, uint y) {
    uint x_low = x & 0xffff, x_high = x >> 16, y_low = y & 0xffff, y_high = y >> 16;
    uint first = x_high * y_low + (x_low * y_low >> 16);
    uint second = x_low * y_high + (first & 0xffff);
    return x_high * y_high + (first >> 16) + (second >> 16);
}

static uint __software_signed_multiply_high(uint x, uint y) {
    uint correction = (TOP_BIT(uint, x) ? y : 0) + (TOP_BIT(uint, y) ? x : 0);
    return __software_unsigned_multiply_high(x, y) - correction;
}

static uint __software_popcount(uint x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

static uint __software_highest_bit(uint x) {
    for (uint shift = 1; shift < 32; shift *= 2) x |= x >> shift;
    return __software_popcount(x) - 1;
}

static uint __software_bit_reverse(uint x) {
    for (uint shift = 16, mask = 0xffff; shift != 0; shift /= 2, mask ^= mask << shift)
        x = (x & mask) << shift | (x >> shift & mask);
    return x;
}

#undef TOP_BIT
#undef NEGATE_IF
#undef ANY_WIDTH
#undef NARROW_WIDTH

#define PACKED_DOT(name, A, B) \
    static uint __software_##name##_dot(uint x, uint y) { \
        A a = AS(A, x); \
        B b = AS(B, y); \
        return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; \
    }
PACKED_DOT(unsigned, uchar4, uchar4)
PACKED_DOT(signed, char4, char4)
PACKED_DOT(mixed, char4, uchar4)
