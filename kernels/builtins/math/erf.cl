//! The error function and its complement.

/// For `|x|` up to one.
static real evaluate_erf_polynomial(real x) {
    return MAD(erf_polynomial(x * x), x, x);
}

COMPONENTWISE real erf(real x) {
    if (!(fabs(x) >= 1)) return evaluate_erf_polynomial(x);
    real a = __fmin(fabs(x), SELECT_BY_PRECISION(4.0f, 6.0));
    return copysign(1 - estimate_exp(erf_tail_polynomial(a - 1), (real)1), x);
}

COMPONENTWISE real erfc(real x) {
    if (!(fabs(x) >= 0.5f)) return 1 - evaluate_erf_polynomial(x);
    real a = __fmin(fabs(x), SELECT_BY_PRECISION(10.5f, 27.5));
    real r = compute_reciprocal(a + 2);
    real tail = compute_scaled_exp(two_product(-a, a), erfc_polynomial((a - 2) * r) * r, 0);
    return x < 0 ? 2 - tail : tail;
}
