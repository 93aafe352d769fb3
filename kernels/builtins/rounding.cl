//! Rounding in a chosen direction, which Vulkan offers only for a whole shader.
//!
//! The direction is a constant at every call, so only its own arithmetic remains.

typedef enum { TO_EVEN, TO_ZERO, TO_POSITIVE, TO_NEGATIVE } Rounding;

/// Expands `X(suffix, direction, ..)` for each suffix that names a direction.
#define FOR_ROUNDINGS(X, ...) \
    X(_rte, TO_EVEN, __VA_ARGS__) X(_rtz, TO_ZERO, __VA_ARGS__) \
    X(_rtp, TO_POSITIVE, __VA_ARGS__) X(_rtn, TO_NEGATIVE, __VA_ARGS__)

/// Whether every inexact value of this sign grows in magnitude.
static bool __rounds_away(Rounding rounding, bool negative) {
    return negative ? rounding == TO_NEGATIVE : rounding == TO_POSITIVE;
}

// A value that truncation takes to the integer in that direction.
#define ROUND_FOR_CAST(T) \
    static T __round_for_cast(T x, Rounding rounding) { \
        if (rounding == TO_EVEN) return __rint(x); \
        if (rounding == TO_POSITIVE) return __ceil(x); \
        if (rounding == TO_NEGATIVE) return __floor(x); \
        return x; \
    }
ROUND_FOR_CAST(float)
ROUND_FOR_CAST(double)
static float __round_for_cast(half x, Rounding rounding) {
    return __round_for_cast((float)x, rounding);
}

// An integer to a float. Without the bits that do not fit it converts exactly, and the next float
// away from zero has the next bit pattern.
#define ROUND_INTEGER(FROM, TO) \
    static TO __round_to_##TO(FROM x, Rounding rounding) { \
        if (rounding == TO_EVEN || BITS(FROM) <= FRACTION_BITS(TO)) return x; \
        UINT(FROM) magnitude = abs(x); \
        int excess = max(BITS(FROM) - (int)clz(magnitude) - (FRACTION_BITS(TO) + 1), 0); \
        UINT(FROM) kept = magnitude >> excess << excess; \
        bool grows = kept != magnitude && __rounds_away(rounding, x < 0); \
        return FROM_BITS(TO, (TO_BITS(TO, (TO)kept) + grows) | (x < 0 ? SIGN_MASK(TO) : 0)); \
    }
FOR_INTEGERS(ROUND_INTEGER, float)
FOR_INTEGERS(ROUND_INTEGER, double)

// The bits of a float in a narrower format, by integer arithmetic alone. The significand keeps its
// leading bit and is added to the exponent field, so a carry out of it needs no special case, and
// neither does a denormal.
#define NARROW(FROM, TO) \
    static UINT(TO) __narrow_to_##TO(FROM x, Rounding rounding) { \
        typedef UINT(FROM) Bits; \
        Bits magnitude = MAGNITUDE_BITS(FROM, x); \
        int old_exponent = max((int)(magnitude >> FRACTION_BITS(FROM)), 1); \
        Bits significand = magnitude - ((Bits)(old_exponent - 1) << FRACTION_BITS(FROM)); \
        int exponent = old_exponent - EXPONENT_BIAS(FROM) + EXPONENT_BIAS(TO); \
        int underflow = clamp(1 - exponent, 0, FRACTION_BITS(TO) + 2); \
        int excess = FRACTION_BITS(FROM) - FRACTION_BITS(TO) + underflow; \
        \
        Bits lost = ((Bits)1 << excess) - 1; \
        bool away = __rounds_away(rounding, signbit(x)); \
        if (rounding == TO_EVEN) significand += (lost >> 1) + (significand >> excess & 1); \
        if (away) significand += lost; \
        Bits bits = ((Bits)max(exponent - 1, 0) << FRACTION_BITS(TO)) + (significand >> excess); \
        \
        bool reaches_infinity = rounding == TO_EVEN || away || isinf(x); \
        bits = min(bits, (Bits)EXPONENT_MASK(TO) - !reaches_infinity); \
        if (isnan(x)) bits = EXPONENT_MASK(TO) | FRACTION_MASK(TO); \
        return bits | (signbit(x) ? SIGN_MASK(TO) : 0); \
    }
NARROW(double, float)
NARROW(double, half)
NARROW(float, half)

static float __round_to_float(half x, Rounding rounding) { return x; }
static float __round_to_float(float x, Rounding rounding) { return x; }
static float __round_to_float(double x, Rounding rounding) {
    return rounding == TO_EVEN ? (float)x : as_float(__narrow_to_float(x, rounding));
}

#define WIDEN_TO_DOUBLE(FROM) \
    static double __round_to_double(FROM x, Rounding rounding) { return x; }
FOR_FLOATS(WIDEN_TO_DOUBLE)

/// Whether the device's own conversions between `half` and `float` lose nothing.
static bool __has_exact_half_conversion(void) { return HAS(half) && DENORMALS(half); }

/// The bits of a `half`, on any device.
static COMPONENTWISE ushort __encode_half(float x, Rounding rounding) {
    if (rounding == TO_EVEN && __has_exact_half_conversion()) return as_ushort((half)x);
    return __narrow_to_half(x, rounding);
}

static COMPONENTWISE ushort __encode_half(double x, Rounding rounding) {
    return __narrow_to_half(x, rounding);
}

/// The value of a `half` with these bits, on any device.
static COMPONENTWISE float __decode_half(ushort bits) {
    if (__has_exact_half_conversion()) return as_half(bits);
    uint magnitude = bits & ~SIGN_MASK(half);
    uint moved = magnitude << (FRACTION_BITS(float) - FRACTION_BITS(half));
    uint wide = moved + ((EXPONENT_BIAS(float) - EXPONENT_BIAS(half)) << FRACTION_BITS(float));
    if (magnitude >= EXPONENT_MASK(half)) wide = moved | EXPONENT_MASK(float);
    if (magnitude <= FRACTION_MASK(half)) wide = as_uint(magnitude * 0x1p-24f);
    return as_float(wide | (uint)(bits & SIGN_MASK(half)) << 16);
}

static half __round_to_half(half x, Rounding rounding) { return x; }
static half __round_to_half(float x, Rounding rounding) {
    return as_half(__encode_half(x, rounding));
}
static half __round_to_half(double x, Rounding rounding) {
    return as_half(__encode_half(x, rounding));
}

// Rounding twice does no harm: an integer that `float` cannot hold is far past the range of `half`.
#define ROUND_INTEGER_TO_HALF(FROM) \
    static half __round_to_half(FROM x, Rounding rounding) { \
        return __round_to_half((float)x, rounding); \
    }
FOR_INTEGERS(ROUND_INTEGER_TO_HALF)
