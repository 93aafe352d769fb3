//! Macros for code that is generic over the float type `real`.

/// The unsigned integer of the same size.
#define real_bits UINT(real)
/// The unsigned integer in which software arithmetic holds a significand, and a vector of two.
#define real_word JOIN(WORD_OF_, real)
#define wide_word JOIN(real_word, 2)
#define WORD_OF_half uint
#define WORD_OF_float uint
#define WORD_OF_double ulong
#define WORD_BITS BITS(real_word)
/// A number of twice the precision: the sum of `.hi` and a much smaller `.lo`.
#define pair JOIN(real, 2)

/// The first argument if `real` is float, and the second if it is double.
#define SELECT_BY_PRECISION(for_float, for_double) JOIN(SELECT_FOR_, real)(for_float, for_double)
#define SELECT_FOR_float(for_float, for_double) (for_float)
#define SELECT_FOR_double(for_float, for_double) (for_double)

#define BITS_OF(x) TO_BITS(real, x)
#define MAGNITUDE_OF(x) MAGNITUDE_BITS(real, x)
#define SIGN_OF(x) ((real_bits)(BITS_OF(x) & SIGN_MASK(real)))
#define REAL_OF(bits) FROM_BITS(real, bits)

#define FRACTION FRACTION_BITS(real)
#define BIAS EXPONENT_BIAS(real)
#define REAL_MIN SELECT_BY_PRECISION(FLT_MIN, DBL_MIN)
#define REAL_EPSILON SELECT_BY_PRECISION(FLT_EPSILON, DBL_EPSILON)
#define REAL_INFINITY REAL_OF(EXPONENT_MASK(real))
#define REAL_NAN REAL_OF(EXPONENT_MASK(real) | (real_bits)1 << (FRACTION - 1))

/// 2^k, which must be a normal number.
#define POWER_OF_TWO(k) REAL_OF((real_bits)((k) + BIAS) << FRACTION)

/// `a * b + c`, with one rounding or two.
#define MAD(a, b, c) __fma((real)(a), (real)(b), (real)(c))

/// Whether the device was measured to do better than Vulkan promises: its float `Exp2`, `Log2` and
/// `Sqrt` are good to about 2 ulp, and they and `Rsqrt` follow IEEE 754 for special values.
static INTRINSIC(Target(PreciseFunctions)) bool __precise_functions(void);

/// Whether those instructions are used. They may flush denormals that other operations keep, so
/// their callers scale such operands and results.
#define USE_NATIVE_FUNCTIONS SELECT_BY_PRECISION(__precise_functions(), false)

/// Whether float division was measured to keep denormal dividends and quotients.
static INTRINSIC(Target(DivideKeepsDenormals)) bool __divide_keeps_denormals(void);

/// The name of a function whose arguments do not identify `real`.
#define TYPED(name) JOIN(name##_, real)
