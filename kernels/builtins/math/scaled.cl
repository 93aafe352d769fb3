//! Correctly rounded double arithmetic with denormals, on a device that flushes them to zero.
//!
//! The device's own operations run on the significands, and the exponents are integers. That is a
//! fraction of the code of `software.cl`, which serves where those operations are inexact. The
//! compiler calls the `__scaled_` functions by name.

/// A term this many binades below the other decides at most a tie, by its sign.
#define MAX_TERM_DISTANCE 300

/// Splits `x` into `m * 2^exponent` and returns `m`, which is below 1 for a denormal. Zero has an
/// exponent below that of any product. Infinities and NaNs are returned unchanged.
static double split_scale(double x, int *exponent) {
    int field = MAGNITUDE_OF(x) >> FRACTION;
    *exponent = MAGNITUDE_OF(x) == 0 ? -4 * BIAS : max(field, 1) - BIAS;
    double m = REAL_OF(MAGNITUDE_OF(x) & ~EXPONENT_MASK(real) | BITS_OF(1.0)) - (field == 0);
    return field > 2 * BIAS ? x : REAL_OF(BITS_OF(m) | SIGN_OF(x));
}

/// `DBL_MIN / 2^exponent`, clamped to a range that exceeds that of the significands' results.
static double get_scaled_minimum(int exponent) {
    return POWER_OF_TWO(clamp(1 - BIAS - exponent, 1 - BIAS, 2 * MAX_TERM_DISTANCE));
}

/// `m * 2^exponent`. If that is denormal, `magnitude` replaces `|m|` and decides the rounding.
static double apply_scale(double m, int exponent, double magnitude) {
    double minimum = get_scaled_minimum(exponent);
    double denormal = REAL_OF(BITS_OF(magnitude + minimum) - BITS_OF(minimum) | SIGN_OF(m));
    double normal = scale_by_power_of_two(m, clamp(exponent, 2 - 2 * BIAS, 2 * BIAS));
    return fabs(m) < minimum ? denormal : normal;
}

static double __scaled_fma(double x, double y, double z) {
    if (!FUSED_FMA(double)) return __software_fma(x, y, z);
    int x_exponent, y_exponent, z_exponent;
    double a = split_scale(x, &x_exponent), b = split_scale(y, &y_exponent);
    double c = split_scale(z, &z_exponent);
    int exponent = max(x_exponent + y_exponent, z_exponent - MAX_TERM_DISTANCE);
    c *= POWER_OF_TWO(max(z_exponent - exponent, -MAX_TERM_DISTANCE));
    double m = __fma(a, b, c);

    // The bias moves a denormal result into a binade with the denormals' spacing. Its sign is
    // opposite to that of `c`, so their sum is exact, unless `c` is so large that `m` is exact.
    double minimum = get_scaled_minimum(exponent);
    double bias = REAL_OF(BITS_OF(SIGN_OF(c) == SIGN_OF(m) ? 2 * minimum : minimum) | SIGN_OF(c));
    double rounded = fabs(c) < 0x1p53 * minimum ? __fma(a, b, c - bias) + bias : m;
    return apply_scale(m, exponent, fabs(rounded));
}

static double __scaled_multiply(double x, double y) {
    return __scaled_fma(x, y, -0.0);
}

static double __scaled_add(double x, double y) {
    int x_exponent, y_exponent;
    double a = split_scale(x, &x_exponent), b = split_scale(y, &y_exponent);
    int exponent = max(x_exponent, y_exponent);
    double m = a * POWER_OF_TWO(max(x_exponent - exponent, -MAX_TERM_DISTANCE)) +
               b * POWER_OF_TWO(max(y_exponent - exponent, -MAX_TERM_DISTANCE));
    // A denormal sum is exact.
    return apply_scale(m, exponent, fabs(m));
}

static double __scaled_subtract(double x, double y) {
    return __scaled_add(x, __software_negate(y));
}

static double __scaled_divide(double x, double y) {
    if (!FUSED_FMA(double) || !EXACT_DIVIDE(double)) return __software_divide(x, y);
    int x_exponent, y_exponent;
    double a = split_scale(x, &x_exponent), b = split_scale(y, &y_exponent), m = a / b;
    int exponent = x_exponent - y_exponent;

    // The remainder decides where the first rounding has produced a tie for the second.
    double minimum = get_scaled_minimum(exponent), rounded = fabs(m) + minimum - minimum;
    double error = fabs(m) - rounded, residual = __fma(-fabs(m), fabs(b), fabs(a));
    bool is_misrounded = (fabs(error) == 0x1p-53 * minimum) & (error * residual > 0);
    return apply_scale(m, exponent, is_misrounded ? rounded + 2 * error : rounded);
}

static double __scaled_sqrt(double x) {
    bool is_denormal = MAGNITUDE_OF(x) < BITS_OF(DBL_MIN);
    int exponent;
    double m = split_scale(x, &exponent);
    return __sqrt(is_denormal ? m : x) * (is_denormal ? 0x1p-511 : 1);
}

#undef MAX_TERM_DISTANCE
