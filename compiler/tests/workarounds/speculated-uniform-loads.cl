// The address of a conditional load depends on whether a work-item is active.
// workaround: SPECULATES_UNIFORM_LOADS
// driver: Lavapipe((26, 2))
// 1 × Subgroup(Ballot)
kernel void k(global int *out, global const int *in) {
    if (in) out[0] = in[0];
}
// -----
// The address of a conditional atomic load is divergent.
// workaround: SPECULATES_UNIFORM_LOADS
// driver: Lavapipe((26, 2))
// options: -cl-std=CL3.0
// 1 × Builtin(SubgroupLocalId)
kernel void k(global int *out, global atomic_int *in) {
    if (in) out[0] = atomic_load_explicit(in, memory_order_relaxed, memory_scope_work_group);
}
