// Checks a 16-bit minimum whose result is compared with one of its operands.
/*!
[config]
name: short minimum compared
clc_version_min: 12

[test]
kernel_name: test
global_size: 8 0 0
arg_in: 0 buffer uint[8] 0x82e3 0x0 0x1 0x7fff 0xffff 0x8000 0x5 0xff00
arg_out: 1 buffer uint[16] 0xffff82e3 0x2 0x0 0x1 0x0 0x1 0x0 0x1 0xffffffff 0x2 0xffff8000 0x2 0x0 0x1 0xffffff00 0x2
!*/
kernel void test(const global uint *in, global int *out) {
  size_t i = get_global_id(0);
  int least = min((short)in[i], (short)0);
  out[2 * i] = least;
  out[2 * i + 1] = (ushort)least == 0 ? 1 : 2;
}
