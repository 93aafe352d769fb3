//! Comparisons, rounding to integers and conversions of `real`, with integer operations alone.

static real __software_abs(real x) {
    return REAL_OF(MAGNITUDE_OF(x));
}

static real __software_rsqrt(real x) {
    return __software_divide(POWER_OF_TWO(0), __software_sqrt(x));
}

/// An integer with the order of `x`. Both zeros map to zero.
static INT(real) get_order_key(real x) {
    return SIGN_OF(x) ? -(INT(real))MAGNITUDE_OF(x) : (INT(real))MAGNITUDE_OF(x);
}

static bool __software_equal(real x, real y) {
    return (get_order_key(x) == get_order_key(y)) & !isnan(x);
}

static bool __software_not_equal(real x, real y) {
    return !__software_equal(x, y);
}

static bool __software_less(real x, real y) {
    return (get_order_key(x) < get_order_key(y)) & isordered(x, y);
}

static bool __software_less_equal(real x, real y) {
    return (get_order_key(x) <= get_order_key(y)) & isordered(x, y);
}

static real __software_min(real x, real y) {
    return REAL_OF(__software_less(x, y) | isnan(y) ? BITS_OF(x) : BITS_OF(y));
}

static real __software_max(real x, real y) {
    return REAL_OF(__software_less(y, x) | isnan(y) ? BITS_OF(x) : BITS_OF(y));
}

/// Rounds `x` to an integer: to the nearest even one, or else away from zero, or else toward zero.
static real round_to_integral(real x, bool to_nearest, bool away_from_zero) {
    real_word magnitude = MAGNITUDE_OF(x);
    int exponent = (int)(magnitude >> FRACTION) - BIAS;
    real_word fraction_mask = (real_word)FRACTION_MASK(real) >> clamp(exponent, 0, FRACTION);
    bool is_odd = magnitude & (fraction_mask + 1);
    real_word increment = to_nearest ? (fraction_mask >> 1) + is_odd : -(real_word)away_from_zero;
    real_word rounded = (magnitude + (increment & fraction_mask)) & ~fraction_mask;

    bool reaches_one =
        to_nearest ? magnitude > BITS_OF(POWER_OF_TWO(-1)) : away_from_zero & (magnitude != 0);
    real_word below_one = reaches_one ? BITS_OF(POWER_OF_TWO(0)) : 0;
    return REAL_OF(SIGN_OF(x) | (exponent < 0 ? below_one : rounded));
}

static real __software_floor(real x) { return round_to_integral(x, false, signbit(x)); }
static real __software_ceil(real x) { return round_to_integral(x, false, !signbit(x)); }
static real __software_trunc(real x) { return round_to_integral(x, false, false); }
static real __software_rint(real x) { return round_to_integral(x, true, false); }

/// `x` rounded toward zero, in two's complement.
static ulong __software_to_integer(real x) {
    int exponent;
    ulong m = get_significand(x, &exponent);
    ulong magnitude = exponent < 0 ? m >> min(-exponent, 63) : m << exponent;
    return SIGN_OF(x) ? -magnitude : magnitude;
}

/// `round_significand` for an `m` that may be wider than `real_word`.
static real TYPED(round_long_significand)(real_bits sign, ulong m, int exponent) {
    int excess = max(64 - WORD_BITS - (int)clz(m), 0);
    return TYPED(round_significand)(sign, shift_right_sticky(m, excess), exponent + excess);
}

static real JOIN(__software_unsigned_to_, real)(ulong x) {
    return TYPED(round_long_significand)(0, x, 0);
}

static real JOIN(__software_signed_to_, real)(ulong x) {
    return TYPED(round_long_significand)((long)x < 0 ? SIGN_MASK(real) : 0, abs((long)x), 0);
}
