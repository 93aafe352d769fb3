//! A vector of N components picked from vectors of M components.

#define SHUFFLED_COMPONENT(i, from) __extract_component(from, mask[i])

#define SHUFFLE_INTO(N, M, T) \
    T##N shuffle(T##M x, JOIN(UINT(T), N) mask) { return (T##N)(FOR_COMPONENTS(N, SHUFFLED_COMPONENT, x)); } \
    T##N shuffle2(T##M x, T##M y, JOIN(UINT(T), N) mask) { \
        return select(shuffle(x, mask), shuffle(y, mask), (mask & (UINT(T))M) != (UINT(T))0); \
    }

#define SHUFFLE_FROM(M, T) \
    static T __extract_component(T##M x, uint component) { return x[component & (M - 1)]; } \
    SHUFFLE_INTO(2, M, T) SHUFFLE_INTO(4, M, T) SHUFFLE_INTO(8, M, T) SHUFFLE_INTO(16, M, T)

#define SHUFFLE_TYPE(T) SHUFFLE_FROM(2, T) SHUFFLE_FROM(4, T) SHUFFLE_FROM(8, T) SHUFFLE_FROM(16, T)
FOR_SCALARS(SHUFFLE_TYPE)
