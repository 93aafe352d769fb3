//! Atomic operations: those of C11, and the relaxed ones of OpenCL 1.x.
//!
//! The macros take as `AVAILABILITY` the attribute that says which programs see a function.

#define INT64_ATOMICS REQUIRES(cl_khr_int64_base_atomics)
#define ORDER_AND_SCOPE memory_order order, memory_scope scope

// Expands `X(name, operation, ..)` for each operation that combines a value with an operand.
#define FOR_FETCH_OPERATIONS(X, SIGN, ...) \
    X(add, Add, __VA_ARGS__) X(sub, Sub, __VA_ARGS__) X(and, And, __VA_ARGS__) \
    X(or, Or, __VA_ARGS__) X(xor, Xor, __VA_ARGS__) X(min, SIGN##Min, __VA_ARGS__) \
    X(max, SIGN##Max, __VA_ARGS__)

#define RAW_UPDATE(name, OP, T) \
    static INTRINSIC(Atomic(OP)) T __atomic_##name(volatile T *p, T operand, ORDER_AND_SCOPE);

#define RAW_ATOMICS(T, SIGN) \
    FOR_FETCH_OPERATIONS(RAW_UPDATE, SIGN, T) \
    RAW_UPDATE(xchg, Exchange, T) \
    static INTRINSIC(Atomic(Load)) T __atomic_read(volatile T *p, ORDER_AND_SCOPE); \
    static INTRINSIC(Atomic(Store)) void __atomic_write(volatile T *p, T value, ORDER_AND_SCOPE); \
    static INTRINSIC(Atomic(CompareExchange)) \
    T __atomic_cmpxchg(volatile T *p, T expected, T desired, ORDER_AND_SCOPE);
RAW_ATOMICS(int, S)
RAW_ATOMICS(uint, U)
RAW_ATOMICS(long, S)
RAW_ATOMICS(ulong, U)

// OpenCL 1.x. Programs count across work-groups with these, so their scope is the device.

#define RELAXED memory_order_relaxed, memory_scope_device

#define LEGACY_UPDATE(name, OP, T, prefix, AVAILABILITY) \
    AVAILABILITY T prefix##name(volatile T *p, T operand) { return __atomic_##name(p, operand, RELAXED); }

#define LEGACY_ATOMICS(T, prefix, AVAILABILITY) \
    FOR_FETCH_OPERATIONS(LEGACY_UPDATE, , T, prefix, AVAILABILITY) \
    LEGACY_UPDATE(xchg, , T, prefix, AVAILABILITY) \
    AVAILABILITY T prefix##inc(volatile T *p) { return __atomic_add(p, (T)1, RELAXED); } \
    AVAILABILITY T prefix##dec(volatile T *p) { return __atomic_sub(p, (T)1, RELAXED); } \
    AVAILABILITY T prefix##cmpxchg(volatile T *p, T expected, T desired) { \
        return __atomic_cmpxchg(p, expected, desired, RELAXED); \
    }
LEGACY_ATOMICS(int, atomic_, )
LEGACY_ATOMICS(uint, atomic_, )
LEGACY_ATOMICS(long, atomic_, INT64_ATOMICS)
LEGACY_ATOMICS(ulong, atomic_, INT64_ATOMICS)
LEGACY_ATOMICS(int, atom_, )
LEGACY_ATOMICS(uint, atom_, )
LEGACY_ATOMICS(long, atom_, INT64_ATOMICS)
LEGACY_ATOMICS(ulong, atom_, INT64_ATOMICS)

float atomic_xchg(volatile float *p, float value) {
    return as_float(atomic_xchg((volatile uint *)p, as_uint(value)));
}

// C11.

#define UNWRAP(...) __VA_ARGS__

// Starts the definition of `name_explicit`, and adds the forms that leave out the scope or the
// order too. PARAMETERS and ARGUMENTS are lists in parentheses.
#define WITH_DEFAULTS(AVAILABILITY, R, name, PARAMETERS, ARGUMENTS) \
    AVAILABILITY R name##_explicit(UNWRAP PARAMETERS, ORDER_AND_SCOPE); \
    AVAILABILITY R name##_explicit(UNWRAP PARAMETERS, memory_order order) { \
        return name##_explicit(UNWRAP ARGUMENTS, order, memory_scope_device); \
    } \
    AVAILABILITY R name PARAMETERS { \
        return name##_explicit(UNWRAP ARGUMENTS, memory_order_seq_cst, memory_scope_device); \
    } \
    AVAILABILITY R name##_explicit(UNWRAP PARAMETERS, ORDER_AND_SCOPE)

/// The weakest order that is as strong as both.
static memory_order __combine_memory_orders(memory_order success, memory_order failure) {
    bool is_mixed = success == memory_order_release && failure == memory_order_acquire;
    return is_mixed ? memory_order_acq_rel : success > failure ? success : failure;
}

// The weak form never fails spuriously.
#define COMPARE_EXCHANGE(name, T, RAW, AVAILABILITY) \
    AVAILABILITY bool name##_explicit(volatile atomic_##T *p, T *expected, T desired, \
                              memory_order success, memory_order failure, memory_scope scope) { \
        RAW expected_bits = AS(RAW, *expected); \
        memory_order order = __combine_memory_orders(success, failure); \
        RAW found = __atomic_cmpxchg((volatile RAW *)p, expected_bits, AS(RAW, desired), order, scope); \
        if (found != expected_bits) *expected = AS(T, found); \
        return found == expected_bits; \
    } \
    AVAILABILITY bool name##_explicit(volatile atomic_##T *p, T *expected, T desired, \
                              memory_order success, memory_order failure) { \
        return name##_explicit(p, expected, desired, success, failure, memory_scope_device); \
    } \
    AVAILABILITY bool name(volatile atomic_##T *p, T *expected, T desired) { \
        return name##_explicit(p, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }

// What all atomic types have. The device sees them as the integer type RAW.
#define ATOMIC_ACCESS(T, RAW, AVAILABILITY) \
    AVAILABILITY void atomic_init(volatile atomic_##T *p, T value) { *(T *)p = value; } \
    WITH_DEFAULTS(AVAILABILITY, T, atomic_load, (volatile atomic_##T *p), (p)) { \
        return AS(T, __atomic_read((volatile RAW *)p, order, scope)); \
    } \
    WITH_DEFAULTS(AVAILABILITY, void, atomic_store, (volatile atomic_##T *p, T value), (p, value)) { \
        __atomic_write((volatile RAW *)p, AS(RAW, value), order, scope); \
    } \
    WITH_DEFAULTS(AVAILABILITY, T, atomic_exchange, (volatile atomic_##T *p, T value), (p, value)) { \
        return AS(T, __atomic_xchg((volatile RAW *)p, AS(RAW, value), order, scope)); \
    } \
    COMPARE_EXCHANGE(atomic_compare_exchange_strong, T, RAW, AVAILABILITY) \
    COMPARE_EXCHANGE(atomic_compare_exchange_weak, T, RAW, AVAILABILITY)

#define ATOMIC_FETCH(name, OP, T, AVAILABILITY) \
    WITH_DEFAULTS(AVAILABILITY, T, atomic_fetch_##name, (volatile atomic_##T *p, T value), (p, value)) { \
        return __atomic_##name((volatile T *)p, value, order, scope); \
    }

#define ATOMIC_INTEGER(T, AVAILABILITY) \
    ATOMIC_ACCESS(T, T, AVAILABILITY) FOR_FETCH_OPERATIONS(ATOMIC_FETCH, , T, AVAILABILITY)
ATOMIC_INTEGER(int, SINCE(200))
ATOMIC_INTEGER(uint, SINCE(200))
ATOMIC_INTEGER(long, SINCE(200) INT64_ATOMICS)
ATOMIC_INTEGER(ulong, SINCE(200) INT64_ATOMICS)
ATOMIC_ACCESS(float, uint, SINCE(200))
ATOMIC_ACCESS(double, ulong, SINCE(200) INT64_ATOMICS)

WITH_DEFAULTS(SINCE(200), bool, atomic_flag_test_and_set, (volatile atomic_flag *p), (p)) {
    return __atomic_xchg((volatile int *)p, 1, order, scope);
}

WITH_DEFAULTS(SINCE(200), void, atomic_flag_clear, (volatile atomic_flag *p), (p)) {
    __atomic_write((volatile int *)p, 0, order, scope);
}
