//! `fma`, rounded once on every device.

/// `a + b`, rounded to the neighbor with an odd last bit if it is inexact, so that a later rounding
/// to fewer bits gives the same result as for the exact sum (Boldo and Melquiond).
#define ADD_TO_ODD(T) \
    static T add_to_odd(T a, T b) { \
        T##2 sum = two_sum(a, b); \
        UINT(T) toward_zero = (TO_BITS(T, sum.lo) ^ TO_BITS(T, sum.hi)) >> (BITS(T) - 1); \
        return fabs(sum.lo) > 0 ? FROM_BITS(T, (TO_BITS(T, sum.hi) - toward_zero) | 1) : sum.hi; \
    }
ADD_TO_ODD(float)
ADD_TO_ODD(double)

/// `x` with the exponent field `field`.
static float replace_exponent_field(float x, int field) {
    return as_float((as_uint(x) & ~EXPONENT_MASK(float)) | field << FRACTION_BITS(float));
}

/// A correctly rounded `a * b + c` from unfused float operations, unless an argument or the result
/// is denormal. Boldo and Melquiond's method runs on the significands, so no step can overflow.
static float fma_in_float(float a, float b, float c) {
    int3 fields = as_int3((float3)(a, b, c)) >> FRACTION_BITS(float) & 0xff;
    int bias = EXPONENT_BIAS(float), scale = fields.x + fields.y - 2 * bias;
    // A term this far below the other decides at most a tie, by its sign.
    int addend_field = clamp(fields.z - scale, bias - 64, bias + 32);
    float addend = fields.z == 0 ? 0 : replace_exponent_field(c, addend_field);
    float2 product = two_product(replace_exponent_field(a, bias), replace_exponent_field(b, bias));
    float2 sum = two_sum(addend, product.hi);
    float result = scale_by_power_of_two(sum.hi + add_to_odd(sum.lo, product.lo), scale);

    bool is_addend_result = (fields.z == 0xff) | (fields.z != 0) & (addend_field == bias + 32);
    bool is_product_special = max((uint)fields.x - 1, (uint)fields.y - 1) >= 0xfe;
    result = is_addend_result ? c : result;
    return is_product_special ? __fma(a, b, c) : result;
}

COMPONENTWISE half fma(half a, half b, half c) {
    return FUSED_FMA(half) ? __fma(a, b, c) : (half)add_to_odd((float)a * (float)b, (float)c);
}

COMPONENTWISE float fma(float a, float b, float c) {
    if (FUSED_FMA(float)) return __fma(a, b, c);
    if (__device_has_native_double()) return (float)add_to_odd((double)a * (double)b, (double)c);
    float result = fma_in_float(a, b, c);
    if (!DENORMALS(float)) return result;
    // Subtracting one makes a zero argument the largest. A zero result may have underflowed.
    uint3 magnitudes = (as_uint3((float3)(a, b, c)) << 1) - 1;
    uint smallest = min(min(magnitudes.x, magnitudes.y), min(magnitudes.z, as_uint(result) << 1));
    return smallest < as_uint(2 * FLT_MIN) << 1 ? fma_out_of_line(a, b, c) : result;
}

COMPONENTWISE double fma(double a, double b, double c) {
    return FUSED_FMA(double) ? __fma(a, b, c) : fma_out_of_line(a, b, c);
}
