//! Ballots: sets of a sub-group's work-items, as 128 bits.

#define BALLOT REQUIRES(cl_khr_subgroup_ballot)

static INTRINSIC(Subgroup(Ballot)) uint4 __ballot(bool test);

static uint4 __get_lanes_below_mask(uint end) {
    int4 in_word = clamp((int)end - (int4)(0, 32, 64, 96), 0, 32);
    return bitfield_extract_unsigned((uint4)UINT_MAX, 0u, as_uint4(in_word));
}

static uint4 __get_all_lanes_mask(void) { return __get_lanes_below_mask(get_max_sub_group_size()); }

static uint __count_lanes(uint4 set) {
    uint4 counts = popcount(set);
    return counts.x + counts.y + counts.z + counts.w;
}

BALLOT uint4 sub_group_ballot(int test) { return __ballot(test); }

BALLOT uint4 get_sub_group_lt_mask(void) { return __get_lanes_below_mask(get_sub_group_local_id()); }
BALLOT uint4 get_sub_group_le_mask(void) { return __get_lanes_below_mask(get_sub_group_local_id() + 1); }
BALLOT uint4 get_sub_group_ge_mask(void) { return __get_all_lanes_mask() & ~get_sub_group_lt_mask(); }
BALLOT uint4 get_sub_group_gt_mask(void) { return __get_all_lanes_mask() & ~get_sub_group_le_mask(); }
BALLOT uint4 get_sub_group_eq_mask(void) {
    return get_sub_group_le_mask() ^ get_sub_group_lt_mask();
}

BALLOT int sub_group_ballot_bit_extract(uint4 set, uint lane) {
    return __extract_component(set, lane / 32) >> lane % 32 & 1;
}

BALLOT int sub_group_inverse_ballot(uint4 set) {
    return sub_group_ballot_bit_extract(set, get_sub_group_local_id());
}

BALLOT uint sub_group_ballot_bit_count(uint4 set) { return __count_lanes(set & __get_all_lanes_mask()); }

BALLOT uint sub_group_ballot_inclusive_scan(uint4 set) {
    return __count_lanes(set & get_sub_group_le_mask());
}

BALLOT uint sub_group_ballot_exclusive_scan(uint4 set) {
    return __count_lanes(set & get_sub_group_lt_mask());
}

BALLOT uint sub_group_ballot_find_lsb(uint4 set) {
    ulong2 halves = as_ulong2(set & __get_all_lanes_mask());
    return halves.lo ? ctz(halves.lo) : 64 + ctz(halves.hi);
}

BALLOT uint sub_group_ballot_find_msb(uint4 set) {
    ulong2 halves = as_ulong2(set & __get_all_lanes_mask());
    return halves.hi ? 127 - clz(halves.hi) : 63 - clz(halves.lo);
}
