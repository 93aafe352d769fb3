//! The inverse trigonometric functions.
//!
//! Each finds a magnitude as an exact number of quarter turns (`.hi`) plus a small angle in
//! radians (`.lo`), so that its `pi` form shares all but the last step.

static real convert_to_radians(pair angle) {
    return MAD(angle.hi, HALF_PI, MAD(angle.hi, HALF_PI_2, angle.lo));
}

static real convert_to_half_turns(pair angle) {
    return MAD(angle.lo, ONE_OVER_PI, 0.5f * angle.hi);
}

static pair subtract_angle(real quadrant, pair angle) {
    return make_pair(quadrant - angle.hi, -angle.lo);
}

/// Of `|x|`. Past one half it uses `asin(a) = π/2 - 2 asin(sqrt((1 - a) / 2))`.
static pair compute_asin_angle(real x) {
    real a = fabs(x);
    bool steep = a > 0.5f;
    real z = steep ? MAD(a, -0.5f, 0.5f) : a * a;
    real r = steep ? -2 * compute_sqrt(z) : a;
    real small = MAD(z * asin_polynomial(z), r, r);
    return make_pair((real)(steep ? 1.0f : 0.0f), a > 1 ? REAL_NAN : small);
}

static pair compute_acos_angle(real x) {
    pair angle = compute_asin_angle(x);
    return subtract_angle((real)1, x < 0 ? -angle : angle);
}

/// Of `rise / run`. Neither is negative, and the larger is far from overflow and underflow.
static pair compute_atan_angle(real rise, real run) {
    bool steep = rise > run;
    real less = steep ? run : rise, more = steep ? rise : run;
    // Past one half the angle is measured from the diagonal, and the difference is exact.
    bool diagonal = 2 * less > more;
    real t = compute_quotient(diagonal ? less - more : less, diagonal ? less + more : more);
    pair angle =
        make_pair((real)(diagonal ? 0.5f : 0.0f), evaluate_odd_series(t, atan_polynomial(t * t)));
    return steep ? subtract_angle((real)1, angle) : angle;
}

static pair compute_atan_angle(real x) {
    return compute_atan_angle(fabs(x) > 0x1p60f ? 0x1p60f : fabs(x), (real)1);
}

/// The angle of the point `(x, |y|)`.
static pair compute_polar_angle(real y, real x) {
    real factor = get_normalizing_factor(__fmax(fabs(x), fabs(y)));
    real rise = fabs(y) * factor, run = fabs(x) * factor;
    // An infinity makes the factor zero, which is correct for a finite other argument.
    if (fabs(y) == REAL_INFINITY) rise = 1;
    if (fabs(x) == REAL_INFINITY || (rise == 0 && run == 0)) run = 1;
    // Scaling both up keeps the residual of a tiny quotient from being flushed.
    pair angle = compute_atan_angle(rise * 0x1p60f, run * 0x1p60f);
    return signbit(x) ? subtract_angle((real)2, angle) : angle;
}

COMPONENTWISE real asin(real x) { return copysign(convert_to_radians(compute_asin_angle(x)), x); }
COMPONENTWISE real asinpi(real x) {
    return copysign(convert_to_half_turns(compute_asin_angle(x)), x);
}
COMPONENTWISE real acos(real x) { return fabs(convert_to_radians(compute_acos_angle(x))); }
COMPONENTWISE real acospi(real x) { return fabs(convert_to_half_turns(compute_acos_angle(x))); }
COMPONENTWISE real atan(real x) { return copysign(convert_to_radians(compute_atan_angle(x)), x); }
COMPONENTWISE real atanpi(real x) {
    return copysign(convert_to_half_turns(compute_atan_angle(x)), x);
}
COMPONENTWISE real atan2(real y, real x) {
    return copysign(convert_to_radians(compute_polar_angle(y, x)), y);
}
COMPONENTWISE real atan2pi(real y, real x) {
    return copysign(convert_to_half_turns(compute_polar_angle(y, x)), y);
}
