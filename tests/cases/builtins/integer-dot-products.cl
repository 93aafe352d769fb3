// Checks the signedness and saturation of the 8-bit dot products, and the 24-bit and paired forms.
/*!
[config]
name: integer dot products
require_device_extensions: cl_khr_integer_dot_product

[test]
name: signs
kernel_name: products
arg_in: 1 uint 0xff800102
arg_in: 2 uint 0x02ff7f03
arg_out: 0 buffer int[8] 33283 259 515 -32509 2147483647 -2147483648 -11 -510
!*/
kernel void products(global int *out, uint a, uint b) {
  out[0] = dot_4x8packed_uu_uint(a, b);
  out[1] = dot_4x8packed_ss_int(a, b);
  out[2] = dot(as_uchar4(a), as_char4(b));
  out[3] = dot(as_char4(a), as_uchar4(b));
  out[4] = dot_acc_sat_4x8packed_us_int(a, b, INT_MAX - 5);
  out[5] = dot_acc_sat(as_char4(a), as_uchar4(b), INT_MIN + 5);
  out[6] = mad24((int)(a & 3), -7, (int)(b & 3));
  out[7] = upsample((char)-2, (uchar)a);
}
