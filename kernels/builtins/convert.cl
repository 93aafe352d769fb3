//! `convert_T`, with every suffix and from every type. The front end maps the vector names here.

// Each bound is applied only if the source can pass it, and then the source type can hold it.
#define SATURATE_INTEGER(FROM, TO) \
    static TO __saturate_to_##TO(FROM x) { \
        if ((long)MIN(FROM) < (long)MIN(TO)) x = max(x, (FROM)MIN(TO)); \
        if ((ulong)MAX(FROM) > (ulong)MAX(TO)) x = min(x, (FROM)MAX(TO)); \
        return x; \
    }

// The lower bound is always exact as a float. An upper bound that is not rounds up to the first
// value out of range. `__fmax` takes a NaN to the lower bound.
#define SATURATE_FLOAT(FROM, TO) \
    static TO __saturate_to_##TO(FROM x) { \
        FROM bounded = __fmax(x, (FROM)MIN(TO)), top = (FROM)MAX(TO); \
        TO result = BITS(TO) <= FRACTION_BITS(FROM) ? (TO)__fmin(bounded, top) \
                  : x >= top ? MAX(TO) : (TO)bounded; \
        return IS_SIGNED(TO) && x != x ? 0 : result; \
    }

#define INTEGER_TO_INTEGER(suffix, rounding, FROM, TO) \
    COMPONENTWISE TO convert_##TO##suffix(FROM x) { return x; } \
    COMPONENTWISE TO convert_##TO##_sat##suffix(FROM x) { return __saturate_to_##TO(x); }

#define FLOAT_TO_INTEGER(suffix, rounding, FROM, TO) \
    COMPONENTWISE TO convert_##TO##suffix(FROM x) { return __round_for_cast(x, rounding); } \
    COMPONENTWISE TO convert_##TO##_sat##suffix(FROM x) { \
        return __saturate_to_##TO(__round_for_cast(x, rounding)); \
    }

#define ANY_TO_FLOAT(suffix, rounding, FROM, TO) \
    COMPONENTWISE TO convert_##TO##suffix(FROM x) { return __round_to_##TO(x, rounding); }

#define FOR_ROUNDING_SUFFIXES(FROM, TO, X, by_default) X(, by_default, FROM, TO) FOR_ROUNDINGS(X, FROM, TO)

#define CONVERT_TO_INTEGER(TO) \
    FOR_INTEGERS(SATURATE_INTEGER, TO) \
    SATURATE_FLOAT(float, TO) \
    SATURATE_FLOAT(double, TO) \
    FOR_INTEGERS(FOR_ROUNDING_SUFFIXES, TO, INTEGER_TO_INTEGER, TO_ZERO) \
    FOR_FLOATS(FOR_ROUNDING_SUFFIXES, TO, FLOAT_TO_INTEGER, TO_ZERO)

// Spelled out, because a macro such as `FOR_INTEGERS` does not expand within itself.
CONVERT_TO_INTEGER(char)
CONVERT_TO_INTEGER(uchar)
CONVERT_TO_INTEGER(short)
CONVERT_TO_INTEGER(ushort)
CONVERT_TO_INTEGER(int)
CONVERT_TO_INTEGER(uint)
CONVERT_TO_INTEGER(long)
CONVERT_TO_INTEGER(ulong)
FOR_SCALARS(FOR_ROUNDING_SUFFIXES, half, ANY_TO_FLOAT, TO_EVEN)
FOR_SCALARS(FOR_ROUNDING_SUFFIXES, float, ANY_TO_FLOAT, TO_EVEN)
FOR_SCALARS(FOR_ROUNDING_SUFFIXES, double, ANY_TO_FLOAT, TO_EVEN)
