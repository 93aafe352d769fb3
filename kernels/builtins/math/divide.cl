//! The functions that implement the `/` operator.

/// Below this, the rounding error of a product may be too small to hold.
#define MIN_REFINABLE SELECT_BY_PRECISION(0x1p-76f, 0x1p-914)

/// Rounds `estimate + residual * slope`, and says whether the error of the slope could not have
/// changed the result. That fails about once in 30,000 floats. The caller must reject a NaN.
///
/// A GPU has few double units, so integers do what they can. The two results are neighbors at
/// most, and differ in their low words if at all.
static bool passes_rounding_test(real estimate, real residual, real slope, real *result) {
    real less = SELECT_BY_PRECISION(slope * (1 - 0x1p-18f), REAL_OF(BITS_OF(slope) - (1 << 19)));
    real more = SELECT_BY_PRECISION(slope * (1 + 0x1p-18f), REAL_OF(BITS_OF(slope) + (1 << 19)));
    *result = __fma(residual, less, estimate);
    return (uint)BITS_OF(*result) == (uint)BITS_OF(__fma(residual, more, estimate));
}

/// Whether Vulkan bounds the error of a division by `y`.
static bool is_bounded_divisor(real y) {
    return fabs(y) >= 0x1p-126f && fabs(y) <= 0x1p126f;
}

COMPONENTWISE real __exact_divide(real x, real y) {
    if (EXACT_DIVIDE(real)) return x / y;
    if (FUSED_FMA(real)) {
        real r = compute_reciprocal(y), estimate = x * r, q;
        bool is_rounded_correctly =
            passes_rounding_test(estimate, compute_residual(x, estimate, y), r, &q);
        bool is_refinable = fabs(x) >= MIN_REFINABLE && fabs(q) >= MIN_REFINABLE;
        if (is_rounded_correctly && is_bounded_divisor(y) && is_refinable) return q;
    }
    return divide_out_of_line(x, y);
}

/// To 2.5 ulp for float, and correctly rounded for double.
COMPONENTWISE real __divide(real x, real y) {
    if (SELECT_BY_PRECISION(EXACT_DIVIDE(real), true)) return __exact_divide(x, y);
    if (DENORMALS(real) && !__divide_keeps_denormals()) {
        // Division may flush denormals even where the other operations keep them.
        real q = x / y;
        bool normal = __fmin(fabs(x), fabs(q)) >= 2 * REAL_MIN || x == 0;
        return normal && is_bounded_divisor(y) ? q : divide_out_of_line(x, y);
    }
    // The multiplication by one flushes denormal operands consistently.
    real scale = fabs(y) > 0x1p126f ? 0.25f : 1.0f;
    if (DENORMALS(real) && fabs(y) < REAL_MIN) scale = 0x1p24f;
    return x * scale / (y * scale);
}
