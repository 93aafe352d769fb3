//! The hyperbolic functions and their inverses.

/// `exp(-a) / 2` from `exp(a) / 2`, where it matters beside that.
static real compute_half_reciprocal_exp(real half_exp_value) {
    return 0.25f * compute_reciprocal(__fmin(half_exp_value, (real)0x1p60f));
}

COMPONENTWISE real sinh(real x) {
    if (fabs(x) < 1) return evaluate_odd_series(x, sinh_polynomial(x * x));
    real half_exp_value = compute_shifted_exp(fabs(x), -1);
    return copysign(half_exp_value - compute_half_reciprocal_exp(half_exp_value), x);
}

COMPONENTWISE real cosh(real x) {
    real half_exp_value = compute_shifted_exp(fabs(x), -1);
    return x == 0 ? 1 : half_exp_value + compute_half_reciprocal_exp(half_exp_value);
}

static real compute_large_tanh(real a) {
    return MAD(compute_reciprocal(estimate_exp(__fmin(a, (real)20), (real)2) + 1), -2, 1);
}

COMPONENTWISE real tanh(real x) {
    real a = fabs(x);
    return copysign(a >= 0.6f ? compute_large_tanh(a) : evaluate_odd_series(a,
        tanh_polynomial(a * a)), x);
}

/// Past this, `asinh(x)` and `acosh(x)` are both `log(2x)`.
#define HYPERBOLIC_LIMIT 0x1p60f

COMPONENTWISE real asinh(real x) {
    real a = fabs(x);
    bool huge = a > HYPERBOLIC_LIMIT;
    real excess = compute_quotient(a * a, 1 + compute_sqrt(MAD(a, a, 1)));
    real result = compute_shifted_log1p(huge ? a : a + excess, huge);
    return a < REAL_INFINITY ? copysign(result, x) : x;
}

COMPONENTWISE real acosh(real x) {
    real t = x - 1;
    bool huge = x > HYPERBOLIC_LIMIT;
    real result = compute_shifted_log1p(huge ? x : t + compute_sqrt(MAD(t, t, 2 * t)), huge);
    return x < 1 ? REAL_NAN : x < REAL_INFINITY ? result : x;
}

COMPONENTWISE real atanh(real x) {
    real a = fabs(x);
    real result = 0.5f * compute_shifted_log1p(compute_quotient(2 * a, 1 - a), 0);
    return copysign(a < 1 ? result : a == 1 ? REAL_INFINITY : REAL_NAN, x);
}
