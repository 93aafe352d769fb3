//! Integer arithmetic: bounds, saturation, wide products and dot products.
//!
//! C computes on `char` and `short` as `int`, hence the casts that pick an overload.

#define MIN_AND_MAX(T, SIGN) \
    COMPONENTWISE INTRINSIC(SIGN##Min) T min(T x, T y); \
    COMPONENTWISE INTRINSIC(SIGN##Max) T max(T x, T y); \
    COMPONENTWISE T clamp(T x, T low, T high) { return min(max(x, low), high); }
FOR_SIGNED(MIN_AND_MAX, S)
FOR_UNSIGNED(MIN_AND_MAX, U)

// Saturation clamps the second operand to the range that cannot overflow.
#define SIGNED_ARITHMETIC(T) \
    COMPONENTWISE UINT(T) abs(T x) { return max(x, (T)-(UINT(T))x); } \
    COMPONENTWISE T add_sat(T x, T y) { \
        return x + clamp(y, (T)(MIN(T) - min(x, (T)0)), (T)(MAX(T) - max(x, (T)0))); \
    } \
    COMPONENTWISE T sub_sat(T x, T y) { \
        return x - clamp(y, (T)(max(x, (T)-1) - MAX(T)), (T)(min(x, (T)-1) - MIN(T))); \
    }
FOR_SIGNED(SIGNED_ARITHMETIC)

#define UNSIGNED_ARITHMETIC(T) \
    COMPONENTWISE T abs(T x) { return x; } \
    COMPONENTWISE T add_sat(T x, T y) { return x + min(y, (T)~x); } \
    COMPONENTWISE T sub_sat(T x, T y) { return x - min(y, x); }
FOR_UNSIGNED(UNSIGNED_ARITHMETIC)

#define NON_OVERFLOWING_ARITHMETIC(T) \
    COMPONENTWISE UINT(T) abs_diff(T x, T y) { return (UINT(T))max(x, y) - (UINT(T))min(x, y); } \
    COMPONENTWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); } \
    COMPONENTWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
FOR_INTEGERS(NON_OVERFLOWING_ARITHMETIC)

#define WIDENING_ARITHMETIC(T, WIDE) \
    COMPONENTWISE WIDE upsample(T high, UINT(T) low) { return (UINT(WIDE))high << BITS(T) | low; } \
    COMPONENTWISE T mad_sat(T a, T b, T c) { \
        return clamp((WIDE)((WIDE)a * b + c), (WIDE)MIN(T), (WIDE)MAX(T)); \
    }
WIDENING_ARITHMETIC(char, short)
WIDENING_ARITHMETIC(uchar, ushort)
WIDENING_ARITHMETIC(short, int)
WIDENING_ARITHMETIC(ushort, uint)
WIDENING_ARITHMETIC(int, long)
WIDENING_ARITHMETIC(uint, ulong)

COMPONENTWISE char mul_hi(char x, char y) { return x * y >> 8; }
COMPONENTWISE uchar mul_hi(uchar x, uchar y) { return x * y >> 8; }
COMPONENTWISE short mul_hi(short x, short y) { return x * y >> 16; }
COMPONENTWISE ushort mul_hi(ushort x, ushort y) { return (uint)x * y >> 16; }
COMPONENTWISE int mul_hi(int x, int y) { return __mul_hi(x, y); }
COMPONENTWISE uint mul_hi(uint x, uint y) { return __mul_hi(x, y); }

/// Long multiplication in 32-bit digits. No partial sum overflows.
static ulong __software_unsigned_multiply_high(ulong x, ulong y) {
    ulong x_low = (uint)x, x_high = x >> 32;
    ulong y_low = (uint)y, y_high = y >> 32;
    ulong first = x_high * y_low + __mul_hi((uint)x, (uint)y);
    ulong second = x_low * y_high + (uint)first;
    return x_high * y_high + (first >> 32) + (second >> 32);
}

COMPONENTWISE ulong mul_hi(ulong x, ulong y) {
    return __has_wide_multiply() ? __mul_hi(x, y) : __software_unsigned_multiply_high(x, y);
}

/// Read as unsigned, a negative factor is 2^64 too large.
COMPONENTWISE long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x);
}

#define MAD_HI(T) COMPONENTWISE T mad_hi(T a, T b, T c) { return (UINT(T))mul_hi(a, b) + c; }
FOR_INTEGERS(MAD_HI)

COMPONENTWISE ulong mad_sat(ulong a, ulong b, ulong c) {
    return mul_hi(a, b) == 0 ? add_sat(a * b, c) : ULONG_MAX;
}

COMPONENTWISE long mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * b + c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    bool fits = high == (long)low >> 63;
    return fits ? (long)low : high < 0 ? LONG_MIN : LONG_MAX;
}

// Factors past 24 bits may give any result, and a full multiplication is the fastest.
COMPONENTWISE INTRINSIC(Mul) int mul24(int x, int y);
COMPONENTWISE INTRINSIC(Mul) uint mul24(uint x, uint y);
COMPONENTWISE int mad24(int x, int y, int z) { return (uint)x * y + z; }
COMPONENTWISE uint mad24(uint x, uint y, uint z) { return x * y + z; }

static INTRINSIC(UDot) uint __dot_uu(uint a, uint b);
static INTRINSIC(SDot) uint __dot_ss(uint a, uint b);
static INTRINSIC(SUDot) uint __dot_su(uint a, uint b);
static uint __dot_us(uint a, uint b) { return __dot_su(b, a); }

#define DOT_PRODUCT(R, A, B, signs) \
    REQUIRES(cl_khr_integer_dot_product) R dot(A a, B b) { \
        return __dot_##signs(AS(uint, a), AS(uint, b)); \
    } \
    REQUIRES(cl_khr_integer_dot_product) R dot_acc_sat(A a, B b, R sum) { \
        return add_sat(dot(a, b), sum); \
    } \
    REQUIRES(cl_khr_integer_dot_product) R dot_4x8packed_##signs##_##R(uint a, uint b) { \
        return dot(AS(A, a), AS(B, b)); \
    } \
    REQUIRES(cl_khr_integer_dot_product) \
    R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { \
        return dot_acc_sat(AS(A, a), AS(B, b), sum); \
    }
DOT_PRODUCT(uint, uchar4, uchar4, uu)
DOT_PRODUCT(int, char4, char4, ss)
DOT_PRODUCT(int, uchar4, char4, us)
DOT_PRODUCT(int, char4, uchar4, su)
