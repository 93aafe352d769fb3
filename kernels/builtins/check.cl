//! What checked mode calls when a pointer's object is unknown or an access fails.
//!
//! `compiler/src/sanitize/` links these by symbol after inlining, so they call only intrinsics.

static INTRINSIC(DispatchParameter(ViolationBuffer)) global ulong *__get_violation_buffer(void);
static INTRINSIC(DispatchParameter(LiveAllocations)) const global ulong *__get_live_allocations(void);

#define STORES_CHANNEL(range, address, bytes) \
    ((range)[1] >= bytes && address - (range)[0] <= (range)[1] - bytes)

/// The table is a count, and then the start and size of each allocation in order.
bool __check_in_allocation(ulong address, ulong bytes) {
    const global ulong *ranges = __get_live_allocations() + 1;
    uint count = ranges[-1];
    while (count > 1) {
        uint lower = count / 2;
        if (ranges[2 * lower] <= address) ranges += 2 * lower;
        count -= lower;
    }
    return STORES_CHANNEL(ranges, address, bytes);
}

/// A frame is its caller's frame, a count, and then the start and size of each variable.
bool __check_in_variable(ulong address, ulong bytes, const private ulong *frame) {
    bool found = false;
    for (; frame; frame = (const private ulong *)frame[0])
        for (uint i = 1; i <= frame[1]; i++) found |= STORES_CHANNEL(frame + 2 * i, address, bytes);
    return found;
}

/// Fills a record of `vulcl_compiler::MemoryViolation`, unless another work-item came first.
void __check_report(uint record, ulong position, ulong access, uint object, ulong offset, ulong size) {
    global ulong *words = __get_violation_buffer() + 8 * record;
    if (__atomic_xchg((global uint *)words, 1u, memory_order_relaxed, memory_scope_device)) return;
    ((global uint *)words)[1] = object;
    words[1] = position;
    words[2] = access;
    words[3] = offset;
    words[4] = size;
    words[5] = __base_global_id_x() + __global_id_x();
    words[6] = __base_global_id_y() + __global_id_y();
    words[7] = __base_global_id_z() + __global_id_z();
}
