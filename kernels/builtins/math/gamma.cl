//! The gamma function and its logarithm.
//!
//! Small arguments step by `gamma(x + 1) = x gamma(x)` to within one half of one. Large ones use
//! Stirling's series, and negative ones `gamma(-a) = π / (a sinpi(-a) gamma(a))`.

#define STIRLING_START 16

/// `gamma(x) / gamma(1 + t)`, or its reciprocal if `x` is below one half.
static real compute_gamma_recurrence(real x) {
    real product = 1;
    for (real factor = x - 1; factor >= 0.5f; factor -= 1) product *= factor;
    for (real factor = x; factor < 0.5f; factor += 1) product *= factor;
    return product;
}

/// `1 / gamma(1 + t) - 1`, for the `t` in `[-1/2, 1/2)` that the steps reach.
static real evaluate_gamma_polynomial(real x) {
    real t = x - rint(x);
    if (t == 0.5f) t = -0.5f;
    return t * gamma_polynomial(t);
}

/// `lgamma(a)` in extended precision.
static pair evaluate_stirling_series(real a) {
    pair logarithm = compute_extended_log(a);
    pair lead = multiply_pair(make_pair(logarithm.hi - 1, logarithm.lo), a - 0.5f);
    real r = compute_reciprocal(__fmin(a, (real)0x1p60f));
    pair sum = fast_two_sum(lead.hi, MAD(stirling_polynomial(r * r), r, STIRLING_OFFSET));
    return make_pair(sum.hi, sum.lo + lead.lo);
}

static bool is_gamma_pole(real x) {
    return is_zero_or_flushed(x) || (x < 0 && x == trunc(x));
}

COMPONENTWISE real tgamma(real x) {
    if (is_gamma_pole(x)) return is_zero_or_flushed(x) ? copysign(REAL_INFINITY, x) : REAL_NAN;
    if (fabs(x) < STIRLING_START) {
        real steps = compute_gamma_recurrence(x), core = 1 + evaluate_gamma_polynomial(x);
        return __divide(x < 0.5f ? 1 : steps, x < 0.5f ? steps * core : core);
    }
    real a = fabs(clamp_magnitude(x, (real)1000));
    pair logarithm = evaluate_stirling_series(a);
    if (x != x) return x;
    real factor = x < 0 ? compute_quotient(PI, a * sinpi(x)) : 1;
    return compute_scaled_exp(x < 0 ? -logarithm : logarithm, factor, 0);
}

COMPONENTWISE real lgamma_r(real x, int *sign) {
    bool pole = is_gamma_pole(x);
    *sign = pole ? 0 : x < 0 && is_odd_integer(floor(x)) ? -1 : 1;
    real a = fabs(x);
    if (pole || !(a < REAL_INFINITY)) return x != x ? x : REAL_INFINITY;
    if (a < STIRLING_START) {
        real steps = log(fabs(compute_gamma_recurrence(x)));
        return clear_sign_of_zero((x < 0.5f ? -steps : steps)
            - compute_shifted_log1p(evaluate_gamma_polynomial(x), 0));
    }
    pair logarithm = evaluate_stirling_series(a);
    // The low part may overflow before the whole does.
    real whole = fabs(logarithm.lo) < REAL_INFINITY ? logarithm.hi + logarithm.lo : logarithm.hi;
    return x > 0 ? whole : -log(fabs(a * sinpi(x)) * ONE_OVER_PI) - whole;
}

COMPONENTWISE real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
