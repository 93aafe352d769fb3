// Checks a 16-bit comparison of a word's halves with halves that are rebuilt from bytes.
/*!
[config]
name: short comparison of rebuilt halves

[test]
kernel_name: test
global_size: 16 0 0
arg_in: 0 buffer uint[16] repeat 0x00010002 0xabcd1234 0xffff0000 0x12345678
arg_in: 1 buffer uint[16] repeat 0x00010002 0xabcd4321 0x00ff0000 0x34127856
arg_out: 2 buffer uint[16] repeat 0x00000001 0xabcc4321 0x00ffffff 0x34127856
!*/
kernel void test(const global uint *left, const global uint *right, global uint *out) {
  size_t i = get_global_id(0);
  uint word = right[i];
  ushort2 rebuilt = as_ushort2(as_uchar4(left[i]));
  ushort2 halves = (ushort2)((ushort)word, (ushort)(word >> 16));
  out[i] = as_uint(halves + as_ushort2(rebuilt == halves));
}
