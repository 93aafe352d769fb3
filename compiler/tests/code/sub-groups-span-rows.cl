// A kernel that calls no `intel_sub_group_` function keeps the default size, even if another does.
// 1 × Const(32):I32
__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void k(global int *out) { *out = get_max_sub_group_size(); }

kernel void other(global int *out) { *out = intel_sub_group_shuffle(*out, 1); }
