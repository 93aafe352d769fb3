// Checks that the low bit of a 64-bit value scales by a constant that is no power of two.
/*!
[config]
name: low bit of a long as index
clc_version_min: 12

[test]
kernel_name: test
global_size: 8 0 0
arg_in: 0 buffer ulong[8] 0x0 0x1 0x2 0x3 0x100000000 0xffffffffffffffff 0xfedcba9876543210 0x123456789abcdef
arg_out: 1 buffer ulong[8] 0x1 0x100000001b4 0x20000000367 0x3000000051a 0x1b300000001 0xfffffefffffffe4e 0x6543211111111131 0x9abcddeeeeeeed1e
arg_out: 2 buffer uint[8] 0xf 0x0 0xf 0x0 0xf 0x0 0xf 0x0
!*/
kernel void test(const global ulong *in, global ulong *hashes, global uint *out) {
  size_t i = get_global_id(0);
  ulong hash = in[i] * 0x100000001b3ul + 1;
  hashes[i] = hash;
  out[i] = ((uint)hash & 1) * 15;
}
