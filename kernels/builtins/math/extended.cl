//! Arithmetic that keeps its rounding errors, with or without a fused multiply-add.
//!
//! The sums are Dekker's and Knuth's, and the unfused product is Dekker's.

static pair make_pair(real hi, real lo) {
    return (pair)(lo, hi);
}

/// `a + b` exactly, where `a` is zero or at least as large as `b`.
static pair fast_two_sum(real a, real b) {
    real sum = a + b;
    return make_pair(sum, b - (sum - a));
}

/// `a + b` exactly.
static pair two_sum(real a, real b) {
    real sum = a + b;
    real from_b = sum - a;
    return make_pair(sum, (a - (sum - from_b)) + (b - from_b));
}

/// Two parts so short that any product of such parts is exact. `x` is below the last binade.
static pair split_significand(real x) {
    real_bits unit = (real_bits)1 << SELECT_BY_PRECISION(12, 27);
    real hi = REAL_OF((BITS_OF(x) + unit / 2) & -unit);
    return make_pair(hi, x - hi);
}

/// `a * b` exactly, barring overflow and underflow.
static pair two_product(real a, real b) {
    real product = a * b;
    if (FUSED_FMA(real)) return make_pair(product, __fma(a, b, -product));
    pair x = split_significand(a), y = split_significand(b);
    return make_pair(product, x.hi * y.hi - product + x.hi * y.lo + x.lo * y.hi + x.lo * y.lo);
}

/// `c - a * b`, accurate however much cancels.
static real compute_residual(real c, real a, real b) {
    if (FUSED_FMA(real)) return __fma(-a, b, c);
    pair product = two_product(a, b);
    return c - product.hi - product.lo;
}

static pair multiply_pair(pair a, real b) {
    pair product = two_product(a.hi, b);
    return make_pair(product.hi, MAD(a.lo, b, product.lo));
}

static pair multiply_pair(pair a, pair b) {
    pair product = multiply_pair(a, b.hi);
    return make_pair(product.hi, MAD(a.hi, b.lo, product.lo));
}

/// The integer nearest to `a * b`, which is below 2^22 or 2^31, as a `real` and as an `int`.
static real round_product_to_integer(real a, real b, int *integer) {
    // Adding this leaves the integer in the lowest bits, far sooner than a GPU converts.
    real shift = SELECT_BY_PRECISION(0x1.8p23f, 0x1.8p52);
    real shifted = MAD(a, b, shift);
    *integer = (int)(BITS_OF(shifted) - BITS_OF(shift));
    return shifted - shift;
}

/// `x + x^3 * series`, which keeps the sign of a zero only if `series` is positive.
static real evaluate_odd_series(real x, real series) {
    return MAD(x * x * series, x, x);
}

/// `1 / x` to 2.5 ulp, for `|x|` within 2^±126.
static real compute_reciprocal(real x) {
    real r = 1 / x;
    if (SELECT_BY_PRECISION(true, EXACT_DIVIDE(real))) return r;
    // Vulkan promises only float's precision of a double.
    real error = MAD(-x, r, 1);
    return MAD(r, MAD(error, error, error), r);
}

/// `a / b` to little over half an ulp, for `|b|` within 2^±126.
static real compute_quotient(real a, real b) {
    if (EXACT_DIVIDE(real)) return a / b;
    real r = compute_reciprocal(b);
    real q = a * r;
    return MAD(compute_residual(a, q, b), r, q);
}

/// `1 / sqrt(x)` to 2 ulp of a float or 19 bits of a double, for a positive normal `x`.
static real estimate_rsqrt(real x) {
#if SELECT_BY_PRECISION(1, 0)
    return __rsqrt(x);
#else
    // It is a float's, of the upper word with the exponent modulo two.
    uint upper = as_ulong(x) >> 32;
    float leading = as_float((upper << 3 & 0xffffff) | as_uint(0.5f));
    uint exponent = BIAS - EXPONENT_BIAS(float) + BIAS / 2 - (upper >> 21);
    return as_double((ulong)((as_uint(__rsqrt(leading)) >> 3) + (exponent << 20)) << 32);
#endif
}

/// The same to 2 ulp.
static real compute_rsqrt(real x) {
    real r = estimate_rsqrt(x);
    if (SELECT_BY_PRECISION(true, false)) return r;
    real error = MAD(-x * r, r, 1);
    return MAD(r * error, MAD(error, 0.375f, 0.5f), r);
}

/// `sqrt(x)` to little over half an ulp, for zero or an `x` well inside the normal range.
static real compute_sqrt(real x) {
    if (EXACT_SQRT(real)) return __sqrt(x);
    real r = compute_rsqrt(__fmax(x, REAL_MIN));
    real root = x * r;
    return MAD(compute_residual(x, root, root), 0.5f * r, root);
}
