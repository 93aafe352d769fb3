// Checks that an element that starts alike in all work-items is not shared between them.
/*!
[config]
name: private element counted by some
clc_version_min: 12

[test]
kernel_name: test
global_size: 8 0 0
arg_in: 0 buffer uint[8] 0xfe94f8 0x3b03eb 0x17772df 0xb3e1d2 0x1f050c5 0x12cbfb9 0x692eac 0x1a59da0
arg_out: 1 buffer uint[16] 0x6 0x2fbbef7 0x9 0xb10bc3 0x8 0x2eee5c0 0x8 0x167c3a5 0x8 0xd 0x7 0x12cbfbb 0x6 0x1a4bab9 0x6 0x1a59db5
!*/
kernel void test(const global uint *in, global uint *out) {
  size_t i = get_global_id(0);
  uint x = in[i], a[4] = { 5, x, x + 1, x + 2 }, fuel = 5, sum = 0;
  for (;;) {
    if ((x & 3) == 0 && fuel) {
      fuel--;
    } else {
      a[0]++;
      if (!((x >> (fuel + 2) & 1) && fuel)) break;
      fuel--;
    }
    sum += a[x >> fuel & 3];
  }
  out[2 * i] = a[0];
  out[2 * i + 1] = sum;
}
