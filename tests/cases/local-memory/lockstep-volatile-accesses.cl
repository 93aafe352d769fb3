// Checks that volatile accesses without barriers are in program order across a sub-group.
// Every test communicates within four work-items, the smallest sub-group of the tested devices.
/*!
[config]
name: lockstep-volatile-accesses
dimensions: 1
global_size: 16 0 0
local_size: 8 0 0

[test]
name: end of a reduction in local memory
kernel_name: reduce_local
arg_out: 0 buffer int[2] 36 100

[test]
name: reduction with a condition on each step
kernel_name: reduce_conditional
arg_out: 0 buffer int[2] 36 100

[test]
name: end of a reduction in global memory
kernel_name: reduce_global
arg_out: 0 buffer int[2] 36 100
arg_in: 1 buffer int[32] repeat 0

[test]
name: reduction in a function that is not inlined
kernel_name: reduce_in_callee
arg_out: 0 buffer int[2] 36 100

[test]
name: a load precedes an independent store
kernel_name: load_then_clear
arg_out: 0 buffer int[16] repeat 2 1 4 3 6 5 8 7

[test]
name: conflicting increments are retried
kernel_name: increment_with_tags
arg_out: 0 buffer uint[16] repeat 120 0 0 0
arg_in: 1 int 30
!*/

#define REDUCE_LAST_EIGHT(sums, id) \
    if (id < 4) { sums[id] += sums[id + 4]; sums[id] += sums[id + 2]; sums[id] += sums[id + 1]; }

kernel void reduce_local(global int *out)
{
    volatile local int sums[8];
    uint id = get_local_id(0);
    sums[id] = get_global_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    REDUCE_LAST_EIGHT(sums, id)
    if (id == 0) out[get_group_id(0)] = sums[0];
}

kernel void reduce_conditional(global int *out)
{
    volatile local int sums[8];
    uint id = get_local_id(0);
    sums[id] = get_global_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 4; distance > 0; distance /= 2)
        if (id < distance) sums[id] += sums[id + distance];
    if (id == 0) out[get_group_id(0)] = sums[0];
}

kernel void reduce_global(global int *out, global int *scratch)
{
    volatile global int *sums = scratch + 16 * get_group_id(0);
    uint id = get_local_id(0);
    sums[id] = get_global_id(0) + 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    REDUCE_LAST_EIGHT(sums, id)
    if (id == 0) out[get_group_id(0)] = sums[0];
}

__attribute__((noinline)) void reduce_sums(volatile local int *sums, uint id) { REDUCE_LAST_EIGHT(sums, id) }

kernel void reduce_in_callee(global int *out)
{
    volatile local int sums[8];
    uint id = get_local_id(0);
    sums[id] = get_global_id(0) + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    reduce_sums(sums, id);
    if (id == 0) out[get_group_id(0)] = sums[0];
}

kernel void load_then_clear(global int *out)
{
    volatile local int values[8];
    uint id = get_local_id(0);
    values[id] = id + 1;
    int neighbor = values[id ^ 1];
    values[id] = 0;
    out[get_global_id(0)] = neighbor + values[id ^ 2];
}

kernel void increment_with_tags(global uint *out, int increment_count)
{
    volatile local uint counters[8];
    uint id = get_local_id(0), first = id & 4, written;
    counters[id] = 0;
    for (int i = 0; i < increment_count; i++)
        do counters[first] = written = id << 16 | ((counters[first] & 0xffff) + 1);
        while (counters[first] != written);
    out[get_global_id(0)] = counters[id] & 0xffff;
}
