//! Library implementations of IR operations, which the compiler calls by name in place of the
//! device's own. `vulcl_ir::Operation` maps each operation to its function.
//!
//! Float addition, multiplication, division and square root are in `math/software.cl`. A function
//! must not use the operation that it replaces, nor a program-scope variable.

#include "integer.cl"

#define real half
#include "float.cl"
#undef real

#define real float
#include "float.cl"
#undef real

#define real double
#include "float.cl"
#undef real

#define CONVERT_FLOAT(FROM, TO) \
    static TO __software_convert_to_##TO(FROM x) { \
        int exponent; \
        ulong m = get_significand(x, &exponent); \
        UINT(TO) sign = signbit(x) ? SIGN_MASK(TO) : 0; \
        return isfinite(x) ? round_long_significand_##TO(sign, m, exponent) \
                           : make_infinity_or_nan_##TO(sign, isnan(x)); \
    }
CONVERT_FLOAT(half, float)
CONVERT_FLOAT(half, double)
CONVERT_FLOAT(float, half)
CONVERT_FLOAT(float, double)
CONVERT_FLOAT(double, half)
CONVERT_FLOAT(double, float)
#undef CONVERT_FLOAT

// The compiler builds these as for a device without precise functions, so they use polynomials.
static float __software_exp2(float x) { return exp2(x); }
static float __software_log2(float x) { return log2(x); }
static float __software_sin(float x) { return sinpi(x * M_1_PI_F); }
static float __software_cos(float x) { return cospi(x * M_1_PI_F); }
