//! Exponentials, as `2^n * exp(r)` with `|r|` at most `log(2) / 2`.

/// Far past overflow and underflow, yet within the reach of `scale_by_power_of_two`. Up to half of
/// it, the result is a normal number.
#define EXP_LIMIT SELECT_BY_PRECISION(170.0f, 1400.0)

/// `x` within `±limit`. A NaN stays one.
static real clamp_magnitude(real x, real limit) {
    return fabs(x) > limit ? copysign(limit, x) : x;
}

static real evaluate_exp_polynomial(real r) {
    return MAD(MAD(exp_polynomial(r), r, 1), r, 1);
}

/// `factor * 2^shift * exp(x)`, which overflows or underflows only if the whole does.
static real compute_scaled_exp(pair x, real factor, int shift) {
    real hi = clamp_magnitude(x.hi, EXP_LIMIT), lo = fabs(x.hi) > EXP_LIMIT ? 0 : x.lo;
    int k;
    real n = round_product_to_integer(hi, LOG2_E, &k);
    real r = MAD(n, -SHORT_LN2, hi) + MAD(n, -SHORT_LN2_2, lo);
    return scale_by_power_of_two(factor * evaluate_exp_polynomial(r), k + shift);
}

/// `2^shift * exp(x)`.
static real compute_shifted_exp(real x, int shift) {
    int k;
    real n = round_product_to_integer(x, LOG2_E, &k);
    real power = evaluate_exp_polynomial(MAD(n, -SHORT_LN2_2, MAD(n, -SHORT_LN2, x)));
    real_bits exponent = (real_bits)k + shift;
    if (fabs(x) < 0.5f * EXP_LIMIT) return REAL_OF(BITS_OF(power) + (exponent << FRACTION));
    if (fabs(x) < EXP_LIMIT) return scale_by_power_of_two(power, k + shift);
    return x < 0 ? 0 : x * REAL_INFINITY;
}

/// `2^t` by the device's instruction, scaled up if it may be a denormal that the device keeps.
static real compute_raised_exp2(real t) {
    return __exp2((float)(DENORMALS(real) ? t + (t < -100 ? 64 : 0) : t));
}

/// Undoes the scaling of `compute_raised_exp2(t)`.
static real lower_power(real power, real t) {
    return DENORMALS(real) ? power * (t < -100 ? 0x1p-64f : 1) : power;
}

/// `base^x` by the device's instruction, corrected for the rounding of its argument. The others
/// are `log2(base)`, the reciprocal of that, and `log(base)`.
static real compute_native_exp(real x, real factor, pair inverse, real slope) {
    real t = x * factor, power = compute_raised_exp2(t);
    real lost = MAD(t, -inverse.lo, compute_residual(x, t, inverse.hi));
    // The correction could make a NaN of zero or infinity.
    return lower_power(t > -160 && t < 128 ? MAD(power, lost * slope, power) : power, t);
}

COMPONENTWISE real exp(real x) {
    if (USE_NATIVE_FUNCTIONS) return compute_native_exp(x, LOG2_E, make_pair(LN2, LN2_2), (real)1);
    return compute_shifted_exp(x, 0);
}

/// `exp(factor * x)` for a power of two as the factor. It may lose about `|factor * x|` ulp more,
/// and may flush a denormal result.
static real estimate_exp(real x, real factor) {
    return USE_NATIVE_FUNCTIONS ? __exp2((float)(x * (factor * LOG2_E))) : exp(factor * x);
}

COMPONENTWISE real exp2(real x) {
    if (USE_NATIVE_FUNCTIONS) return lower_power(compute_raised_exp2(x), x);
    x = clamp_magnitude(x, EXP_LIMIT);
    int k;
    real n = round_product_to_integer(x, (real)1, &k);
    return scale_by_power_of_two(evaluate_exp_polynomial((x - n) * LN2), k);
}

COMPONENTWISE real exp10(real x) {
    if (USE_NATIVE_FUNCTIONS) {
        return compute_native_exp(x, LOG2_10, make_pair(LOG10_2, LOG10_2_2), LN10);
    }
    x = clamp_magnitude(x, 0.375f * EXP_LIMIT);
    int k;
    real n = round_product_to_integer(x, LOG2_10, &k);
    real r = MAD(n, -SHORT_LOG10_2_2, MAD(n, -SHORT_LOG10_2, x));
    return scale_by_power_of_two(evaluate_exp_polynomial(r * LN10), k);
}

COMPONENTWISE real expm1(real x) {
    real bounded = x < -40 ? -40 : clamp_magnitude(x, SELECT_BY_PRECISION(89.0f, 710.0));
    // Just past log(2) / 2, a reduction would cancel more than it gains.
    int k;
    real n = round_product_to_integer(fabs(x - 0.2f) < 0.21f ? 0 : bounded, LOG2_E, &k);
    real r = MAD(n, -SHORT_LN2_2, MAD(n, -SHORT_LN2, bounded));
    real small = MAD(expm1_polynomial(r), r * r, r);
    // Half the result is formed first, as 2^k itself may overflow.
    real half_power = POWER_OF_TWO(k - 1);
    return fabs(x) < REAL_EPSILON / 4 ? x : 2 * MAD(half_power, small, half_power - 0.5f);
}
