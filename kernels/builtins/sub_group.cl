//! Sub-groups: their shape, barriers, votes, and values passed between their work-items.

#define SUB_GROUPS REQUIRES(__opencl_c_subgroups)

SUB_GROUPS INTRINSIC(Builtin(SubgroupId)) uint get_sub_group_id(void);
SUB_GROUPS INTRINSIC(Builtin(SubgroupLocalId)) uint get_sub_group_local_id(void);
SUB_GROUPS INTRINSIC(Builtin(SubgroupCount)) uint get_num_sub_groups(void);
SUB_GROUPS INTRINSIC(Builtin(SubgroupSize)) uint get_max_sub_group_size(void);

/// Only the last sub-group of a work-group may be short.
SUB_GROUPS uint get_sub_group_size(void) {
    uint full = get_max_sub_group_size();
    return min(full, __get_work_group_size() - get_sub_group_id() * full);
}

SUB_GROUPS uint get_enqueued_num_sub_groups(void) {
    uint items = __enqueued_size_x() * __enqueued_size_y() * __enqueued_size_z();
    return (items + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

SUB_GROUPS INTRINSIC(SubgroupBarrier)
void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope);

SUB_GROUPS void sub_group_barrier(cl_mem_fence_flags flags) {
    sub_group_barrier(flags, memory_scope_sub_group);
}

static INTRINSIC(Subgroup(Elect)) bool __elect(void);
static INTRINSIC(Subgroup(All)) bool __vote_all(bool test);
static INTRINSIC(Subgroup(Any)) bool __vote_any(bool test);

SUB_GROUPS int sub_group_all(int test) { return __vote_all(test); }
SUB_GROUPS int sub_group_any(int test) { return __vote_any(test); }

#define NON_UNIFORM_VOTE REQUIRES(cl_khr_subgroup_non_uniform_vote)
NON_UNIFORM_VOTE int sub_group_elect(void) { return __elect(); }
NON_UNIFORM_VOTE int sub_group_non_uniform_all(int test) { return __vote_all(test); }
NON_UNIFORM_VOTE int sub_group_non_uniform_any(int test) { return __vote_any(test); }

#define SUB_GROUP_SHUFFLES(T) \
    SUB_GROUPS COMPONENTWISE INTRINSIC(Subgroup(Shuffle)) T sub_group_broadcast(T x, uint lane); \
    REQUIRES(cl_khr_subgroup_ballot) COMPONENTWISE INTRINSIC(Subgroup(Shuffle)) \
    T sub_group_non_uniform_broadcast(T x, uint lane); \
    REQUIRES(cl_khr_subgroup_ballot) INTRINSIC(Subgroup(BroadcastFirst)) \
    T sub_group_broadcast_first(T x); \
    NON_UNIFORM_VOTE int sub_group_non_uniform_all_equal(T x) { \
        return __vote_all(x == sub_group_broadcast_first(x)); \
    } \
    REQUIRES(cl_khr_subgroup_shuffle) INTRINSIC(Subgroup(Shuffle)) \
    T sub_group_shuffle(T x, uint lane); \
    REQUIRES(cl_khr_subgroup_shuffle) T sub_group_shuffle_xor(T x, uint mask) { \
        return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); \
    } \
    REQUIRES(cl_khr_subgroup_shuffle_relative) T sub_group_shuffle_up(T x, uint delta) { \
        return sub_group_shuffle(x, __rotate_lane_id(-delta, get_max_sub_group_size())); \
    } \
    REQUIRES(cl_khr_subgroup_shuffle_relative) T sub_group_shuffle_down(T x, uint delta) { \
        return sub_group_shuffle(x, __rotate_lane_id(delta, get_max_sub_group_size())); \
    } \
    REQUIRES(cl_khr_subgroup_rotate) T sub_group_rotate(T x, int delta) { \
        return sub_group_shuffle(x, __rotate_lane_id(delta, get_max_sub_group_size())); \
    } \
    REQUIRES(cl_khr_subgroup_rotate) T sub_group_clustered_rotate(T x, int delta, uint cluster) { \
        return sub_group_shuffle(x, __rotate_lane_id(delta, cluster)); \
    }

/// The lane `delta` after this one, wrapping within a cluster whose size is a power of two.
static uint __rotate_lane_id(uint delta, uint cluster) {
    uint lane = get_sub_group_local_id();
    return bitselect(lane, lane + delta, cluster - 1);
}

FOR_SCALARS(SUB_GROUP_SHUFFLES)
