// Checks that three halves take three elements, or four in the aligned forms, and leave the rest.
/*!
[config]
name: half vectors, packed and aligned

[test]
name: three components
kernel_name: halves
arg_in: 0 buffer ushort[8] 0 0 0 0x3c00 0x0001 0xc000 0x7bff 0
arg_in: 1 buffer ushort[16] repeat 7
arg_out: 1 buffer ushort[16] 7 7 7 0x0001 0xc000 0x7bff 7 7 7 7 7 7 0x3c01 0x0002 0xc000 7
!*/
kernel void halves(const global half *in, global half *out) {
  vstore_half3(vloada_half3(1, in), 1, out);
  vstorea_half3_rtp(vload_half3(1, in) * 1.0001f, 3, out);
}
