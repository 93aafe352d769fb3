//! Votes and broadcasts across a work-group, through local memory.
//!
//! Each collective ends with a barrier, which leaves its memory free for the next.

#define WORK_GROUP_COLLECTIVE SINCE(200)

/// The types that work-group collectives take.
#define FOR_GROUP_INTEGERS(X, ...) \
    X(int, ##__VA_ARGS__) X(uint, ##__VA_ARGS__) X(long, ##__VA_ARGS__) X(ulong, ##__VA_ARGS__)

#define GROUP_BROADCAST(T) \
    WORK_GROUP_COLLECTIVE T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        return __broadcast_from(value, __linearize_local_id(x, y, z)); \
    } \
    WORK_GROUP_COLLECTIVE T work_group_broadcast(T value, size_t x, size_t y) { \
        return __broadcast_from(value, __linearize_local_id(x, y, 0)); \
    } \
    WORK_GROUP_COLLECTIVE T work_group_broadcast(T value, size_t x) { \
        return __broadcast_from(value, x); \
    }

#define BROADCAST_FROM(T) \
    static T __broadcast_from(T value, uint sender) { \
        local T message; \
        if (__get_local_linear_id() == sender) message = value; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        value = message; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return value; \
    } \
    GROUP_BROADCAST(T)
FOR_GROUP_INTEGERS(BROADCAST_FROM)
FOR_FLOATS(BROADCAST_FROM)

WORK_GROUP_COLLECTIVE int work_group_any(int test) {
    local uint seen;
    if (__get_local_linear_id() == 0) seen = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (test) __atomic_write(&seen, 1u, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint result = seen;
    barrier(CLK_LOCAL_MEM_FENCE);
    return result;
}

WORK_GROUP_COLLECTIVE int work_group_all(int test) { return !work_group_any(!test); }
