//! The library's attributes, the IR's arithmetic as functions, and what can be asked of a device.
//!
//! An intrinsic promises what `vulcl_ir::Op` says of it and no more. Those that serve one topic
//! alone, such as atomics, are declared with that topic.

#include "types.h"

/// A call is this IR operation.
#define INTRINSIC(op) __attribute__((intrinsic(#op)))
/// A scalar function that also takes vectors, and is then called for each component.
#define COMPONENTWISE __attribute__((componentwise))
/// The same for a test that gives 0 or 1, whose vector form gives 0 or -1.
#define COMPONENTWISE_MASK __attribute__((componentwise_mask))
/// Programs see the function only with this extension or feature.
#define REQUIRES(feature) __attribute__((requires(#feature)))
/// Programs see the function only from this language version on.
#define SINCE(version) __attribute__((since(version)))
/// A large, rarely executed function that is not inlined.
#define NOINLINE __attribute__((noinline))

static INTRINSIC(PopCount) uint __popcount(uint x);
static INTRINSIC(HighestBit) int __highest_bit(uint x);
static INTRINSIC(BitReverse) uint __bit_reverse(uint x);
static INTRINSIC(SMulHi) int __mul_hi(int x, int y);
static INTRINSIC(UMulHi) uint __mul_hi(uint x, uint y);
static INTRINSIC(UMulHi) ulong __mul_hi(ulong x, ulong y);

#define FLOAT_INTRINSICS(T) \
    static COMPONENTWISE INTRINSIC(FAbs) T __fabs(T x); \
    static COMPONENTWISE INTRINSIC(Fma) T __fma(T a, T b, T c); \
    static COMPONENTWISE INTRINSIC(FMin) T __fmin(T x, T y); \
    static COMPONENTWISE INTRINSIC(FMax) T __fmax(T x, T y); \
    static COMPONENTWISE INTRINSIC(Floor) T __floor(T x); \
    static COMPONENTWISE INTRINSIC(Ceil) T __ceil(T x); \
    static COMPONENTWISE INTRINSIC(RoundToEven) T __rint(T x); \
    static COMPONENTWISE INTRINSIC(Sqrt) T __sqrt(T x); \
    static COMPONENTWISE INTRINSIC(Rsqrt) T __rsqrt(T x);
FOR_FLOATS(FLOAT_INTRINSICS)

static COMPONENTWISE INTRINSIC(Exp2) float __exp2(float x);
static COMPONENTWISE INTRINSIC(Log2) float __log2(float x);
static COMPONENTWISE INTRINSIC(Sin) float __sin(float x);
static COMPONENTWISE INTRINSIC(Cos) float __cos(float x);

// Facts about the device, as in `if (FUSED_FMA(float))`. Each folds to a constant.
#define HAS(T) JOIN(__has_, T)()
#define FUSED_FMA(T) JOIN(__fused_fma_, T)()
#define DENORMALS(T) JOIN(__denormals_, T)()
#define EXACT_DIVIDE(T) JOIN(__exact_divide_, T)()
#define EXACT_SQRT(T) JOIN(__exact_sqrt_, T)()

#define FLOAT_QUERIES(T, TYPE) \
    static INTRINSIC(Target(Has(TYPE))) bool __has_##T(void); \
    static INTRINSIC(Target(FusedFma(TYPE))) bool __fused_fma_##T(void); \
    static INTRINSIC(Target(Denormals(TYPE))) bool __denormals_##T(void); \
    static INTRINSIC(Target(ExactDivide(TYPE))) bool __exact_divide_##T(void); \
    static INTRINSIC(Target(ExactSqrt(TYPE))) bool __exact_sqrt_##T(void);
FLOAT_QUERIES(half, F16)
FLOAT_QUERIES(float, F32)
FLOAT_QUERIES(double, F64)

static INTRINSIC(Target(HasNative(F64))) bool __device_has_native_double(void);
static INTRINSIC(Target(Subgroups)) bool __device_has_subgroups(void);
static INTRINSIC(Target(WideMultiply)) bool __has_wide_multiply(void);
static INTRINSIC(Target(Cpu)) bool __device_is_cpu(void);
static INTRINSIC(Target(FiltersImages)) bool __device_filters_images(void);
static INTRINSIC(Target(HasSamplers)) bool __device_has_samplers(void);
