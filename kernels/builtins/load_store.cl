//! Vectors in arrays of their elements, and floats stored as `half`.

#define LOAD_COMPONENT(i, from) from[i]
#define STORE_COMPONENT(i, to) to[i] = data[i]

#define LOAD_AND_STORE(N, T) \
    T##N vload##N(size_t offset, const T *p) { \
        p += offset * N; \
        return (T##N)(FOR_COMPONENTS(N, LOAD_COMPONENT, p)); \
    } \
    void vstore##N(T##N data, size_t offset, T *p) { \
        p += offset * N; \
        FOR_COMPONENTS(N, STORE_COMPONENT, p); \
    }
#define LOAD_AND_STORE_TYPE(T) FOR_WIDTHS(LOAD_AND_STORE, T)
FOR_SCALARS(LOAD_AND_STORE_TYPE)

// The rest moves a `half` as its bits, since it must work on devices that lack the type.

#define LOAD_ALIGNED_HALVES(N) \
    float##N vloada_half##N(size_t offset, const half *p) { \
        return __decode_half(((const ushort##N *)p)[offset]); \
    }
FOR_SHAPES(LOAD_ALIGNED_HALVES)

float vload_half(size_t offset, const half *p) { return vloada_half(offset, p); }

#define LOAD_HALVES(N) \
    float##N vload_half##N(size_t offset, const half *p) { \
        return __decode_half(vload##N(offset, (const ushort *)p)); \
    }
FOR_WIDTHS(LOAD_HALVES)

#define STORE_ALIGNED_HALVES(N, T, suffix, rounding) \
    void vstorea_half##N##suffix(T##N data, size_t offset, half *p) { \
        ((ushort##N *)p)[offset] = __encode_half(data, rounding); \
    }

#define STORE_HALVES(N, T, suffix, rounding) \
    void vstore_half##N##suffix(T##N data, size_t offset, half *p) { \
        vstore##N(__encode_half(data, rounding), offset, (ushort *)p); \
    }

#define STORE_AS_HALF(suffix, rounding, T) \
    FOR_SHAPES(STORE_ALIGNED_HALVES, T, suffix, rounding) \
    FOR_WIDTHS(STORE_HALVES, T, suffix, rounding) \
    void vstore_half##suffix(T data, size_t offset, half *p) { \
        vstorea_half##suffix(data, offset, p); \
    }
STORE_AS_HALF(, TO_EVEN, float)
STORE_AS_HALF(, TO_EVEN, double)
FOR_ROUNDINGS(STORE_AS_HALF, float)
FOR_ROUNDINGS(STORE_AS_HALF, double)
