//! Taking a number apart into a significand and an exponent, and scaling by powers of two.

/// Whether `x` is zero, or a denormal on a device that may take it for zero.
static bool is_zero_or_flushed(real x) {
    return DENORMALS(real) ? x == 0 : fabs(x) < REAL_MIN;
}

static bool is_finite_nonzero(real x) {
    return !is_zero_or_flushed(x) && fabs(x) < REAL_INFINITY;
}

static bool is_finite_positive(real x) {
    return (DENORMALS(real) ? x > 0 : x >= REAL_MIN) && x < REAL_INFINITY;
}

/// Splits a positive normal `x` into `m * 2^exponent`, and returns `m` in `[minimum, 2 * minimum)`.
static real split_normal(real x, real minimum, int *exponent) {
    real_bits excess = (BITS_OF(x) - BITS_OF(minimum)) & ~FRACTION_MASK(real);
    *exponent = (int)((INT(real))excess >> FRACTION);
    return REAL_OF(BITS_OF(x) - excess);
}

/// The same for any `x` that is finite and positive.
static real split_exponent(real x, real minimum, int *exponent) {
    bool denormal = DENORMALS(real) && x < REAL_MIN;
    real m = split_normal(denormal ? x * 0x1p64f : x, minimum, exponent);
    if (denormal) *exponent -= 64;
    return m;
}

/// `x * 2^k` for an `x` near one, and `k` within twice the range of normal exponents.
static real scale_by_power_of_two(real x, int k) {
    int first = k >> 1;
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(k - first);
}

/// The power of two that brings a finite `x` into `[2, 4)`, or lower from a denormal.
static real get_normalizing_factor(real x) {
    return REAL_OF(~BITS_OF(__fmax(x, REAL_MIN)) & EXPONENT_MASK(real));
}

COMPONENTWISE real frexp(real x, int *exponent) {
    int k;
    real m = split_exponent(fabs(x), (real)0.5f, &k);
    bool regular = is_finite_nonzero(x);
    *exponent = regular ? k : 0;
    return copysign(regular ? m : is_zero_or_flushed(x) ? 0 : x, x);
}

COMPONENTWISE real ldexp(real x, int k) {
    // The longest step comes last, so that a product that is rounded early ends as zero anyway.
    int third = clamp(k, 1 - BIAS, BIAS);
    int second = clamp(k - third, 1 - BIAS, BIAS);
    int first = clamp(k - third - second, 1 - BIAS, BIAS);
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(second) * POWER_OF_TWO(third);
}

COMPONENTWISE int ilogb(real x) {
    int k;
    split_exponent(fabs(x), (real)1, &k);
    if (is_finite_nonzero(x)) return k;
    return is_zero_or_flushed(x) ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
}

COMPONENTWISE real logb(real x) {
    if (is_finite_nonzero(x)) return ilogb(x);
    return is_zero_or_flushed(x) ? -REAL_INFINITY : fabs(x);
}
