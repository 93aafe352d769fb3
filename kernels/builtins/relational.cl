//! Comparing and classifying floats, and choosing by masks.

// Classes are read from the bits, which holds even where a program lets the device assume that
// every value is finite.
#define FLOAT_TESTS(T) \
    COMPONENTWISE_MASK int isnan(T x) { return MAGNITUDE_BITS(T, x) > EXPONENT_MASK(T); } \
    COMPONENTWISE_MASK int isinf(T x) { return MAGNITUDE_BITS(T, x) == EXPONENT_MASK(T); } \
    COMPONENTWISE_MASK int isfinite(T x) { return MAGNITUDE_BITS(T, x) < EXPONENT_MASK(T); } \
    COMPONENTWISE_MASK int isnormal(T x) { \
        return isfinite(x) & (MAGNITUDE_BITS(T, x) > FRACTION_MASK(T)); \
    } \
    COMPONENTWISE_MASK int signbit(T x) { return AS(INT(T), x) < 0; } \
    COMPONENTWISE_MASK int isequal(T x, T y) { return x == y; } \
    COMPONENTWISE_MASK int isnotequal(T x, T y) { return x != y; } \
    COMPONENTWISE_MASK int isgreater(T x, T y) { return x > y; } \
    COMPONENTWISE_MASK int isgreaterequal(T x, T y) { return x >= y; } \
    COMPONENTWISE_MASK int isless(T x, T y) { return x < y; } \
    COMPONENTWISE_MASK int islessequal(T x, T y) { return x <= y; } \
    COMPONENTWISE_MASK int islessgreater(T x, T y) { return (x < y) | (x > y); } \
    COMPONENTWISE_MASK int isunordered(T x, T y) { return isnan(x) | isnan(y); } \
    COMPONENTWISE_MASK int isordered(T x, T y) { return !isunordered(x, y); }
FOR_FLOATS(FLOAT_TESTS)

#define TEST_SIGN_BITS(T, name, OP) \
    int name(T x) { return x < 0; } \
    int name(T##2 x) { return (x.x OP x.y) < 0; } \
    int name(T##3 x) { return (x.x OP x.y OP x.z) < 0; } \
    int name(T##4 x) { return name(x.lo OP x.hi); } \
    int name(T##8 x) { return name(x.lo OP x.hi); } \
    int name(T##16 x) { return name(x.lo OP x.hi); }
FOR_SIGNED(TEST_SIGN_BITS, any, |)
FOR_SIGNED(TEST_SIGN_BITS, all, &)

#define INTEGER_BITSELECT(T) \
    COMPONENTWISE T bitselect(T a, T b, T mask) { return a ^ ((a ^ b) & mask); }
FOR_INTEGERS(INTEGER_BITSELECT)

#define FLOAT_BITSELECT(T) \
    COMPONENTWISE T bitselect(T a, T b, T mask) { \
        return FROM_BITS(T, bitselect(TO_BITS(T, a), TO_BITS(T, b), TO_BITS(T, mask))); \
    }
FOR_FLOATS(FLOAT_BITSELECT)

// Like `?:`, it tests a scalar against zero and a component by its top bit.
#define SELECT_SHAPE(N, T) \
    T##N select(T##N a, T##N b, JOIN(INT(T), N) test) { return test ? b : a; } \
    T##N select(T##N a, T##N b, JOIN(UINT(T), N) test) { return test ? b : a; }
#define SELECT_TYPE(T) FOR_SHAPES(SELECT_SHAPE, T)
FOR_SCALARS(SELECT_TYPE)
