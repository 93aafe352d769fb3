//! Macros that instantiate a definition over types and widths, and facts about each type.
//!
//! `FOR_FLOATS(X)` expands `X(half) X(float) X(double)`. Further arguments are passed on after
//! the type, so `FOR_FLOATS(X, a)` expands `X(half, a)` and so on.

#define FOR_SIGNED(X, ...) \
    X(char, ##__VA_ARGS__) X(short, ##__VA_ARGS__) X(int, ##__VA_ARGS__) X(long, ##__VA_ARGS__)
#define FOR_UNSIGNED(X, ...) \
    X(uchar, ##__VA_ARGS__) X(ushort, ##__VA_ARGS__) X(uint, ##__VA_ARGS__) X(ulong, ##__VA_ARGS__)
#define FOR_INTEGERS(X, ...) FOR_SIGNED(X, ##__VA_ARGS__) FOR_UNSIGNED(X, ##__VA_ARGS__)
#define FOR_FLOATS(X, ...) X(half, ##__VA_ARGS__) X(float, ##__VA_ARGS__) X(double, ##__VA_ARGS__)
#define FOR_SCALARS(X, ...) FOR_INTEGERS(X, ##__VA_ARGS__) FOR_FLOATS(X, ##__VA_ARGS__)

/// Expands `X(2, ..)` to `X(16, ..)`.
#define FOR_WIDTHS(X, ...) \
    X(2, ##__VA_ARGS__) X(3, ##__VA_ARGS__) X(4, ##__VA_ARGS__) X(8, ##__VA_ARGS__) \
    X(16, ##__VA_ARGS__)
/// The same, and once with an empty width, so that `T##N` is the scalar type.
#define FOR_SHAPES(X, ...) X(, ##__VA_ARGS__) FOR_WIDTHS(X, ##__VA_ARGS__)

/// `FOR_COMPONENTS(3, X, a)` is the list `X(0, a), X(1, a), X(2, a)`.
#define FOR_COMPONENTS(N, X, a) FOR_COMPONENTS_##N(X, a)
#define FOR_COMPONENTS_2(X, a) X(0, a), X(1, a)
#define FOR_COMPONENTS_3(X, a) FOR_COMPONENTS_2(X, a), X(2, a)
#define FOR_COMPONENTS_4(X, a) FOR_COMPONENTS_3(X, a), X(3, a)
#define FOR_COMPONENTS_8(X, a) FOR_COMPONENTS_4(X, a), X(4, a), X(5, a), X(6, a), X(7, a)
#define FOR_COMPONENTS_16(X, a) \
    FOR_COMPONENTS_8(X, a), X(8, a), X(9, a), X(10, a), X(11, a), X(12, a), X(13, a), X(14, a), X(15, a)

/// Joins two tokens after expanding them.
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define JOIN_TOKENS(a, b) a##b

#define BITS(T) ((int)sizeof(T) * 8)
#define AS(T, x) JOIN(as_, T)(x)

/// The signed and the unsigned integer type of a scalar type's size.
#define INT(T) JOIN(INT_OF_, T)
#define UINT(T) JOIN(u, INT(T))
#define INT_OF_char char
#define INT_OF_uchar char
#define INT_OF_short short
#define INT_OF_ushort short
#define INT_OF_half short
#define INT_OF_int int
#define INT_OF_uint int
#define INT_OF_float int
#define INT_OF_long long
#define INT_OF_ulong long
#define INT_OF_double long

/// The range of an integer type.
#define IS_SIGNED(T) ((T)-1 < 0)
#define MAX(T) ((T)(~0ul >> (64 - BITS(T) + IS_SIGNED(T))))
#define MIN(T) ((T)~MAX(T))

/// The layout of a float type. The masks have the type `UINT(T)`.
#define FRACTION_BITS(T) (BITS(T) == 16 ? 10 : BITS(T) == 32 ? 23 : 52)
#define EXPONENT_BIAS(T) (BITS(T) == 16 ? 15 : BITS(T) == 32 ? 127 : 1023)
#define SIGN_MASK(T) ((UINT(T))(1ul << (BITS(T) - 1)))
#define FRACTION_MASK(T) ((UINT(T))((1ul << FRACTION_BITS(T)) - 1))
#define EXPONENT_MASK(T) ((UINT(T))~(SIGN_MASK(T) | FRACTION_MASK(T)))

/// A float's bits, those bits less the sign, and the float that has given bits.
#define TO_BITS(T, x) AS(UINT(T), x)
#define MAGNITUDE_BITS(T, x) ((UINT(T))(TO_BITS(T, x) & ~SIGN_MASK(T)))
#define FROM_BITS(T, bits) AS(T, (UINT(T))(bits))

/// A floating-point literal of type `T`.
#define LITERAL(T, digits) JOIN(digits, JOIN(SUFFIX_OF_, T))
#define SUFFIX_OF_half h
#define SUFFIX_OF_float f
#define SUFFIX_OF_double
