// Checks that an all-ones mask compares as unsigned with a zero that is known only late.
/*!
[config]
name: mask compared as unsigned
clc_version_min: 12

[test]
kernel_name: test
global_size: 4 0 0
arg_in: 0 buffer uint[4] 0x0 0x1 0x80000000 0xffffffff
arg_out: 1 buffer uint[12] 0xffffffff 0x0 0x0 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff 0xffffffff
!*/
kernel void test(const global uint *in, global uint *out) {
  size_t i = get_global_id(0);
  uint x = in[i], zero = 0;
  for (uint k = 0; k < 4; k++)
    if ((x == 7 ? zero : 2) >= 31)
      for (uint j = 0; j < (x & 3); j++) zero += in[j] + 1;
  uint mask = zero < x ? -1 : 0;
  out[3 * i] = zero <= mask ? -1 : 0;
  out[3 * i + 1] = zero < mask ? -1 : 0;
  out[3 * i + 2] = 5 < mask ? -1 : 0;
}
