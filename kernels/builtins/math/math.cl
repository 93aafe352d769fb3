//! The math functions, to the error bounds of the OpenCL C specification.
//!
//! Each algorithm is written once over the type `real`, and included for float and for double.
//! Half computes in float. docs/math.md has the methods and what they assume of a device.

#include "real.h"
#include "constants.h"
#include "polynomials.cl"
#include "wide.cl"

#define real half
#include "basic.cl"
#include "software.cl"
#undef real

#define real float
#include "functions.cl"
#undef real

#define real double
#include "functions.cl"
#include "scaled.cl"
#undef real

#include "fused.cl"
#include "half.cl"

#define real float
#include "approximate.cl"
#undef real

#include "../replacements/replacements.cl"

#undef real_bits
#undef real_word
#undef wide_word
#undef pair
