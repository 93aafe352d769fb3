//! Work-group barriers and memory fences.

SINCE(200) INTRINSIC(Barrier) void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope);

void barrier(cl_mem_fence_flags flags) { work_group_barrier(flags, memory_scope_work_group); }
SINCE(200) void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }

SINCE(200) INTRINSIC(Fence)
void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope);

/// Programs for OpenCL 1.x have no other way to publish data to another work-group, so a fence on
/// global memory reaches the whole device.
static void __legacy_fence(cl_mem_fence_flags flags, memory_order order) {
    bool is_global = flags & CLK_GLOBAL_MEM_FENCE;
    atomic_work_item_fence(flags, order, is_global ? memory_scope_device : memory_scope_work_group);
}

void mem_fence(cl_mem_fence_flags flags) { __legacy_fence(flags, memory_order_acq_rel); }
void read_mem_fence(cl_mem_fence_flags flags) { __legacy_fence(flags, memory_order_acquire); }
void write_mem_fence(cl_mem_fence_flags flags) { __legacy_fence(flags, memory_order_release); }

SINCE(200) cl_mem_fence_flags get_fence(const void *pointer) {
    return to_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
