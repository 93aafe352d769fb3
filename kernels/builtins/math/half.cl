//! The functions of `half` that compute in float.

#define UNARY(name) \
    COMPONENTWISE half name(half x) { return (half)name((float)x); }
#define BINARY(name) \
    COMPONENTWISE half name(half x, half y) { return (half)name((float)x, (float)y); }
#define WITH(name, Second) \
    COMPONENTWISE half name(half x, Second second) { return (half)name((float)x, second); }

UNARY(sqrt) UNARY(rsqrt) UNARY(cbrt) BINARY(hypot)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1)
UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
BINARY(pow) BINARY(powr) WITH(pown, int) WITH(rootn, int)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(sinpi) UNARY(cospi) UNARY(tanpi)
UNARY(asin) UNARY(acos) UNARY(atan) BINARY(atan2)
UNARY(asinpi) UNARY(acospi) UNARY(atanpi) BINARY(atan2pi)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma) WITH(lgamma_r, int *)
UNARY(logb) WITH(frexp, int *) WITH(ldexp, int)
BINARY(fmod) BINARY(remainder)

#undef UNARY
#undef BINARY
#undef WITH

/// Every half is a divisor that Vulkan bounds for float.
COMPONENTWISE half __divide(half x, half y) {
    return (half)((float)x / (float)y);
}

COMPONENTWISE int ilogb(half x) {
    return ilogb((float)x);
}

COMPONENTWISE half remquo(half x, half y, int *signed_quotient) {
    return (half)remquo((float)x, (float)y, signed_quotient);
}

COMPONENTWISE half sincos(half x, half *cosine) {
    float wide_cosine, sine = sincos((float)x, &wide_cosine);
    *cosine = (half)wide_cosine;
    return (half)sine;
}
