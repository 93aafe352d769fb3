//! Signs, rounding to integers and comparisons: what needs no approximation, in all three types.

COMPONENTWISE INTRINSIC(FAbs) real fabs(real x);
COMPONENTWISE INTRINSIC(Floor) real floor(real x);
COMPONENTWISE INTRINSIC(Ceil) real ceil(real x);
COMPONENTWISE INTRINSIC(RoundToZero) real trunc(real x);
COMPONENTWISE INTRINSIC(RoundToEven) real rint(real x);
COMPONENTWISE INTRINSIC(Fma) real mad(real a, real b, real c);

COMPONENTWISE real copysign(real x, real y) {
    return REAL_OF(MAGNITUDE_OF(x) | (BITS_OF(y) & SIGN_MASK(real)));
}

/// `x`, negated if `y` has its sign bit set.
static real multiply_by_sign(real x, real y) {
    return REAL_OF(BITS_OF(x) ^ (BITS_OF(y) & SIGN_MASK(real)));
}

static real get_next_below(real positive) {
    return REAL_OF(BITS_OF(positive) - 1);
}

COMPONENTWISE real round(real x) {
    // A whole half would carry the number just below one half up to one.
    return trunc(x + copysign(get_next_below((real)0.5f), x));
}

COMPONENTWISE real modf(real x, real *whole) {
    real integer = trunc(x);
    *whole = integer;
    return copysign(fabs(x) == REAL_INFINITY ? 0 : x - integer, x);
}

COMPONENTWISE real fract(real x, real *whole) {
    real integer = floor(x);
    *whole = integer;
    real fraction = x - integer;
    if (x == 0 || fabs(x) == REAL_INFINITY) fraction = copysign((real)0, x);
    return fraction >= 1 ? get_next_below((real)1) : fraction;
}

COMPONENTWISE real fdim(real x, real y) {
    return x <= y ? 0 : x - y;
}

/// A CPU that compares denormals as zeros may pick the wrong one of two, and leave it unflushed.
static real flush_denormal_result(real x) {
    bool tiny = (BITS_OF(x) & EXPONENT_MASK(real)) == 0;
    return __device_is_cpu() && !DENORMALS(real) && tiny ? copysign((real)0, x) : x;
}

COMPONENTWISE real fmax(real x, real y) {
    return flush_denormal_result(__fmax(x, y));
}

COMPONENTWISE real fmin(real x, real y) {
    return flush_denormal_result(__fmin(x, y));
}

COMPONENTWISE real maxmag(real x, real y) {
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

COMPONENTWISE real minmag(real x, real y) {
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

COMPONENTWISE real nan(real_bits code) {
    return REAL_OF(BITS_OF(REAL_NAN) | (code & FRACTION_MASK(real)));
}

/// Compares bits, since a device may take a denormal for zero.
COMPONENTWISE real nextafter(real x, real y) {
    real_bits from = MAGNITUDE_OF(x), to = MAGNITUDE_OF(y);
    if (max(from, to) > EXPONENT_MASK(real)) return REAL_NAN;
    if (BITS_OF(x) == BITS_OF(y) || (from | to) == 0) return y;
    if (from == 0) return copysign(REAL_OF(1), y);
    bool inward = to < from || signbit(x) != signbit(y);
    return REAL_OF(inward ? BITS_OF(x) - 1 : BITS_OF(x) + 1);
}
