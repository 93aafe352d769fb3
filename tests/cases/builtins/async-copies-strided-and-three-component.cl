// Checks async copies that are longer than the work-group, strided, and of three-component vectors.
/*!
[config]
name: async copies
global_size: 2 0 0
local_size: 2 0 0

[test]
name: gather and scatter
kernel_name: strided
arg_in: 0 buffer uchar[15] 1 0 0 2 0 0 3 0 0 4 0 0 5 0 0
arg_in: 1 buffer uchar[10] repeat 9
arg_out: 1 buffer uchar[10] 1 9 2 9 3 9 4 9 5 9

[test]
name: three components move as four
kernel_name: three_lanes
arg_in: 0 buffer short[12] 1 2 3 4 5 6 7 8 9 10 11 12
arg_out: 1 buffer short[12] 1 2 3 4 5 6 7 8 9 10 11 12
!*/
kernel void strided(const global uchar *in, global uchar *out) {
  local uchar staged[5];
  prefetch(in, 15);
  event_t event = async_work_group_strided_copy(staged, in, 5, 3, 0);
  wait_group_events(1, &event);
  event = async_work_group_strided_copy(out, staged, 5, 2, 0);
  wait_group_events(1, &event);
}

kernel void three_lanes(const global short3 *in, global short3 *out) {
  local short3 staged[3];
  event_t event = async_work_group_copy(staged, in, 3, 0);
  wait_group_events(1, &event);
  event = async_work_group_copy(out, staged, 3, 0);
  wait_group_events(1, &event);
}
