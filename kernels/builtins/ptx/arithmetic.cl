//! PTX's integer and float arithmetic, comparisons and selections.

// Signed arithmetic wraps, so it is done on the unsigned type.
#define PTX_INTEGER_ARITHMETIC(TYPE, T) \
    INTRINSIC(Add) T PTX(add, TYPE)(T a, T b); \
    INTRINSIC(Sub) T PTX(sub, TYPE)(T a, T b); \
    INTRINSIC(Mul) T PTX(mul_lo, TYPE)(T a, T b); \
    T PTX(mul_hi, TYPE)(T a, T b) { return mul_hi(a, b); } \
    T PTX(mad_lo, TYPE)(T a, T b, T c) { return PTX(add, TYPE)(PTX(mul_lo, TYPE)(a, b), c); } \
    T PTX(mad_hi, TYPE)(T a, T b, T c) { return mad_hi(a, b, c); } \
    T PTX(sad, TYPE)(T a, T b, T c) { return abs_diff(a, b) + c; } \
    T PTX(div, TYPE)(T a, T b) { return a / b; } \
    T PTX(rem, TYPE)(T a, T b) { return a % b; } \
    T PTX(abs, TYPE)(T a) { return abs(a); } \
    T PTX(neg, TYPE)(T a) { return -(UINT(T))a; } \
    T PTX(min, TYPE)(T a, T b) { return min(a, b); } \
    T PTX(max, TYPE)(T a, T b) { return max(a, b); }
FOR_PTX_INTEGERS(PTX_INTEGER_ARITHMETIC)

int __ptx_add_sat_s32(int a, int b) { return add_sat(a, b); }
int __ptx_sub_sat_s32(int a, int b) { return sub_sat(a, b); }
int __ptx_mad_hi_sat_s32(int a, int b, int c) { return add_sat(mul_hi(a, b), c); }

#define PTX_WIDE_PRODUCTS(TYPE, T, WIDE) \
    WIDE PTX(mul_wide, TYPE)(T a, T b) { return (WIDE)a * b; } \
    WIDE PTX(mad_wide, TYPE)(T a, T b, UINT(WIDE) c) { return (WIDE)a * b + c; }
PTX_WIDE_PRODUCTS(u16, ushort, uint)
PTX_WIDE_PRODUCTS(s16, short, int)
PTX_WIDE_PRODUCTS(u32, uint, ulong)
PTX_WIDE_PRODUCTS(s32, int, long)

#define PTX_24_BIT_PRODUCTS(TYPE, T) \
    static long __multiply_24_bits(T a, T b) { return (long)(a << 8 >> 8) * (b << 8 >> 8); } \
    T PTX(mul24_lo, TYPE)(T a, T b) { return __multiply_24_bits(a, b); } \
    T PTX(mul24_hi, TYPE)(T a, T b) { return __multiply_24_bits(a, b) >> 16; } \
    T PTX(mad24_lo, TYPE)(T a, T b, uint c) { return PTX(mul24_lo, TYPE)(a, b) + c; } \
    T PTX(mad24_hi, TYPE)(T a, T b, uint c) { return PTX(mul24_hi, TYPE)(a, b) + c; }
PTX_24_BIT_PRODUCTS(u32, uint)
PTX_24_BIT_PRODUCTS(s32, int)

// After a subtraction the flag is set if there was no borrow, as in the hardware. Programs that mix
// `sub.cc` with `addc`, or `add.cc` with `subc`, depend on that.
#define CARRY private bool *carry
#define PTX_CARRY_PRIMITIVES(T) \
    static T __add_with_carry(T a, T b, bool carry_in, private bool *carry_out) { \
        T sum = a + b + carry_in; \
        *carry_out = carry_in ? sum <= a : sum < a; \
        return sum; \
    } \
    static T __subtract_with_carry(T a, T b, bool carry_in, private bool *carry_out) { \
        *carry_out = carry_in ? a >= b : a > b; \
        return a - b - !carry_in; \
    }
PTX_CARRY_PRIMITIVES(uint)
PTX_CARRY_PRIMITIVES(ulong)

/// Defines `first.cc`, `next.cc` and `next` as `step(a, b, carry_in, carry_out)`.
#define PTX_CARRY_CHAIN(first, next, TYPE, R, PARAMETERS, step, a, b, initial_carry) \
    R PTX(first##_cc, TYPE)(UNWRAP PARAMETERS, CARRY) { return step(a, b, initial_carry, carry); } \
    R PTX(next##_cc, TYPE)(UNWRAP PARAMETERS, CARRY) { return step(a, b, *carry, carry); } \
    R PTX(next, TYPE)(UNWRAP PARAMETERS, CARRY) { \
        bool unused; \
        return step(a, b, *carry, &unused); \
    }
#define PTX_CARRY_CHAINS(TYPE, T) \
    PTX_CARRY_CHAIN(add, addc, TYPE, T, (UINT(T) a, UINT(T) b), __add_with_carry, a, b, false) \
    PTX_CARRY_CHAIN(sub, subc, TYPE, T, (UINT(T) a, UINT(T) b), __subtract_with_carry, a, b, true) \
    PTX_CARRY_CHAIN(mad_lo, madc_lo, TYPE, T, (T a, T b, UINT(T) c), __add_with_carry, \
                    c, (UINT(T))a * b, false) \
    PTX_CARRY_CHAIN(mad_hi, madc_hi, TYPE, T, (T a, T b, UINT(T) c), __add_with_carry, \
                    c, (UINT(T))mul_hi(a, b), false)
FOR_PTX_WORDS(PTX_CARRY_CHAINS)

/// A product of two words adds less than 2^32 to the upper word of `c`, so that word shows the carry.
static ulong __add_product(ulong c, ulong product, bool carry_in, private bool *carry_out) {
    ulong sum = c + product + carry_in;
    *carry_out = (uint)(sum >> 32) < (uint)(c >> 32);
    return sum;
}

// The forms that the front end fuses two 32-bit steps into. `lowcc` keeps the low step's carry.
PTX_CARRY_CHAIN(mad_wide, madc_wide, u32, ulong, (uint a, uint b, ulong c), __add_product,
                c, (ulong)a * b, false)
#define PTX_FUSED_STEP(name, TYPE, PARAMETERS, step, a, b, carry_in) \
    ulong PTX(name##_lowcc, TYPE)(UNWRAP PARAMETERS, CARRY) { \
        bool unused; \
        ulong result = step(a, b, carry_in, &unused); \
        step((uint)(a), (uint)(b), carry_in, carry); \
        return result; \
    }
PTX_FUSED_STEP(add, u64, (ulong a, ulong b), __add_with_carry, a, b, false)
PTX_FUSED_STEP(addc, u64, (ulong a, ulong b), __add_with_carry, a, b, *carry)
PTX_FUSED_STEP(sub, u64, (ulong a, ulong b), __subtract_with_carry, a, b, true)
PTX_FUSED_STEP(subc, u64, (ulong a, ulong b), __subtract_with_carry, a, b, *carry)
PTX_FUSED_STEP(mad_wide, u32, (uint a, uint b, ulong c), __add_with_carry, c, (ulong)a * b, false)
PTX_FUSED_STEP(madc_wide, u32, (uint a, uint b, ulong c), __add_with_carry, c, (ulong)a * b, *carry)

#define PTX_DOT_PRODUCTS(TYPES, BYTE_A, SHORT_A, BYTE_B) \
    uint PTX(dp4a, TYPES)(BYTE_A##4 a, BYTE_B##4 b, uint c) { return dot(a, b) + c; } \
    uint PTX(dp2a_lo, TYPES)(SHORT_A##2 a, BYTE_B##4 b, uint c) { return a.x * b.x + a.y * b.y + c; } \
    uint PTX(dp2a_hi, TYPES)(SHORT_A##2 a, BYTE_B##4 b, uint c) { return a.x * b.z + a.y * b.w + c; }
PTX_DOT_PRODUCTS(u32_u32, uchar, ushort, uchar)
PTX_DOT_PRODUCTS(u32_s32, uchar, ushort, char)
PTX_DOT_PRODUCTS(s32_u32, char, short, uchar)
PTX_DOT_PRODUCTS(s32_s32, char, short, char)

float __ptx_flush(float a) {
    return MAGNITUDE_BITS(float, a) <= FRACTION_MASK(float) ? copysign(0.0f, a) : a;
}

#define PTX_FLOAT_ARITHMETIC(TYPE, T) \
    T PTX(add, TYPE)(T a, T b) { return a + b; } \
    T PTX(sub, TYPE)(T a, T b) { return a - b; } \
    T PTX(mul, TYPE)(T a, T b) { return a * b; } \
    T PTX(fma, TYPE)(T a, T b, T c) { return fma(a, b, c); } \
    T PTX(mad, TYPE)(T a, T b, T c) { return fma(a, b, c); } \
    T PTX(abs, TYPE)(T a) { return fabs(a); } \
    T PTX(neg, TYPE)(T a) { return -a; } \
    T PTX(min, TYPE)(T a, T b) { return fmin(a, b); } \
    T PTX(max, TYPE)(T a, T b) { return fmax(a, b); }
FOR_PTX_FLOATS(PTX_FLOAT_ARITHMETIC)
PTX_FLOAT_ARITHMETIC(f16x2, half2)

#define PTX_FLOAT_FUNCTIONS(TYPE, T) \
    T __ptx_saturate(T a) { return a > 0 ? fmin(a, (T)1) : (T)0; } \
    T PTX(copysign, TYPE)(T sign, T magnitude) { return copysign(magnitude, sign); } \
    bool PTX(testp_finite, TYPE)(T a) { return isfinite(a); } \
    bool PTX(testp_infinite, TYPE)(T a) { return isinf(a); } \
    bool PTX(testp_number, TYPE)(T a) { return !isnan(a); } \
    bool PTX(testp_notanumber, TYPE)(T a) { return isnan(a); } \
    bool PTX(testp_normal, TYPE)(T a) { return isnormal(a) || !MAGNITUDE_BITS(T, a); } \
    bool PTX(testp_subnormal, TYPE)(T a) { return isfinite(a) && !PTX(testp_normal, TYPE)(a); }
FOR_PTX_FLOATS(PTX_FLOAT_FUNCTIONS)

float __ptx_div_f32(float a, float b) { return __exact_divide(a, b); }
float __ptx_div_full_f32(float a, float b) { return __divide(a, b); }
float __ptx_div_approx_f32(float a, float b) { return native_divide(a, b); }
float __ptx_rcp_f32(float a) { return __exact_divide(1.0f, a); }
float __ptx_rcp_approx_f32(float a) { return native_recip(a); }
float __ptx_sqrt_f32(float a) { return __exact_sqrt(a); }
float __ptx_sqrt_approx_f32(float a) { return native_sqrt(a); }
float __ptx_rsqrt_approx_f32(float a) { return native_rsqrt(a); }
float __ptx_sin_approx_f32(float a) { return native_sin(a); }
float __ptx_cos_approx_f32(float a) { return native_cos(a); }
float __ptx_lg2_approx_f32(float a) { return native_log2(a); }
float __ptx_ex2_approx_f32(float a) { return native_exp2(a); }
float __ptx_tanh_approx_f32(float a) { return tanh(a); }
double __ptx_div_f64(double a, double b) { return __divide(a, b); }
double __ptx_rcp_f64(double a) { return __divide(1.0, a); }
double __ptx_rcp_approx_f64(double a) { return __divide(1.0, a); }
double __ptx_sqrt_f64(double a) { return sqrt(a); }
double __ptx_rsqrt_approx_f64(double a) { return rsqrt(a); }

#define PTX_COMPARISON(TYPE, T, name, test) bool PTX(setp_##name, TYPE)(T a, T b) { return test; }
#define PTX_COMPARISONS_AND_SELECTIONS(TYPE, T) \
    PTX_COMPARISON(TYPE, T, eq, a == b) \
    PTX_COMPARISON(TYPE, T, lt, a < b) \
    PTX_COMPARISON(TYPE, T, le, a <= b) \
    PTX_COMPARISON(TYPE, T, gt, a > b) \
    PTX_COMPARISON(TYPE, T, ge, a >= b) \
    T PTX(selp, TYPE)(T a, T b, bool c) { return c ? a : b; } \
    T PTX(slct, TYPE##_s32)(T a, T b, int c) { return c >= 0 ? a : b; } \
    T PTX(slct, TYPE##_f32)(T a, T b, float c) { return c >= 0 ? a : b; }
FOR_PTX_INTEGERS(PTX_COMPARISONS_AND_SELECTIONS)
FOR_PTX_FLOATS(PTX_COMPARISONS_AND_SELECTIONS)

FOR_PTX_INTEGERS(PTX_COMPARISON, ne, a != b)
FOR_PTX_INTEGERS(PTX_COMPARISON, lo, a < b)
FOR_PTX_INTEGERS(PTX_COMPARISON, ls, a <= b)
FOR_PTX_INTEGERS(PTX_COMPARISON, hi, a > b)
FOR_PTX_INTEGERS(PTX_COMPARISON, hs, a >= b)
FOR_PTX_FLOATS(PTX_COMPARISON, ne, islessgreater(a, b))
FOR_PTX_FLOATS(PTX_COMPARISON, equ, !islessgreater(a, b))
FOR_PTX_FLOATS(PTX_COMPARISON, neu, a != b)
FOR_PTX_FLOATS(PTX_COMPARISON, ltu, !(a >= b))
FOR_PTX_FLOATS(PTX_COMPARISON, leu, !(a > b))
FOR_PTX_FLOATS(PTX_COMPARISON, gtu, !(a <= b))
FOR_PTX_FLOATS(PTX_COMPARISON, geu, !(a < b))
FOR_PTX_FLOATS(PTX_COMPARISON, num, isordered(a, b))
FOR_PTX_FLOATS(PTX_COMPARISON, nan, isunordered(a, b))
