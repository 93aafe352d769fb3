//! The instructions of inline PTX, as the PTX ISA defines them.
//!
//! `mul.wide.u32` is `__ptx_mul_wide_u32`, with the sources as parameters. The untyped `.b32` is
//! spelled `u32`. The front end has already applied `.ftz`, and `.sat` on floats.

#define PTX(name, TYPE) __ptx_##name##_##TYPE

/// Each expands `X(TYPE, T, ..)`, with PTX's name of a type and OpenCL C's.
#define FOR_PTX_WORDS(X, ...) \
    X(u32, uint, ##__VA_ARGS__) X(s32, int, ##__VA_ARGS__) \
    X(u64, ulong, ##__VA_ARGS__) X(s64, long, ##__VA_ARGS__)
#define FOR_PTX_INTEGERS(X, ...) \
    X(u16, ushort, ##__VA_ARGS__) X(s16, short, ##__VA_ARGS__) FOR_PTX_WORDS(X, ##__VA_ARGS__)
#define FOR_PTX_FLOATS(X, ...) \
    X(f16, half, ##__VA_ARGS__) X(f32, float, ##__VA_ARGS__) X(f64, double, ##__VA_ARGS__)

#include "arithmetic.cl"
#include "bits.cl"
#include "synchronization.cl"
