//! Logarithms, as `k * log(2) + log(1 + f)` with `f` in `[-1/4, 1/2)`.

/// `log(1 + f) - f`.
static real evaluate_log_tail(real f) {
#if SELECT_BY_PRECISION(1, 0)
    return log_polynomial(f) * (f * f);
#else
    // log(1 + f) is 2 atanh(s), and 2s is f - sf.
    real s = f * compute_reciprocal(2 + f), z = s * s;
    return s * MAD(2 * z, atanh_polynomial(z), -f);
#endif
}

/// `f`, with the exponent in `k`.
static real reduce_for_log(real x, real *k) {
    int exponent;
    real m = split_exponent(x, (real)0.75f, &exponent);
    *k = exponent;
    return m - 1;
}

/// `regular`, unless `x` is one of the arguments that all logarithms treat alike.
static real handle_log_special_cases(real x, real regular) {
    if (is_finite_positive(x)) return regular;
    // The factor takes the logarithm of a denormal to minus infinity too.
    if (USE_NATIVE_FUNCTIONS && !DENORMALS(real)) return __log2((float)x) * 0x1p127f;
    return is_zero_or_flushed(x) ? -REAL_INFINITY : x < 0 ? REAL_NAN : x;
}

COMPONENTWISE real log(real x) {
    real k, f = reduce_for_log(x, &k);
    return handle_log_special_cases(x, MAD(k, LN2, f + evaluate_log_tail(f)));
}

COMPONENTWISE real log2(real x) {
    real k, f = reduce_for_log(x, &k);
    return handle_log_special_cases(x, MAD(evaluate_log_tail(f), LOG2_E, compute_residual(k, -f,
        LOG2_E)));
}

COMPONENTWISE real log10(real x) {
    real k, f = reduce_for_log(x, &k);
    real low_terms = MAD(evaluate_log_tail(f), LOG10_E, MAD(f, LOG10_E_2, k * SHORT_LOG10_2_2));
    if (FUSED_FMA(real)) {
        return handle_log_special_cases(x, MAD(k, SHORT_LOG10_2, MAD(f, LOG10_E, low_terms)));
    }
    pair product = two_product(f, LOG10_E);
    pair sum = fast_two_sum(k * SHORT_LOG10_2, product.hi);
    return handle_log_special_cases(x, sum.hi + (sum.lo + product.lo + low_terms));
}

/// `log(2^shift * (1 + x))`, for a finite `x` above -1.
static real compute_shifted_log1p(real x, int shift) {
    int exponent;
    split_normal(1 + x, (real)0.75f, &exponent);
    // Scaling each term of 1 + x by itself keeps the bits that their sum loses.
    real scaled = REAL_OF(BITS_OF(x) - ((real_bits)exponent << FRACTION));
    real f = scaled + (POWER_OF_TWO(-min(exponent, 64)) - 1);
    real k = exponent + shift;
    return MAD(k, SHORT_LN2, f + MAD(k, SHORT_LN2_2, evaluate_log_tail(f)));
}

COMPONENTWISE real log1p(real x) {
    return x == 0 ? x : handle_log_special_cases(1 + x, compute_shifted_log1p(x, 0));
}

/// `atanh(s) - s`, for `|s|` up to 0.172.
static pair evaluate_extended_atanh_tail(real s) {
    pair z = two_product(s, s);
    real series = extended_atanh_polynomial(z.hi);
    // A float's exponents are too small to magnify the rounding errors of this term.
    if (SELECT_BY_PRECISION(true, false)) {
        return make_pair(s * z.hi * MAD(series, z.hi, THIRD), (real)0);
    }
    pair factor = fast_two_sum(THIRD, MAD(series, z.hi, THIRD_2));
    return multiply_pair(multiply_pair(z, s), factor);
}

/// `log(x)` to 29 or 63 bits, for a finite positive `x`.
static pair compute_extended_log(real x) {
    int exponent;
    real f = split_exponent(x, SQRT_HALF, &exponent) - 1;
    real k = exponent;

    // log(1 + f) is 2 atanh(f / (2 + f)). The rounding error of s enters through the derivative.
    real r = compute_reciprocal(2 + f), s = f * r, z = s * s;
    real residual = compute_residual(MAD(s, -2, f), s, f) * r;
    pair tail = evaluate_extended_atanh_tail(s);
    pair angle = fast_two_sum(s, tail.hi);
    real angle_lo = angle.lo + MAD(residual, MAD(z, z, z) + 1, tail.lo);

    pair sum = fast_two_sum(k * SHORT_LN2, 2 * angle.hi);
    return fast_two_sum(sum.hi, MAD(k, SHORT_LN2_2, MAD(angle_lo, 2, sum.lo)));
}
