//! The `__builtin_` functions that have prototypes. The front end implements the others.

#define BIT_COUNTS(SUFFIX, T) \
    int __builtin_clz##SUFFIX(T x) { return clz(x); } \
    int __builtin_ctz##SUFFIX(T x) { return ctz(x); } \
    int __builtin_ffs##SUFFIX(T x) { return x ? ctz(x) + 1 : 0; } \
    int __builtin_clrsb##SUFFIX(INT(T) x) { return clz(x < 0 ? ~x : x) - 1; } \
    T __builtin_addc##SUFFIX(T x, T y, T carry_in, T *carry_out) { \
        *carry_out = x + y < x || x + y + carry_in < carry_in; \
        return x + y + carry_in; \
    } \
    T __builtin_subc##SUFFIX(T x, T y, T borrow_in, T *borrow_out) { \
        *borrow_out = x < y || x - y < borrow_in; \
        return x - y - borrow_in; \
    } \
    int __builtin_parity##SUFFIX(T x) { return popcount(x) & 1; } \
    int __builtin_popcount##SUFFIX(T x) { return popcount(x); }
BIT_COUNTS(, uint)
BIT_COUNTS(l, ulong)
BIT_COUNTS(ll, ulong)

#define BIT_PERMUTATIONS(WIDTH, T) \
    T __builtin_bitreverse##WIDTH(T x) { return bit_reverse(x); } \
    T __builtin_rotateleft##WIDTH(T x, T count) { return rotate(x, count); } \
    T __builtin_rotateright##WIDTH(T x, T count) { return rotate(x, (T)-count); }
BIT_PERMUTATIONS(8, uchar)
BIT_PERMUTATIONS(16, ushort)
BIT_PERMUTATIONS(32, uint)
BIT_PERMUTATIONS(64, ulong)

ushort __builtin_bswap16(ushort x) { return as_ushort(as_uchar2(x).s10); }
uint __builtin_bswap32(uint x) { return as_uint(as_uchar4(x).s3210); }
ulong __builtin_bswap64(ulong x) { return as_ulong(as_uchar8(x).s76543210); }

int __builtin_abs(int x) { return abs(x); }
long __builtin_labs(long x) { return abs(x); }
long __builtin_llabs(long x) { return abs(x); }

#define C_MATH_FUNCTIONS(SUFFIX, T) \
    T __builtin_powi##SUFFIX(T x, int exponent) { return pown(x, exponent); } \
    long __builtin_lrint##SUFFIX(T x) { return rint(x); } \
    long __builtin_llrint##SUFFIX(T x) { return rint(x); } \
    long __builtin_lround##SUFFIX(T x) { return round(x); } \
    long __builtin_llround##SUFFIX(T x) { return round(x); }
C_MATH_FUNCTIONS(f, float)
C_MATH_FUNCTIONS(, double)

#define CLASSIFICATIONS(T) \
    int __builtin_isinf_sign(T x) { return isinf(x) ? (x < 0 ? -1 : 1) : 0; } \
    int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, T x) { \
        return isnan(x) ? nan : isinf(x) ? infinite : isnormal(x) ? normal : MAGNITUDE_BITS(T, x) ? subnormal : zero; \
    }
FOR_FLOATS(CLASSIFICATIONS)

float __builtin_load_halff(const half *p) { return vload_half(0, p); }
double __builtin_load_half(const half *p) { return vload_half(0, p); }
void __builtin_store_halff(float x, half *p) { vstore_half(x, 0, p); }
void __builtin_store_half(double x, half *p) { vstore_half(x, 0, p); }

int __builtin_memcmp(const void *left, const void *right, size_t size) {
    int difference = 0;
    for (size_t i = 0; i < size && !difference; i++)
        difference = ((const uchar *)left)[i] - ((const uchar *)right)[i];
    return difference;
}

void *__builtin_memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = byte;
    return to;
}

void *__builtin_memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *__builtin_memmove(void *to, const void *from, size_t size) {
    bool is_backward = (const char *)to > (const char *)from;
    for (size_t step = 0; step < size; step++) {
        size_t i = is_backward ? size - 1 - step : step;
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

/// The upper half of an integer, taken as one of 128 bits.
#define HIGH_WORD(x) ((x) < 0 ? ~0ul : 0ul)

/// The upper half of an exact result, whose operands have the lower halves `x` and `y`.
#define HIGH_WORD_OF_add (HIGH_WORD(a) + HIGH_WORD(b) + (x + y < x))
#define HIGH_WORD_OF_sub (HIGH_WORD(a) - HIGH_WORD(b) - (x < y))
#define HIGH_WORD_OF_mul (mul_hi(x, y) + HIGH_WORD(a) * y + HIGH_WORD(b) * x)

/// The three types are independent. Any operand but a `ulong` arrives as a `long`, which holds it.
#define OVERFLOW_BUILTIN(T, A, B, NAME, OPERATOR) \
    bool __builtin_##NAME##_overflow(A a, B b, T *result) { \
        ulong x = a, y = b; \
        T kept = *result = x OPERATOR y; \
        return ((ulong)kept != x OPERATOR y) | (HIGH_WORD(kept) != HIGH_WORD_OF_##NAME); \
    }
#define OVERFLOW_BUILTINS(...) \
    FOR_INTEGERS(OVERFLOW_BUILTIN, long, long, __VA_ARGS__) FOR_INTEGERS(OVERFLOW_BUILTIN, long, ulong, __VA_ARGS__) \
    FOR_INTEGERS(OVERFLOW_BUILTIN, ulong, long, __VA_ARGS__) FOR_INTEGERS(OVERFLOW_BUILTIN, ulong, ulong, __VA_ARGS__)
OVERFLOW_BUILTINS(add, +)
OVERFLOW_BUILTINS(sub, -)
OVERFLOW_BUILTINS(mul, *)
#define TYPED_OVERFLOW_BUILTIN(NAME, SUFFIX, T) \
    bool __builtin_s##NAME##SUFFIX##_overflow(T a, T b, T *result) { \
        return __builtin_##NAME##_overflow(a, b, result); \
    } \
    bool __builtin_u##NAME##SUFFIX##_overflow(u##T a, u##T b, u##T *result) { \
        return __builtin_##NAME##_overflow(a, b, result); \
    }
#define TYPED_OVERFLOW_BUILTINS(NAME) \
    TYPED_OVERFLOW_BUILTIN(NAME, , int) \
    TYPED_OVERFLOW_BUILTIN(NAME, l, long) \
    TYPED_OVERFLOW_BUILTIN(NAME, ll, long)
TYPED_OVERFLOW_BUILTINS(add)
TYPED_OVERFLOW_BUILTINS(sub)
TYPED_OVERFLOW_BUILTINS(mul)
