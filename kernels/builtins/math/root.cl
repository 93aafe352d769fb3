//! Square and cube roots, and `hypot`.

/// Whether `x` is finite and at least `minimum`, a positive power of two, in one comparison of
/// ints.
static bool is_finite_at_least(real x, real minimum) {
    int shift = BITS(real) - 32;
    uint start = BITS_OF(minimum) >> shift;
    return (uint)(BITS_OF(x) >> shift) - start < (uint)(EXPONENT_MASK(real) >> shift) - start;
}

COMPONENTWISE real __exact_sqrt(real x) {
    // A GPU's own exact root is a longer routine than the one below.
    if (EXACT_SQRT(real) && (__device_is_cpu() || !FUSED_FMA(real))) return __sqrt(x);
    if (FUSED_FMA(real)) {
        // The estimate is kept negative, since a GPU takes a magnitude for free but not a negation.
        real r = estimate_rsqrt(x), negative = -x * r, root;
        real slope = REAL_OF(BITS_OF(r) - BITS_OF(REAL_MIN));
        if (SELECT_BY_PRECISION(false, true)) {
            // One step takes the root and half its inverse from 19 bits to 37.
            real error = MAD(negative, slope, 0.5f);
            negative = MAD(negative, error, negative);
            slope = MAD(slope, error, slope);
        }
        real estimate = fabs(negative);
        bool is_rounded_correctly =
            passes_rounding_test(estimate, MAD(estimate, negative, x), slope, &root);
        if (is_rounded_correctly && is_finite_at_least(x, MIN_REFINABLE)) return root;
    }
    return sqrt_out_of_line(x);
}

/// `value * factor` if `x` may be a denormal that the device keeps, and otherwise `value`.
static real scale_if_denormal(real x, real value, float factor) {
    return DENORMALS(real) ? value * (x < REAL_MIN ? factor : 1) : value;
}

/// To 3 ulp for float, and correctly rounded for double.
COMPONENTWISE real sqrt(real x) {
    if (USE_NATIVE_FUNCTIONS) {
        return scale_if_denormal(x, __sqrt(scale_if_denormal(x, x, 0x1p32f)), 0x1p-16f);
    }
    if (SELECT_BY_PRECISION(EXACT_SQRT(real), true)) return __exact_sqrt(x);
    bool small = x < 1;
    real root = compute_sqrt(x * (small ? 0x1p64f : 0x1p-64f)) * (small ? 0x1p-32f : 0x1p32f);
    if (is_finite_positive(x)) return root;
    return is_zero_or_flushed(x) ? copysign((real)0, x) : x < 0 ? REAL_NAN : x;
}

COMPONENTWISE real rsqrt(real x) {
    if (USE_NATIVE_FUNCTIONS) {
        return scale_if_denormal(x, __rsqrt(scale_if_denormal(x, x, 0x1p32f)), 0x1p16f);
    }
    if (__device_is_cpu() && EXACT_SQRT(real)) return 1 / __sqrt(x);
    if (is_finite_at_least(x, REAL_MIN)) return compute_rsqrt(x);
    if (DENORMALS(real) && is_finite_positive(x)) return compute_rsqrt(x * 0x1p64f) * 0x1p32f;
    return is_zero_or_flushed(x) ? copysign(REAL_INFINITY, x) : x > 0 ? 0 : REAL_NAN;
}

/// `a / scale^3`, which lies well within the range of float.
static real reduce_for_cbrt(real a, real *scale) {
    if (SELECT_BY_PRECISION(true, false)) {
        *scale = a < 1 ? 0x1p-16f : 0x1p16f;
        return a * (a < 1 ? 0x1p48f : 0x1p-48f);
    }
    int exponent;
    real m = split_exponent(a, (real)1, &exponent);
    *scale = POWER_OF_TWO(exponent / 3);
    return m * POWER_OF_TWO(exponent % 3);
}

COMPONENTWISE real cbrt(real x) {
    real scale, m = reduce_for_cbrt(fabs(x), &scale);
    // The seed is good to 15 bits for a float and 20 for a double. Each Newton step adds as many.
    float t = __log2((float)m) * (float)THIRD;
    real root = __exp2(t), slope = __exp2(-2 * t) * (float)THIRD;
    root = MAD(MAD(-root * root, root, m), slope, root);
    if (SELECT_BY_PRECISION(false, true)) root = MAD(MAD(-root * root, root, m), slope, root);
    return copysign(is_finite_nonzero(x) ? root * scale : is_zero_or_flushed(x) ? 0 : x, x);
}

COMPONENTWISE real hypot(real x, real y) {
    real larger = __fmax(fabs(x), fabs(y));
    real factor = get_normalizing_factor(larger);
    real a = x * factor, b = y * factor;
    real square = MAD(a, a, b * b);
    real root = USE_NATIVE_FUNCTIONS ? __sqrt(square) : compute_sqrt(square);
    real twice_inverse = REAL_OF(BITS_OF(factor) ^ EXPONENT_MASK(real));
    return larger == REAL_INFINITY ? larger : 0.5f * root * twice_inverse;
}
