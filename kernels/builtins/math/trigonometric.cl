//! Sine, cosine and tangent, of a magnitude reduced to whole quarter turns and an angle within π/4.

/// Payne and Hanek's reduction: the angle in `.hi`, and the quarter turns modulo 4 in `.lo`.
static NOINLINE pair reduce_huge_angle(real a) {
    if (!(a < REAL_INFINITY)) return make_pair(REAL_NAN, (real)0);
    int exponent;
    ulong m = get_normalized_significand(a, &exponent);

    // Bits of 2/π before `first` make whole turns. The product with those after it ends as a
    // fraction of a turn, of which `turns` keeps the highest 128 bits.
    int first = exponent + 62, words = SELECT_BY_PRECISION(2, 3);
    ulong2 turns = 0, window = 0;
    ulong carry = 0;
    for (int i = words; i >= 0; i--) {
        int word = first / 64 + i;
        window = (ulong2)(window.hi, JOIN(TWO_OVER_PI_WORD_, real)(word));
        if (i == words) continue;
        ulong bits = funnel_shift_left(window, first % 64);
        turns = (ulong2)(turns.hi, m * bits + carry);
        carry = mul_hi(m, bits) + (turns.hi < carry);
    }

    uint quadrant = (turns.hi + (1ul << 61)) >> 62;
    turns.hi -= (ulong)quadrant << 62;
    bool negative = (long)turns.hi < 0;
    if (negative) turns = negate_wide(turns);
    int zeros = (int)clz(turns.hi | 1);
    real reduced_angle =
        (real)mul_hi(funnel_shift_left(turns, zeros), HALF_PI_FIXED) * POWER_OF_TWO(-61 - zeros);
    return make_pair(negative ? -reduced_angle : reduced_angle, (real)quadrant);
}

/// The reduced angle of `|x|` radians.
static real reduce_angle(real x, int *quadrant) {
    real a = fabs(x);
    real n = round_product_to_integer(a, 2 * ONE_OVER_PI, quadrant);
    real reduced_angle =
        MAD(n, -HALF_PI_3, compute_residual(compute_residual(a, n, HALF_PI), n, HALF_PI_2));
    if (!(a < SELECT_BY_PRECISION(0x1p17f, 0x1p31))) {
        pair result = reduce_huge_angle(a);
        reduced_angle = result.hi;
        *quadrant = (int)result.lo;
    }
    return reduced_angle;
}

/// The reduced angle, in radians, of `|x|` half turns. It is +0 for a whole number of quarter
/// turns.
static real reduce_half_turns(real x, int *quadrant) {
    real a = MAD(trunc(0.5f * fabs(x)), -2, fabs(x));
    real reduced_angle = MAD(round_product_to_integer(a, (real)2, quadrant), -0.5f, a);
    return MAD(reduced_angle, PI, reduced_angle * PI_2);
}

static real evaluate_sin_polynomial(real r) {
    return evaluate_odd_series(r, sin_polynomial(r * r));
}

static real evaluate_cos_polynomial(real r) {
    real z = r * r;
    return MAD(MAD(cos_polynomial(z), z, -0.5f), z, 1);
}

static real compute_reduced_sin(real reduced_angle, int quadrant) {
    real sine = evaluate_sin_polynomial(reduced_angle);
    real cosine = evaluate_cos_polynomial(reduced_angle);
    real sign = REAL_OF((real_bits)quadrant << (BITS(real) - 2));
    return multiply_by_sign(quadrant & 1 ? cosine : sine, sign);
}

static real compute_reduced_tan(real reduced_angle, int quadrant) {
    real sine = evaluate_sin_polynomial(reduced_angle);
    real cosine = evaluate_cos_polynomial(reduced_angle);
    return compute_quotient(quadrant & 1 ? -cosine : sine, quadrant & 1 ? sine : cosine);
}

COMPONENTWISE real sin(real x) {
    int quadrant;
    real reduced_angle = reduce_angle(x, &quadrant);
    return multiply_by_sign(compute_reduced_sin(reduced_angle, quadrant), x);
}

COMPONENTWISE real cos(real x) {
    int quadrant;
    real reduced_angle = reduce_angle(x, &quadrant);
    return compute_reduced_sin(reduced_angle, quadrant + 1);
}

COMPONENTWISE real sincos(real x, real *cosine) {
    int quadrant;
    real reduced_angle = reduce_angle(x, &quadrant);
    *cosine = compute_reduced_sin(reduced_angle, quadrant + 1);
    return multiply_by_sign(compute_reduced_sin(reduced_angle, quadrant), x);
}

COMPONENTWISE real tan(real x) {
    int quadrant;
    real reduced_angle = reduce_angle(x, &quadrant);
    return multiply_by_sign(compute_reduced_tan(reduced_angle, quadrant), x);
}

/// `x`, with a zero made positive.
static real clear_sign_of_zero(real x) {
    return REAL_OF(MAGNITUDE_OF(x) == 0 ? 0 : BITS_OF(x));
}

COMPONENTWISE real sinpi(real x) {
    int quadrant;
    real reduced_angle = reduce_half_turns(x, &quadrant);
    return multiply_by_sign(clear_sign_of_zero(compute_reduced_sin(reduced_angle, quadrant)), x);
}

COMPONENTWISE real cospi(real x) {
    int quadrant;
    real reduced_angle = reduce_half_turns(x, &quadrant);
    return clear_sign_of_zero(compute_reduced_sin(reduced_angle, quadrant + 1));
}

COMPONENTWISE real tanpi(real x) {
    int quadrant;
    real reduced_angle = reduce_half_turns(x, &quadrant);
    real on_axis = quadrant & 1 ? REAL_INFINITY : 0;
    if (quadrant & 2) on_axis = -on_axis;
    return multiply_by_sign(reduced_angle == 0 ? on_axis : compute_reduced_tan(reduced_angle,
        quadrant), x);
}
