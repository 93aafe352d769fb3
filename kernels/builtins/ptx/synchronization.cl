//! PTX's special registers, barriers, atomics and warp operations.

#define PTX_AXIS_REGISTERS(name, function) \
    uint __ptx_special_##name##_x(void) { return function(0); } \
    uint __ptx_special_##name##_y(void) { return function(1); } \
    uint __ptx_special_##name##_z(void) { return function(2); }
PTX_AXIS_REGISTERS(tid, get_local_id)
PTX_AXIS_REGISTERS(ntid, get_local_size)
PTX_AXIS_REGISTERS(ctaid, get_group_id)
PTX_AXIS_REGISTERS(nctaid, get_num_groups)

#define ALL_MEMORY (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

void __ptx_fence(ORDER_AND_SCOPE) { atomic_work_item_fence(ALL_MEMORY, order, scope); }

// Without a thread count every work-item takes part, so the barrier's number has no effect.
#define PTX_BARRIERS(name) \
    void __ptx_##name(uint number) { barrier(ALL_MEMORY); } \
    uint __ptx_##name##_red_popc_u32(uint number, bool test) { \
        barrier(ALL_MEMORY); \
        return work_group_reduce_add((uint)test); \
    } \
    bool __ptx_##name##_red_or_pred(uint number, bool test) { \
        return __ptx_##name##_red_popc_u32(number, test); \
    } \
    bool __ptx_##name##_red_and_pred(uint number, bool test) { \
        return !__ptx_##name##_red_popc_u32(number, !test); \
    }
PTX_BARRIERS(bar)
PTX_BARRIERS(barrier)

#define PTX_ATOMIC(name, function, TYPE, T, AVAILABILITY) \
    AVAILABILITY T PTX(atom_##name, TYPE)(T *p, T value, ORDER_AND_SCOPE) { \
        return __atomic_##function(p, value, order, scope); \
    }
#define PTX_FETCH_ATOMIC(name, OP, ...) PTX_ATOMIC(name, name, __VA_ARGS__)
#define PTX_ATOMICS(TYPE, T, AVAILABILITY) \
    FOR_FETCH_OPERATIONS(PTX_FETCH_ATOMIC, , TYPE, T, AVAILABILITY) \
    PTX_ATOMIC(exch, xchg, TYPE, T, AVAILABILITY) \
    AVAILABILITY T PTX(atom_cas, TYPE)(T *p, T expected, T desired, ORDER_AND_SCOPE) { \
        return __atomic_cmpxchg(p, expected, desired, order, scope); \
    }
PTX_ATOMICS(u32, uint, )
PTX_ATOMICS(s32, int, )
PTX_ATOMICS(u64, ulong, INT64_ATOMICS)
PTX_ATOMICS(s64, long, INT64_ATOMICS)

uint __ptx_atom_inc_u32(uint *p, uint limit, ORDER_AND_SCOPE) {
    RETURN_AFTER_CAS_LOOP(uint, uint, old >= limit ? 0 : old + 1)
}
uint __ptx_atom_dec_u32(uint *p, uint limit, ORDER_AND_SCOPE) {
    RETURN_AFTER_CAS_LOOP(uint, uint, old == 0 || old > limit ? limit : old - 1)
}
float __ptx_atom_add_f32(float *p, float value, ORDER_AND_SCOPE) {
    RETURN_AFTER_CAS_LOOP(float, uint, old + value)
}
INT64_ATOMICS double __ptx_atom_add_f64(double *p, double value, ORDER_AND_SCOPE) {
    RETURN_AFTER_CAS_LOOP(double, ulong, old + value)
}

// A warp is 32 consecutive lanes of a sub-group. The operations span its active lanes, among which
// a correct program's member mask always lies.
#define WARPS REQUIRES(warps)

WARPS uint __ptx_special_laneid(void) { return get_sub_group_local_id() & 31; }
WARPS uint __ptx_special_warpid(void) {
    return (get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id()) / 32;
}
WARPS uint __ptx_special_lanemask_eq(void) { return 1u << __ptx_special_laneid(); }
WARPS uint __ptx_special_lanemask_lt(void) { return __ptx_special_lanemask_eq() - 1; }
WARPS uint __ptx_special_lanemask_le(void) { return 2 * __ptx_special_lanemask_eq() - 1; }
WARPS uint __ptx_special_lanemask_ge(void) { return ~__ptx_special_lanemask_lt(); }
WARPS uint __ptx_special_lanemask_gt(void) { return ~__ptx_special_lanemask_le(); }

WARPS void __ptx_bar_warp(uint members) { sub_group_barrier(ALL_MEMORY); }

WARPS uint __ptx_vote_ballot_u32(bool test, uint members) {
    uint word = get_max_sub_group_size() == 32 ? 0 : get_sub_group_local_id() / 32;
    return __extract_component(__ballot(test), word) & members;
}
WARPS bool __ptx_vote_any_pred(bool test, uint members) { return __ptx_vote_ballot_u32(test, members); }
WARPS bool __ptx_vote_all_pred(bool test, uint members) { return !__ptx_vote_any_pred(!test, members); }
/// `vote.uni`: the front end drops `.uni`, which is only a hint on other instructions.
WARPS bool __ptx_vote_pred(bool test, uint members) {
    return __ptx_vote_all_pred(test, members) | __ptx_vote_all_pred(!test, members);
}
WARPS uint __ptx_vote_ballot_u32(bool test) { return __ptx_vote_ballot_u32(test, ~0u); }
WARPS bool __ptx_vote_any_pred(bool test) { return __ptx_vote_any_pred(test, ~0u); }
WARPS bool __ptx_vote_all_pred(bool test) { return __ptx_vote_all_pred(test, ~0u); }
WARPS bool __ptx_vote_pred(bool test) { return __ptx_vote_pred(test, ~0u); }
WARPS uint __ptx_activemask_u32(void) { return __ptx_vote_ballot_u32(true); }

// `control` has the last lane of a segment in bits 0 to 4, and the segment mask in bits 8 to 12.
// A lane whose source is out of range keeps its own value.
#define PTX_SHUFFLE(mode, source_lane, is_in_range) \
    static int __find_shuffle_source_##mode(uint operand, uint control) { \
        int lane = __ptx_special_laneid(), b = operand & 31, segment = control >> 8 & 31; \
        int source = source_lane, bound = lane & segment | control & 31 & ~segment; \
        return is_in_range ? source : -1; \
    } \
    WARPS uint __ptx_shfl_##mode##_u32(uint a, uint operand, uint control) { \
        int source = __find_shuffle_source_##mode(operand, control); \
        uint own = get_sub_group_local_id(); \
        return sub_group_shuffle(a, source < 0 ? own : own & ~31 | source); \
    } \
    WARPS bool __ptx_shfl_##mode##_u32_predicate(uint a, uint operand, uint control) { \
        return __find_shuffle_source_##mode(operand, control) >= 0; \
    } \
    WARPS uint __ptx_shfl_##mode##_u32(uint a, uint operand, uint control, uint members) { \
        return __ptx_shfl_##mode##_u32(a, operand, control); \
    } \
    WARPS bool __ptx_shfl_##mode##_u32_predicate(uint a, uint operand, uint control, uint members) { \
        return __ptx_shfl_##mode##_u32_predicate(a, operand, control); \
    }
PTX_SHUFFLE(up, lane - b, source >= bound)
PTX_SHUFFLE(down, lane + b, source <= bound)
PTX_SHUFFLE(bfly, lane ^ b, source <= bound)
PTX_SHUFFLE(idx, lane & segment | b & ~segment, source <= bound)
