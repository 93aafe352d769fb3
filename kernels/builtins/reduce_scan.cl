//! Reductions and scans over sub-groups and work-groups.

#define NON_UNIFORM_ARITHMETIC REQUIRES(cl_khr_subgroup_non_uniform_arithmetic)

// Vulkan's operations span the active work-items, so they serve as the non-uniform forms too.
#define SUB_GROUP_INTRINSICS(T, prefix, name, OP, AVAILABILITY) \
    AVAILABILITY INTRINSIC(Subgroup(Reduce(OP))) T prefix##reduce_##name(T x); \
    AVAILABILITY INTRINSIC(Subgroup(InclusiveScan(OP))) T prefix##scan_inclusive_##name(T x); \
    AVAILABILITY INTRINSIC(Subgroup(ExclusiveScan(OP))) T prefix##scan_exclusive_##name(T x);

#define NON_UNIFORM_COLLECTIVES(T, name, OP) \
    SUB_GROUP_INTRINSICS(T, sub_group_non_uniform_, name, OP, NON_UNIFORM_ARITHMETIC)
#define SUB_GROUP_COLLECTIVES(T, name, OP) \
    SUB_GROUP_INTRINSICS(T, sub_group_, name, OP, SUB_GROUPS) NON_UNIFORM_COLLECTIVES(T, name, OP)

FOR_SCALARS(SUB_GROUP_COLLECTIVES, add, Add)
FOR_SIGNED(SUB_GROUP_COLLECTIVES, min, SMin)
FOR_SIGNED(SUB_GROUP_COLLECTIVES, max, SMax)
FOR_UNSIGNED(SUB_GROUP_COLLECTIVES, min, UMin)
FOR_UNSIGNED(SUB_GROUP_COLLECTIVES, max, UMax)
FOR_FLOATS(SUB_GROUP_COLLECTIVES, min, FMin)
FOR_FLOATS(SUB_GROUP_COLLECTIVES, max, FMax)
FOR_SCALARS(NON_UNIFORM_COLLECTIVES, mul, Mul)
FOR_INTEGERS(NON_UNIFORM_COLLECTIVES, and, And)
FOR_INTEGERS(NON_UNIFORM_COLLECTIVES, or, Or)
FOR_INTEGERS(NON_UNIFORM_COLLECTIVES, xor, Xor)

// The combining operators and their identity elements.
#define COMBINE_ADD(a, b) (a + b)
#define COMBINE_MUL(a, b) (a * b)
#define COMBINE_AND(a, b) (a & b)
#define COMBINE_OR(a, b) (a | b)
#define COMBINE_XOR(a, b) (a ^ b)
#define ALL_ZEROS(T) (T)0
#define ALL_ONES(T) (T)-1
#define ONE(T) (T)1
#define PLUS_INFINITY(T) (T)INFINITY
#define MINUS_INFINITY(T) (T)-INFINITY

#define CLUSTERED REQUIRES(cl_khr_subgroup_clustered_reduce)

// Each work-item reads its whole cluster, since an inactive one could not pass a partial result on.
#define CLUSTERED_REDUCTION(T, name, COMBINE) \
    CLUSTERED T sub_group_clustered_reduce_##name(T x, uint cluster) { \
        uint4 active = __ballot(true); \
        uint first = get_sub_group_local_id() & -cluster; \
        uint start = sub_group_ballot_find_lsb(active & ~__get_lanes_below_mask(first)); \
        T total = sub_group_shuffle(x, start); \
        for (uint i = 1; i < cluster; i++) { \
            T other = sub_group_shuffle(x, first + i); \
            bool counts = first + i > start && sub_group_ballot_bit_extract(active, first + i); \
            total = counts ? COMBINE(total, other) : total; \
        } \
        return total; \
    }
FOR_SCALARS(CLUSTERED_REDUCTION, add, COMBINE_ADD)
FOR_SCALARS(CLUSTERED_REDUCTION, mul, COMBINE_MUL)
FOR_SCALARS(CLUSTERED_REDUCTION, min, min)
FOR_SCALARS(CLUSTERED_REDUCTION, max, max)
FOR_INTEGERS(CLUSTERED_REDUCTION, and, COMBINE_AND)
FOR_INTEGERS(CLUSTERED_REDUCTION, or, COMBINE_OR)
FOR_INTEGERS(CLUSTERED_REDUCTION, xor, COMBINE_XOR)

// A work-group scans a batch of work-items at a time, which bounds the local memory taken from the
// kernel. A batch is a square: each work-item joins what precedes it in its row, and then the
// totals of the rows above. Sub-groups cannot help, as their lanes may be in any order.
enum { SCAN_ROW = 16, SCAN_BATCH = SCAN_ROW * SCAN_ROW };

/// Local memory for a batch and its row totals, shared by all reductions and scans of a kernel.
static local void *__get_scan_memory(void) {
    local ulong memory[SCAN_BATCH + SCAN_ROW];
    return memory;
}

#define WORK_GROUP_COLLECTIVES(T, name, COMBINE, IDENTITY) \
    static T __fold_##name(const local T *values, uint count) { \
        T total = IDENTITY(T); \
        for (uint i = 0; i < count; i++) total = COMBINE(total, values[i]); \
        return total; \
    } \
    WORK_GROUP_COLLECTIVE T work_group_scan_exclusive_##name(T x) { \
        local T *values = __get_scan_memory(), *rows = values + SCAN_BATCH; \
        T before = IDENTITY(T); \
        for (uint first = 0; first < __get_work_group_size(); first += SCAN_BATCH) { \
            uint slot = __get_local_linear_id() - first; \
            uint row = slot / SCAN_ROW, column = slot % SCAN_ROW; \
            if (slot < SCAN_BATCH) values[slot] = x; \
            barrier(CLK_LOCAL_MEM_FENCE); \
            if (slot < SCAN_BATCH) { \
                T in_row = __fold_##name(values + row * SCAN_ROW, column); \
                if (column == SCAN_ROW - 1) rows[row] = COMBINE(in_row, x); \
                before = COMBINE(before, in_row); \
            } \
            barrier(CLK_LOCAL_MEM_FENCE); \
            uint rows_above = __get_local_linear_id() < first ? 0 : min(row, (uint)SCAN_ROW); \
            before = COMBINE(before, __fold_##name(rows, rows_above)); \
        } \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return before; \
    } \
    WORK_GROUP_COLLECTIVE T work_group_scan_inclusive_##name(T x) { \
        return COMBINE(work_group_scan_exclusive_##name(x), x); \
    } \
    WORK_GROUP_COLLECTIVE T work_group_reduce_##name(T x) { \
        if (!__can_reduce_by_sub_group()) \
            return __broadcast_from(work_group_scan_inclusive_##name(x), __get_work_group_size() - 1); \
        local T *totals = __get_scan_memory(); \
        x = sub_group_non_uniform_reduce_##name(x); \
        if (__elect()) totals[get_sub_group_id()] = x; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        x = __fold_##name(totals, get_num_sub_groups()); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return x; \
    }

/// Whether there are sub-groups, and a batch can hold a value from each.
static bool __can_reduce_by_sub_group(void) {
    return __device_has_subgroups() && __get_work_group_size() <= SCAN_BATCH * get_max_sub_group_size();
}

// Products and the bitwise and logical forms go default_value core OpenCL C. SYCL programs use them.
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, add, COMBINE_ADD, ALL_ZEROS)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, min, min, MAX)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, max, max, MIN)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, mul, COMBINE_MUL, ONE)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, and, COMBINE_AND, ALL_ONES)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, or, COMBINE_OR, ALL_ZEROS)
FOR_GROUP_INTEGERS(WORK_GROUP_COLLECTIVES, xor, COMBINE_XOR, ALL_ZEROS)
FOR_FLOATS(WORK_GROUP_COLLECTIVES, add, COMBINE_ADD, ALL_ZEROS)
FOR_FLOATS(WORK_GROUP_COLLECTIVES, min, min, PLUS_INFINITY)
FOR_FLOATS(WORK_GROUP_COLLECTIVES, max, max, MINUS_INFINITY)
FOR_FLOATS(WORK_GROUP_COLLECTIVES, mul, COMBINE_MUL, ONE)

// The logical forms work on the lowest bit.
#define LOGICAL_COLLECTIVE(name, prefix, AVAILABILITY) \
    AVAILABILITY int prefix##logical_##name(int test) { return prefix##name(test != 0) & 1; }
#define LOGICAL_COLLECTIVES(prefix, AVAILABILITY) \
    LOGICAL_COLLECTIVE(and, prefix, AVAILABILITY) LOGICAL_COLLECTIVE(or, prefix, AVAILABILITY) LOGICAL_COLLECTIVE(xor, prefix, AVAILABILITY)
#define LOGICAL_FORMS(prefix, AVAILABILITY) \
    LOGICAL_COLLECTIVES(prefix##reduce_, AVAILABILITY) \
    LOGICAL_COLLECTIVES(prefix##scan_inclusive_, AVAILABILITY) \
    LOGICAL_COLLECTIVES(prefix##scan_exclusive_, AVAILABILITY)
LOGICAL_FORMS(sub_group_non_uniform_, NON_UNIFORM_ARITHMETIC)
LOGICAL_FORMS(work_group_, WORK_GROUP_COLLECTIVE)

#define LOGICAL_CLUSTERED_REDUCTION(name) \
    CLUSTERED int sub_group_clustered_reduce_logical_##name(int test, uint cluster) { \
        return sub_group_clustered_reduce_##name(test != 0, cluster); \
    }
LOGICAL_CLUSTERED_REDUCTION(and)
LOGICAL_CLUSTERED_REDUCTION(or)
LOGICAL_CLUSTERED_REDUCTION(xor)
