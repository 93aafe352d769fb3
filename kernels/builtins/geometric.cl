//! Products, lengths and directions of vectors of up to four floats.

#define FOR_DIMENSIONS(X, ...) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__)

// `cross` does not fuse, so that parallel vectors give exactly zero.
#define VECTOR_PRODUCTS(T) \
    T dot(T a, T b) { return a * b; } \
    T dot(T##2 a, T##2 b) { return __fma(a.y, b.y, a.x * b.x); } \
    T dot(T##3 a, T##3 b) { return __fma(a.z, b.z, dot(a.xy, b.xy)); } \
    T dot(T##4 a, T##4 b) { return __fma(a.w, b.w, dot(a.xyz, b.xyz)); } \
    T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; } \
    T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), (T)0); }
FOR_FLOATS(VECTOR_PRODUCTS)

#define ONE_DIMENSION(T) \
    T length(T p) { return __fabs(p); } \
    T distance(T a, T b) { return __fabs(a - b); } \
    T normalize(T p) { return isnan(p) ? p : sign(p); }
FOR_FLOATS(ONE_DIMENSION)

// A sum of squares below SMALL may have lost a term to underflow. Such a vector, and one whose sum
// overflowed, is brought into range by a power of two. Growing comes before the division by the
// length and shrinking after it, so that no small component vanishes on the way.
#define WITH_RESCALING(N, T, SMALL, GROW, SHRINK) \
    static NOINLINE T __compute_scaled_length(T##N p, T squares) { \
        p *= squares < SMALL ? GROW : SHRINK; \
        return sqrt(dot(p, p)) * (squares < SMALL ? SHRINK : GROW); \
    } \
    static NOINLINE T##N __normalize_scaled(T##N p, T squares) { \
        if (squares < SMALL) { \
            T##N grown = p * GROW; \
            squares = dot(grown, grown); \
            return squares == 0 ? p : grown * rsqrt(squares); \
        } \
        if (any(isinf(p))) p = select(p * (T)0, copysign((T##N)GROW, p), isinf(p)); \
        T##N shrunk = p * SHRINK; \
        return p * rsqrt(dot(shrunk, shrunk)) * SHRINK; \
    } \
    T length(T##N p) { \
        T squares = dot(p, p); \
        if (squares < SMALL || isinf(squares)) return __compute_scaled_length(p, squares); \
        return sqrt(squares); \
    } \
    T##N normalize(T##N p) { \
        T squares = dot(p, p); \
        if (squares < SMALL || isinf(squares)) return __normalize_scaled(p, squares); \
        return p * rsqrt(squares); \
    } \
    T distance(T##N a, T##N b) { return length(a - b); }
FOR_DIMENSIONS(WITH_RESCALING, float, 0x1p-96f, 0x1p100f, 0x1p-100f)
FOR_DIMENSIONS(WITH_RESCALING, double, 0x1p-960, 0x1p600, 0x1p-600)

#define COMPUTED_IN_FLOAT(N, T) \
    T length(T##N p) { return length(convert_float##N(p)); } \
    T distance(T##N a, T##N b) { return distance(convert_float##N(a), convert_float##N(b)); } \
    T##N normalize(T##N p) { return convert_##T##N(normalize(convert_float##N(p))); }
FOR_DIMENSIONS(COMPUTED_IN_FLOAT, half)

float fast_length(float p) { return length(p); }
float fast_distance(float a, float b) { return distance(a, b); }
float fast_normalize(float p) { return normalize(p); }

#define WITHOUT_RESCALING(N, T) \
    T fast_length(T##N p) { return __sqrt(dot(p, p)); } \
    T fast_distance(T##N a, T##N b) { return fast_length(a - b); } \
    T##N fast_normalize(T##N p) { \
        T squares = dot(p, p); \
        return p * (squares < FLT_MIN ? 1 : __rsqrt(squares)); \
    }
FOR_DIMENSIONS(WITHOUT_RESCALING, float)
