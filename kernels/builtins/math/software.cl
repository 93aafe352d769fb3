//! IEEE 754 arithmetic on `real` with integer operations alone: correctly rounded to nearest even,
//! and exact for denormals and special values.
//!
//! The math functions use it where the device's operation is inexact. The compiler calls the
//! `__software_` functions by name, for denormal doubles, emulated doubles and operations that fail
//! the device's self-test.

/// Splits `|x|` into `m * 2^exponent` and returns `m`, which is not normalized for a denormal.
static real_word get_significand(real x, int *exponent) {
    int field = max((int)(MAGNITUDE_OF(x) >> FRACTION), 1);
    *exponent = field - BIAS - FRACTION;
    return MAGNITUDE_OF(x) - ((real_word)(field - 1) << FRACTION);
}

/// The same with bit `FRACTION` as the highest set bit of `m`, unless `x` is zero.
static real_word get_normalized_significand(real x, int *exponent) {
    real_word m = get_significand(x, exponent);
    int shift = (int)clz(m) - (WORD_BITS - 1 - FRACTION);
    *exponent -= shift;
    return m << shift;
}

/// `m * 2^exponent` rounded to nearest even, with the sign bit `sign`. If bit 0 of `m` is a sticky
/// bit, `m` has at least `FRACTION + 3` significant bits.
static real TYPED(round_significand)(real_bits sign, real_word m, int exponent) {
    int zero_count = (int)clz(m);
    int field = exponent + WORD_BITS - 1 - zero_count + BIAS;
    int dropped_count = WORD_BITS - 1 - FRACTION + max(1 - field, 0);
    real_word kept = m << zero_count >> 1 >> (dropped_count - 1);
    real_word dropped = m << zero_count << (WORD_BITS - dropped_count);
    kept += (dropped | (kept & 1)) > (real_word)1 << (WORD_BITS - 1);
    // The leading bit of `kept`, and a carry out of it, add to the exponent field.
    real_word magnitude = ((real_word)max(field - 1, 0) << FRACTION) + kept;
    magnitude = field > 2 * BIAS ? EXPONENT_MASK(real) : magnitude;
    return REAL_OF(sign | ((dropped_count > WORD_BITS) | (m == 0) ? 0 : magnitude));
}

/// An infinity with the sign bit `sign`, or a NaN if `is_invalid`.
static real TYPED(make_infinity_or_nan)(real_bits sign, bool is_invalid) {
    return REAL_OF(is_invalid ? BITS_OF(REAL_NAN) : sign | EXPONENT_MASK(real));
}

/// Whether `x * y` is a NaN.
static bool is_invalid_product(real x, real y) {
    real_bits larger = max(MAGNITUDE_OF(x), MAGNITUDE_OF(y));
    real_bits smaller = min(MAGNITUDE_OF(x), MAGNITUDE_OF(y));
    return larger > EXPONENT_MASK(real) - (smaller == 0);
}

static real __software_add(real x, real y) {
    bool is_swapped = MAGNITUDE_OF(y) > MAGNITUDE_OF(x);
    real larger = REAL_OF(is_swapped ? BITS_OF(y) : BITS_OF(x));
    real smaller = REAL_OF(is_swapped ? BITS_OF(x) : BITS_OF(y));
    int exponent, smaller_exponent, guard_bits = WORD_BITS - 2 - FRACTION;
    real_word a = get_significand(larger, &exponent) << guard_bits;
    real_word b = get_significand(smaller, &smaller_exponent) << guard_bits;
    b = shift_right_sticky(b, exponent - smaller_exponent);

    bool cancels = (BITS_OF(x) ^ BITS_OF(y)) == SIGN_MASK(real);
    real_word sum = SIGN_OF(x) == SIGN_OF(y) ? a + b : a - b;
    real finite =
        TYPED(round_significand)(cancels ? 0 : SIGN_OF(larger), sum, exponent - guard_bits);
    real special = TYPED(make_infinity_or_nan)(SIGN_OF(larger), cancels | isnan(larger));
    return isfinite(larger) ? finite : special;
}

static real __software_negate(real x) {
    return REAL_OF(BITS_OF(x) ^ SIGN_MASK(real));
}

static real __software_subtract(real x, real y) {
    return __software_add(x, __software_negate(y));
}

static real __software_multiply(real x, real y) {
    int x_exponent, y_exponent, shift = WORD_BITS - 1 - FRACTION;
    real_word a = get_normalized_significand(x, &x_exponent) << shift;
    real_word b = get_normalized_significand(y, &y_exponent) << shift;
    real_bits sign = SIGN_OF(x) ^ SIGN_OF(y);
    int exponent = x_exponent + y_exponent - 2 * shift + WORD_BITS;
    real finite = TYPED(round_significand)(sign, mul_hi(a, b) | (a * b != 0), exponent);
    real special = TYPED(make_infinity_or_nan)(sign, is_invalid_product(x, y));
    return isfinite(x) & isfinite(y) ? finite : special;
}

static real __software_fma(real x, real y, real z) {
    // Both terms have their highest bit at 2 * WORD_BITS - 4 or - 3, and enough zeros below to
    // cancel exactly. A zero term gets the smallest exponent, so that it does not shift the other.
    int x_exponent, y_exponent, z_exponent;
    real_word a = get_normalized_significand(x, &x_exponent) << (WORD_BITS - 2 - FRACTION);
    real_word b = get_normalized_significand(y, &y_exponent) << (WORD_BITS - 2 - FRACTION);
    real_word c = get_normalized_significand(z, &z_exponent) << (WORD_BITS - 4 - FRACTION);
    int product_exponent = (a == 0) | (b == 0) ? SHRT_MIN : x_exponent + y_exponent + FRACTION;
    z_exponent = c == 0 ? SHRT_MIN : z_exponent;

    // Only the term with the smaller exponent is shifted.
    wide_word product = (wide_word)(a * b, mul_hi(a, b)), addend = (wide_word)((real_word)0, c);
    real_bits product_sign = SIGN_OF(x) ^ SIGN_OF(y);
    bool is_product_first = product_exponent > z_exponent, subtracts = product_sign != SIGN_OF(z);
    int exponent = max(product_exponent, z_exponent);
    wide_word aligned = shift_right_sticky(is_product_first ? addend : product,
                                             exponent - min(product_exponent, z_exponent));
    wide_word negated = negate_wide(aligned);
    wide_word sum = add_wide(is_product_first ? product : addend, subtracts ? negated : aligned);

    bool is_negative = sum.hi >> (WORD_BITS - 1);
    negated = negate_wide(sum);
    sum = is_negative ? negated : sum;
    int zero_count = (int)clz(sum.hi | 1);
    real_word m = funnel_shift_left(sum, zero_count) | (sum.lo << zero_count != 0);
    real_bits sign = is_product_first != is_negative ? product_sign : SIGN_OF(z);
    exponent += FRACTION + 4 - WORD_BITS - zero_count;
    real finite = TYPED(round_significand)(subtracts & (m == 0) ? 0 : sign, m, exponent);

    bool is_product_finite = isfinite(x) & isfinite(y);
    bool is_invalid =
        is_invalid_product(x, y) | isnan(z) | (!is_product_finite & isinf(z) & subtracts);
    real special =
        TYPED(make_infinity_or_nan)(is_product_finite ? SIGN_OF(z) : product_sign, is_invalid);
    return is_product_finite & isfinite(z) ? finite : special;
}

/// Restoring division, one quotient bit per iteration.
static real __software_divide(real x, real y) {
    real_bits sign = SIGN_OF(x) ^ SIGN_OF(y), dividend = MAGNITUDE_OF(x), divisor = MAGNITUDE_OF(y);
    if (min(dividend, divisor) == 0 || max(dividend, divisor) >= EXPONENT_MASK(real)) {
        bool is_invalid = (dividend == divisor) | isnan(x) | isnan(y);
        return (dividend < divisor) & !is_invalid ? REAL_OF(sign)
                                                  : TYPED(make_infinity_or_nan)(sign, is_invalid);
    }
    int x_exponent, y_exponent;
    real_word partial_remainder = get_normalized_significand(x, &x_exponent), m = 0;
    real_word b = get_normalized_significand(y, &y_exponent);
#pragma unroll 1
    do {
        bool digit = partial_remainder >= b;
        partial_remainder = (partial_remainder - (digit ? b : 0)) << 1;
        m = m << 1 | digit;
        x_exponent--;
    } while (m < (real_word)4 << FRACTION);
    return TYPED(round_significand)(sign, m | (partial_remainder != 0), x_exponent + 1
        - y_exponent);
}

/// The digit-by-digit method, in fixed point with `FRACTION + 2` fraction bits.
static real __software_sqrt(real x) {
    if (MAGNITUDE_OF(x) == 0 || BITS_OF(x) == EXPONENT_MASK(real)) return x;
    if (BITS_OF(x) > EXPONENT_MASK(real)) return REAL_NAN;
    int exponent;
    real_word m = get_normalized_significand(x, &exponent);
    exponent += FRACTION;
    real_word partial_remainder =
        m << (2 + (exponent & 1)), root = 0, bit = (real_word)4 << FRACTION;
#pragma unroll 1
    do {
        bool digit = partial_remainder >= 2 * root + bit;
        partial_remainder = (partial_remainder - (digit ? 2 * root + bit : 0)) << 1;
        root += digit ? bit : 0;
        bit >>= 1;
    } while (bit != 0);
    return TYPED(round_significand)(0, root | (partial_remainder != 0), (exponent >> 1)
        - FRACTION - 2);
}

// The forms for the math functions' rare paths.
static NOINLINE real divide_out_of_line(real x, real y) { return __software_divide(x, y); }
static NOINLINE real sqrt_out_of_line(real x) { return __software_sqrt(x); }
static NOINLINE real fma_out_of_line(real x, real y, real z) { return __software_fma(x, y, z); }
