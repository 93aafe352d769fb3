//! Exact remainders, by long division with many bits to a digit.

/// A digit is so short that its estimate leaves less than the divisor, of either sign, and exactly.
#define DIGIT_BITS SELECT_BY_PRECISION(18, 29)

/// `a * 2^gap` modulo `b`, with the lowest bits of the quotient. `a` has at least the exponent of
/// `b`, and at most one digit more with the first step of the gap.
static real divide_significands(real a, real b, int gap, uint *low_bits) {
    real r = compute_reciprocal(b);
    uint digits = 0;
    do {
        int step = min(gap, DIGIT_BITS);
        a *= POWER_OF_TWO(step);
        real digit = rint(a * r);
        a = compute_residual(a, digit, b);
        digits = (digits << step) + (int)digit;
        gap -= step;
    } while (gap > 0);
    *low_bits = digits - (a < 0);
    return a < 0 ? a + b : a;
}

/// The remainder of a quotient that is truncated, or else rounded to nearest even.
static real divide_with_remainder(real x, real y, bool nearest, uint *low_bits) {
    *low_bits = 0;
    if (!(fabs(x) < REAL_INFINITY) || y != y || is_zero_or_flushed(y)) return REAL_NAN;
    if (is_zero_or_flushed(x)) return copysign((real)0, x);

    int x_exponent, y_exponent;
    real a = split_exponent(fabs(x), (real)1, &x_exponent);
    real b = split_exponent(fabs(y), (real)1, &y_exponent);
    int gap = x_exponent - y_exponent;
    if (gap < (nearest ? -1 : 0) || fabs(y) == REAL_INFINITY) return x;

    real modulus = gap < 0 ? 0.5f * a : divide_significands(a, b, gap, low_bits);
    // Comparing with the number just below `b` makes an odd quotient round up from a tie.
    if (nearest && 2 * modulus > REAL_OF(BITS_OF(b) - (*low_bits & 1))) {
        modulus -= b;
        *low_bits += 1;
    }
    return multiply_by_sign(scale_by_power_of_two(modulus, y_exponent), x);
}

COMPONENTWISE real fmod(real x, real y) {
    uint low_bits;
    real a = fabs(x), b = fabs(y);
    bool one_digit = a < b * POWER_OF_TWO(DIGIT_BITS) && b > 0x1p-60f && b < 0x1p60f;
    if (!one_digit) return divide_with_remainder(x, y, false, &low_bits);
    return a < b ? x : copysign(divide_significands(a, b, 0, &low_bits), x);
}

COMPONENTWISE real remquo(real x, real y, int *signed_quotient) {
    uint low_bits;
    real modulus = divide_with_remainder(x, y, true, &low_bits);
    int magnitude = low_bits & 127;
    *signed_quotient = signbit(x) == signbit(y) ? magnitude : -magnitude;
    return modulus;
}

COMPONENTWISE real remainder(real x, real y) {
    int unused;
    return remquo(x, y, &unused);
}
