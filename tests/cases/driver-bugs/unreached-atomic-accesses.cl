// Checks that atomic and volatile accesses through a null pointer do not execute where no work-item
// reaches them: in a short branch, and in a loop without iterations.
/*!
[config]
name: unreached-atomic-accesses
clc_version_min: 20
require_device_extensions: __opencl_c_atomic_scope_device
dimensions: 1
global_size: 8 0 0
local_size: 8 0 0
arg_out: 0 buffer int[8] repeat 7
arg_in: 1 buffer int[1] NULL
arg_in: 2 int 0

[test]
kernel_name: atomic_loads

[test]
kernel_name: atomic_stores

[test]
kernel_name: atomic_additions

[test]
kernel_name: atomic_exchanges

[test]
kernel_name: atomic_compare_exchanges

[test]
kernel_name: volatile_loads

[test]
kernel_name: volatile_stores

[test]
kernel_name: local_atomic_loads
!*/

#define RELAXED memory_order_relaxed, memory_scope_device

#define DEFINE_KERNEL(name, access) \
    kernel void name(global int *out, global int *buffer, int count) { \
        local atomic_int array[1]; \
        global atomic_int *object = (global atomic_int *)buffer; \
        int result = 7, i = 0; \
        if (buffer) result = access; \
        if (get_global_id(0) < count) result += access; \
        for (i = 0; i < count; i++) result += access; \
        out[get_global_id(0)] = result; \
    }

DEFINE_KERNEL(atomic_loads, atomic_load_explicit(object + i, RELAXED))
DEFINE_KERNEL(atomic_stores, (atomic_store_explicit(object + i, 1, RELAXED), 0))
DEFINE_KERNEL(atomic_additions, atomic_add(buffer + i, 1))
DEFINE_KERNEL(atomic_exchanges, atomic_xchg(buffer + i, 1))
DEFINE_KERNEL(atomic_compare_exchanges, atomic_cmpxchg(buffer + i, 0, 1))
DEFINE_KERNEL(volatile_loads, ((volatile global int *)buffer)[i])
DEFINE_KERNEL(volatile_stores, (((volatile global int *)buffer)[i] = 1))
DEFINE_KERNEL(local_atomic_loads,
    atomic_load_explicit(array + (count - 1) * (1 << 26), memory_order_relaxed, memory_scope_work_group))
