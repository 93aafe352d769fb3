// Checks that a rectangle moves between arrays of different pitches.
/*!
[config]
name: async copies of rectangles
require_device_extensions: cl_khr_extended_async_copies

[test]
name: two by two
kernel_name: rectangle
global_size: 3 0 0
local_size: 3 0 0
arg_in: 0 buffer int[12] 0 1 2 3 10 11 12 13 20 21 22 23
arg_in: 1 buffer int[6] repeat -1
arg_out: 1 buffer int[6] -1 11 12 -1 21 22
!*/
kernel void rectangle(const global int *in, global int *out) {
  local int tile[4];
  event_t event = async_work_group_copy_2D2D(tile, 0, in, 5, sizeof(int), 2, 2, 4, 2, 0);
  wait_group_events(1, &event);
  event = async_work_group_copy_2D2D(out, 1, tile, 0, sizeof(int), 2, 2, 2, 3, 0);
  wait_group_events(1, &event);
}
