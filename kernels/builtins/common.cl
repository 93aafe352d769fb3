//! The common functions: bounds, blends, steps and angles of floats.

#define COMMON_FUNCTIONS(T) \
    COMPONENTWISE INTRINSIC(FMin) T min(T x, T y); \
    COMPONENTWISE INTRINSIC(FMax) T max(T x, T y); \
    COMPONENTWISE T clamp(T x, T low, T high) { return __fmin(__fmax(x, low), high); } \
    COMPONENTWISE T degrees(T angle) { return angle * LITERAL(T, 57.295779513082320877); } \
    COMPONENTWISE T radians(T angle) { return angle * LITERAL(T, 0.017453292519943295769); } \
    COMPONENTWISE T mix(T x, T y, T share) { return __fma(y - x, share, x); } \
    COMPONENTWISE T step(T edge, T x) { return x < edge ? (T)0 : (T)1; } \
    COMPONENTWISE T smoothstep(T from, T to, T x) { \
        T t = clamp(__divide(x - from, to - from), (T)0, (T)1); \
        return t * t * __fma((T)-2, t, (T)3); \
    } \
    COMPONENTWISE T sign(T x) { \
        T magnitude = MAGNITUDE_BITS(T, x) ? (T)1 : (T)0; \
        return isnan(x) ? (T)0 : copysign(magnitude, x); \
    }
FOR_FLOATS(COMMON_FUNCTIONS)
