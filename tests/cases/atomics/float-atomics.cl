// Checks `cl_ext_float_atomics`, and compare-exchange loops that are, or only resemble, an addition.
/*!
[config]
name: float-atomics
clc_version_min: 20
require_device_extensions: cl_ext_float_atomics
global_size: 64 0 0
local_size: 32 0 0

[test]
kernel_name: update_global
arg_in: 0 buffer float[6] 0.5 0 100 nan 0 0
arg_out: 0 buffer float[6] 2016.5 -2016 -3 63 64 2016

[test]
kernel_name: update_local
arg_out: 0 buffer float[4] 496 31 1520 63

[test]
kernel_name: add_in_loops
arg_in: 0 buffer float[5] 0 0 0 1 0
arg_out: 0 buffer float[5] 2016 -4032 64 0x1p64 2016
arg_in: 1 float 2
!*/

kernel void update_global(global atomic_float *values)
{
    float id = get_global_id(0);
    atomic_fetch_add(values, id);
    atomic_fetch_sub_explicit(values + 1, id, memory_order_relaxed);
    atomic_fetch_min(values + 2, id - 3);
    atomic_fetch_max(values + 3, id);
    // The results are distinct counts, whatever the order.
    atomic_fetch_add(values + 5, atomic_fetch_add(values + 4, 1.0f));
}

kernel void update_local(global float2 *out)
{
    local atomic_float sum, maximum;
    if (get_local_id(0) == 0) {
        atomic_init(&sum, 0);
        atomic_init(&maximum, -1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&sum, (float)get_global_id(0), memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_max(&maximum, (float)get_global_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_group_id(0)] = (float2)(atomic_load(&sum), atomic_load(&maximum));
}

// Returns the previous value.
float add_with_reload(volatile global float *object, float operand)
{
    float old;
    do old = *object;
    while (atomic_cmpxchg((volatile global uint *)object, as_uint(old), as_uint(old + operand)) != as_uint(old));
    return old;
}

#define UPDATE_WITH_RESULT(object, expression) { \
        uint expected, found = 0; \
        do { \
            float old = as_float(expected = found); \
            found = atomic_cmpxchg((volatile global uint *)(object), expected, as_uint(expression)); \
        } while (found != expected); \
    }

kernel void add_in_loops(global float *values, float factor)
{
    float id = get_global_id(0);
    add_with_reload(values, id);
    UPDATE_WITH_RESULT(values + 1, old - id * factor)
    add_with_reload(values + 4, add_with_reload(values + 2, 1));
    UPDATE_WITH_RESULT(values + 3, old + old)
}
