// Checks the C11 atomics across work-groups, in each of their three forms.
/*!
[config]
name: C11 atomics
clc_version_min: 20

[test]
name: contended
kernel_name: contended
global_size: 96 0 0
local_size: 32 0 0
arg_in: 0 buffer int[5] 0 0 0 0 0
arg_out: 0 buffer int[5] 4560 -95 0x55555555 1 1
arg_in: 1 buffer float[1] 0
arg_out: 1 buffer float[1] 48
!*/
kernel void contended(global atomic_int *cells, global atomic_float *sum) {
  int id = get_global_id(0);
  atomic_fetch_add(cells, id);
  atomic_fetch_min_explicit(cells + 1, -id, memory_order_relaxed);
  atomic_fetch_or_explicit(cells + 2, 1 << id % 16 * 2, memory_order_acq_rel, memory_scope_device);
  if (!atomic_flag_test_and_set((global atomic_flag *)(cells + 3))) atomic_fetch_add(cells + 4, 1);
  float seen = atomic_load(sum);
  while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5f)) {}
}
