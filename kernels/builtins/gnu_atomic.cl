//! GCC's `__sync_` and `__atomic_` functions on 32-bit and 64-bit integers, with device scope.

/// The `__ATOMIC_` constants equal `memory_order`'s, except that OpenCL has no consume order.
static memory_order __convert_gnu_order(int order) {
    return order == __ATOMIC_CONSUME ? memory_order_acquire : order;
}
#define GNU_ORDER(order) __convert_gnu_order(order), memory_scope_device

#define COMBINE_GNU_add(a, b) (a + b)
#define COMBINE_GNU_sub(a, b) (a - b)
#define COMBINE_GNU_and(a, b) (a & b)
#define COMBINE_GNU_or(a, b) (a | b)
#define COMBINE_GNU_xor(a, b) (a ^ b)
#define COMBINE_GNU_nand(a, b) ~(a & b)
#define COMBINE_GNU_min min
#define COMBINE_GNU_max max

#define GNU_FETCH(name, OP, T, AVAILABILITY) \
    AVAILABILITY T __atomic_fetch_##name(volatile T *p, T value, int order) { \
        return __atomic_##name(p, value, GNU_ORDER(order)); \
    } \
    AVAILABILITY T __atomic_##name##_fetch(volatile T *p, T value, int order) { \
        return COMBINE_GNU_##name(__atomic_fetch_##name(p, value, order), value); \
    } \
    AVAILABILITY T __sync_fetch_and_##name(volatile T *p, T value) { \
        return __atomic_fetch_##name(p, value, __ATOMIC_SEQ_CST); \
    } \
    AVAILABILITY T __sync_##name##_and_fetch(volatile T *p, T value) { \
        return __atomic_##name##_fetch(p, value, __ATOMIC_SEQ_CST); \
    }

// The accesses exist for floats too, which the device sees as the integer type RAW.
#define GNU_ACCESS(T, RAW, AVAILABILITY) \
    AVAILABILITY T __atomic_load_n(const volatile T *p, int order) { \
        return AS(T, __atomic_read((volatile RAW *)p, GNU_ORDER(order))); \
    } \
    AVAILABILITY void __atomic_store_n(volatile T *p, T value, int order) { \
        __atomic_write((volatile RAW *)p, AS(RAW, value), GNU_ORDER(order)); \
    } \
    AVAILABILITY T __atomic_exchange_n(volatile T *p, T value, int order) { \
        return AS(T, __atomic_xchg((volatile RAW *)p, AS(RAW, value), GNU_ORDER(order))); \
    } \
    AVAILABILITY bool __atomic_compare_exchange_n(volatile T *p, T *expected, T desired, \
                                                  bool is_weak, int success, int failure) { \
        return atomic_compare_exchange_strong_explicit((volatile atomic_##T *)p, expected, \
            desired, __convert_gnu_order(success), GNU_ORDER(failure)); \
    } \
    AVAILABILITY void __atomic_load(const volatile T *p, T *result, int order) { \
        *result = __atomic_load_n(p, order); \
    } \
    AVAILABILITY void __atomic_store(volatile T *p, const T *value, int order) { \
        __atomic_store_n(p, *value, order); \
    } \
    AVAILABILITY void __atomic_exchange(volatile T *p, const T *value, T *result, int order) { \
        *result = __atomic_exchange_n(p, *value, order); \
    } \
    AVAILABILITY bool __atomic_compare_exchange(volatile T *p, T *expected, const T *desired, \
                                                bool is_weak, int success, int failure) { \
        return __atomic_compare_exchange_n(p, expected, *desired, is_weak, success, failure); \
    }

#define GNU_INTEGER(T, AVAILABILITY) \
    GNU_ACCESS(T, T, AVAILABILITY) \
    static T __atomic_nand(volatile T *p, T value, ORDER_AND_SCOPE) { \
        RETURN_AFTER_CAS_LOOP(T, T, ~(old & value)) \
    } \
    FOR_FETCH_OPERATIONS(GNU_FETCH, , T, AVAILABILITY) \
    GNU_FETCH(nand, , T, AVAILABILITY) \
    AVAILABILITY T __sync_val_compare_and_swap(volatile T *p, T expected, T desired) { \
        return __atomic_cmpxchg(p, expected, desired, GNU_ORDER(__ATOMIC_SEQ_CST)); \
    } \
    AVAILABILITY bool __sync_bool_compare_and_swap(volatile T *p, T expected, T desired) { \
        return __sync_val_compare_and_swap(p, expected, desired) == expected; \
    } \
    AVAILABILITY T __sync_lock_test_and_set(volatile T *p, T value) { \
        return __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST); \
    } \
    AVAILABILITY void __sync_lock_release(volatile T *p) { __atomic_store_n(p, 0, __ATOMIC_RELEASE); }

/// Atomically replaces `old`, the T at `p`, with `desired`, and returns `old`. Uses `order` and `scope`.
#define RETURN_AFTER_CAS_LOOP(T, RAW, desired) \
    RAW expected, found = __atomic_read((volatile RAW *)p, memory_order_relaxed, scope); \
    do { \
        T old = AS(T, expected = found); \
        found = __atomic_cmpxchg((volatile RAW *)p, expected, AS(RAW, (T)(desired)), order, scope); \
    } while (found != expected); \
    return AS(T, found);

GNU_INTEGER(int, )
GNU_INTEGER(uint, )
GNU_INTEGER(long, INT64_ATOMICS)
GNU_INTEGER(ulong, INT64_ATOMICS)
GNU_ACCESS(float, uint, )
GNU_ACCESS(double, ulong, INT64_ATOMICS)

void __atomic_thread_fence(int order) {
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, GNU_ORDER(order));
}
void __sync_synchronize(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
