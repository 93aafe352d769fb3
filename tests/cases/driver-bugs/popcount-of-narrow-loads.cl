// Checks that counting the bits of a narrow load does not count its sign extension.
/*!
[config]
name: popcount of narrow loads
clc_version_min: 12

[test]
kernel_name: test
global_size: 4 0 0
arg_in: 0 buffer ushort[4] 0xffff 0x8000 0x7fff 0xa5a5
arg_in: 1 buffer uchar[4] 0xff 0x80 0x7f 0xa5
arg_out: 2 buffer ulong[8] 0x10 0x8 0x1 0x1 0xf 0x7 0x8 0x4
!*/
kernel void test(global ushort *shorts, global uchar *bytes, global ulong *out) {
  size_t i = get_global_id(0);
  out[2 * i] = (ushort)popcount((uint)shorts[i]);
  out[2 * i + 1] = (uchar)popcount((uint)bytes[i]);
}
