// Checks that four 16-bit halves of loaded words join into a 64-bit value.
/*!
[config]
name: long from four shorts
clc_version_min: 12

[test]
kernel_name: test
global_size: 2 0 0
arg_in: 0 buffer uint[8] 0x11110000 0x33332223 0x55554446 0x77776669 0x9999888c 0xbbbbaaaf 0xddddccd2 0xffffeef5
arg_out: 1 buffer ulong[8] 0x3333222311110000 0x7777666955554446 0x4446333322231111 0x0 0xbbbbaaaf9999888c 0xffffeef5ddddccd2 0xccd2bbbbaaaf9999 0x9999
!*/
kernel void test(const global uint4 *in, global ulong *out) {
  size_t i = get_global_id(0);
  ushort8 halves = as_ushort8(in[i]);
  out[4 * i] = as_ulong2(halves).x;
  out[4 * i + 1] = as_ulong2(halves).y;
  out[4 * i + 2] = as_ulong(halves.s1234);
  out[4 * i + 3] = halves[(in[0].x + i) & 7];
}
