//! The forms of float functions that give up accuracy for speed.

// `native_` functions are the device's own, and promise nothing.

COMPONENTWISE float native_divide(float x, float y) { return x / y; }
COMPONENTWISE float native_recip(float x) { return 1 / x; }
COMPONENTWISE float native_sqrt(float x) { return __sqrt(x); }
COMPONENTWISE float native_rsqrt(float x) { return __rsqrt(x); }
COMPONENTWISE float native_exp(float x) { return __exp2(x * M_LOG2E_F); }
COMPONENTWISE float native_exp2(float x) { return __exp2(x); }
COMPONENTWISE float native_exp10(float x) { return __exp2(x * LOG2_10); }
COMPONENTWISE float native_log(float x) { return __log2(x) * M_LN2_F; }
COMPONENTWISE float native_log2(float x) { return __log2(x); }
COMPONENTWISE float native_log10(float x) { return __log2(x) * LOG10_2; }
COMPONENTWISE float native_powr(float x, float y) { return __exp2(y * __log2(x)); }
COMPONENTWISE float native_sin(float x) { return __sin(x); }
COMPONENTWISE float native_cos(float x) { return __cos(x); }
COMPONENTWISE float native_tan(float x) { return __sin(x) / __cos(x); }

// `half_` functions are good to 8192 ulp and keep the special values. That is a relative bound,
// which the device's logarithm, sine and cosine miss near their zeros.

COMPONENTWISE float half_divide(float x, float y) { return __divide(x, y); }
COMPONENTWISE float half_recip(float x) { return __divide(1.0f, x); }
COMPONENTWISE float half_sqrt(float x) { return __precise_functions() ? __sqrt(x) : sqrt(x); }
COMPONENTWISE float half_rsqrt(float x) { return __precise_functions() ? __rsqrt(x) : rsqrt(x); }
COMPONENTWISE float half_exp(float x) { return __precise_functions() ? native_exp(x) : exp(x); }
COMPONENTWISE float half_exp2(float x) { return __precise_functions() ? __exp2(x) : exp2(x); }
COMPONENTWISE float half_exp10(float x) {
    return __precise_functions() ? native_exp10(x) : exp10(x);
}
COMPONENTWISE float half_log(float x) { return log(x); }
COMPONENTWISE float half_log2(float x) { return log2(x); }
COMPONENTWISE float half_log10(float x) { return log10(x); }
COMPONENTWISE float half_powr(float x, float y) { return powr(x, y); }
COMPONENTWISE float half_sin(float x) { return sin(x); }
COMPONENTWISE float half_cos(float x) { return cos(x); }
COMPONENTWISE float half_tan(float x) { return tan(x); }

// `__relaxed_` functions replace the plain ones under -cl-unsafe-math-optimizations. Most are the
// formulas that the specification allows there.

COMPONENTWISE float __relaxed_fma(float a, float b, float c) { return mad(a, b, c); }
COMPONENTWISE float __relaxed_exp(float x) { return half_exp(x); }
COMPONENTWISE float __relaxed_exp2(float x) { return half_exp2(x); }
COMPONENTWISE float __relaxed_exp10(float x) { return native_exp10(x); }
COMPONENTWISE float __relaxed_log(float x) { return USE_NATIVE_FUNCTIONS ? native_log(x) : log(x); }
COMPONENTWISE float __relaxed_log2(float x) { return USE_NATIVE_FUNCTIONS ? __log2(x) : log2(x); }
COMPONENTWISE float __relaxed_log10(float x) {
    return USE_NATIVE_FUNCTIONS ? native_log10(x) : log10(x);
}
COMPONENTWISE float __relaxed_sin(float x) { return __sin(x); }
COMPONENTWISE float __relaxed_cos(float x) { return __cos(x); }
COMPONENTWISE float __relaxed_tan(float x) { return native_tan(x); }
COMPONENTWISE float __relaxed_sinpi(float x) { return __sin(x * M_PI_F); }
COMPONENTWISE float __relaxed_cospi(float x) { return __cos(x * M_PI_F); }

COMPONENTWISE float __relaxed_sincos(float x, float *cosine) {
    *cosine = __cos(x);
    return __sin(x);
}

COMPONENTWISE float __relaxed_powr(float x, float y) {
    return USE_NATIVE_FUNCTIONS ? native_powr(x, y) : powr(x, y);
}

COMPONENTWISE float __relaxed_pow(float x, float y) {
    if (!USE_NATIVE_FUNCTIONS || y == 2) return pow(x, y);
    float power = native_powr(fabs(x), y);
    return is_odd_integer(y) ? multiply_by_sign(power, x) : power;
}

COMPONENTWISE float __relaxed_pown(float x, int n) {
    if (!USE_NATIVE_FUNCTIONS || n == 2) return pown(x, n);
    float power = native_powr(fabs(x), (float)n);
    return n & 1 ? multiply_by_sign(power, x) : power;
}

COMPONENTWISE float __relaxed_cosh(float x) {
    return 0.5f * (half_exp(x) + half_exp(-x));
}

COMPONENTWISE float __relaxed_sinh(float x) {
    return fabs(x) < 0x1p-6f ? x : 0.5f * (half_exp(x) - half_exp(-x));
}

COMPONENTWISE float __relaxed_tanh(float x) {
    return fabs(x) < 0x1p-6f ? x : mad(1 / (half_exp(2 * __fmin(x, 20.0f)) + 1), -2.0f, 1.0f);
}
