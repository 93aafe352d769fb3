// The 64-bit forms of `atomic_add` and its family, and the atomic built-ins of GCC.
/*!
[config]
name: atomics
require_device_extensions: cl_khr_int64_base_atomics

[test]
name: long objects
kernel_name: long_objects
arg_in: 0 buffer long[12] 0xffffffff 0x100000000 0xffffffff 0x100000000 0 -1 0x100000000 1 -1 \
    1 1 0
arg_out: 0 buffer long[12] 0x100000000 0xffffffff 0x100000000 0xffffffff 0x100000002 \
    0x200000000 5 0x300000000 0x100000000 0x100000001 0x100000001 1

[test]
name: gnu functions
kernel_name: gnu_functions
arg_out: 0 buffer int[11] 3 20 4 -5 0 -5 1 9 7 1 7
arg_in: 1 buffer int[4] 3 5 12 18
!*/

kernel void long_objects(global long *p) {
    atomic_add(p, 1);
    atomic_sub(p + 1, 1);
    atomic_inc(p + 2);
    atomic_dec(p + 3);
    atomic_cmpxchg(p + 4, 0, 0x100000002);
    atomic_xchg(p + 5, 0x200000000);
    atomic_min(p + 6, 5);
    atomic_max((global ulong *)p + 7, 0x300000000);
    atomic_and(p + 8, 0x100000000);
    atomic_or(p + 9, 0x100000000);
    p[11] = atomic_xor(p + 10, 0x100000000);
}

kernel void gnu_functions(global int *out, global int *in) {
    out[0] = __sync_fetch_and_add(in, 5);
    out[1] = __atomic_add_fetch(in, 12, __ATOMIC_RELAXED);
    out[2] = __sync_and_and_fetch(in, 7);
    out[3] = __atomic_nand_fetch(in, 6, __ATOMIC_CONSUME);
    int expected = 0;
    out[4] = __atomic_compare_exchange_n(in, &expected, 9, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    out[5] = expected;
    out[6] = __sync_bool_compare_and_swap(in, expected, 9);
    __sync_synchronize();
    out[7] = __sync_lock_test_and_set(in, 7);
    out[8] = __atomic_load_n(in, __ATOMIC_ACQUIRE);
    local uint counter;
    __atomic_store_n(&counter, 1, __ATOMIC_RELEASE);
    out[9] = __atomic_fetch_max(&counter, 7, __ATOMIC_RELAXED);
    out[10] = counter;
}
