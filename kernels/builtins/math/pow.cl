//! Powers, as `exp(y * log(x))` with the exponent in extended precision.

/// `|x|^y`. Where the exponent would be zero times infinity it is NaN, as `powr` requires.
static real compute_abs_pow(real x, pair y) {
    real a = fabs(x);
    pair logarithm = compute_extended_log(a);
    if (!is_finite_positive(a)) logarithm.hi = is_zero_or_flushed(a) ? -REAL_INFINITY : a;
    // An exponent that large saturates the result, and must not overflow on its way there.
    real y_hi = FUSED_FMA(real) ? y.hi : clamp_magnitude(y.hi, (real)0x1p80f);
    pair exponent = multiply_pair(logarithm, y_hi);
    exponent.lo = MAD(logarithm.hi, y.lo, exponent.lo);
    return compute_scaled_exp(exponent, (real)1, 0);
}

static real compute_abs_pow(real x, real y) {
    return compute_abs_pow(x, make_pair(y, (real)0));
}

static bool is_odd_integer(real y) {
    return fabs(y - 2 * trunc(0.5f * y)) == 1;
}

/// `x^3` or `x^4`, from the exact square.
static real compute_small_power(real x, bool is_cube) {
    pair square = two_product(x, x);
    real factor = is_cube ? x : square.hi, estimate = square.hi * factor;
    real power = MAD(square.hi, factor, square.lo * (is_cube ? factor : 2 * factor));
    return is_finite_nonzero(estimate) ? power : estimate;
}

COMPONENTWISE real pow(real x, real y) {
    // The commonest uses fold to a few multiplications.
    if (y == 2) return x * x;
    if ((y == 3) | (y == 4)) return compute_small_power(x, y == 3);
    real power = compute_abs_pow(x, y);
    if (is_finite_positive(x) && fabs(y) < REAL_INFINITY) return power;

    if (is_zero_or_flushed(y) || x == 1 || (x == -1 && fabs(y) == REAL_INFINITY)) return 1;
    if (is_finite_positive(-x) && y != trunc(y)) return REAL_NAN;
    return is_odd_integer(y) ? multiply_by_sign(power, x) : power;
}

COMPONENTWISE real powr(real x, real y) {
    real power = compute_abs_pow(x, y);
    return x < 0 || (x == 1 && fabs(y) == REAL_INFINITY) ? REAL_NAN : power;
}

COMPONENTWISE real pown(real x, int n) {
    if (n == 2) return x * x;
    if ((n == 3) | (n == 4)) return compute_small_power(x, n == 3);
    // A float does not hold every int.
    real power = compute_abs_pow(x, fast_two_sum((real)(n & ~255), (real)(n & 255)));
    return n == 0 ? 1 : n & 1 ? multiply_by_sign(power, x) : power;
}

COMPONENTWISE real rootn(real x, int n) {
    real r = compute_reciprocal((real)n);
    real power = compute_abs_pow(x, make_pair(r, compute_residual((real)1, r, (real)n) * r));
    if (n & 1) return multiply_by_sign(power, x);
    return n == 0 || x < 0 ? REAL_NAN : power;
}
