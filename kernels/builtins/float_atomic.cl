//! `cl_ext_float_atomics`, for float and double. The back end expands what the device lacks.

#define FLOAT_ATOMIC(name, operation, sign, T, AVAILABILITY) \
    WITH_DEFAULTS(AVAILABILITY, T, atomic_fetch_##name, (volatile atomic_##T *p, T value), (p, value)) { \
        return __atomic_##operation((volatile T *)p, sign value, order, scope); \
    }

#define FLOAT_ATOMICS(T, AVAILABILITY) \
    RAW_UPDATE(fadd, FAdd, T) RAW_UPDATE(fmin, FMin, T) RAW_UPDATE(fmax, FMax, T) \
    FLOAT_ATOMIC(add, fadd, +, T, AVAILABILITY) FLOAT_ATOMIC(sub, fadd, -, T, AVAILABILITY) \
    FLOAT_ATOMIC(min, fmin, +, T, AVAILABILITY) FLOAT_ATOMIC(max, fmax, +, T, AVAILABILITY)
FLOAT_ATOMICS(float, SINCE(200))
FLOAT_ATOMICS(double, SINCE(200) INT64_ATOMICS)
