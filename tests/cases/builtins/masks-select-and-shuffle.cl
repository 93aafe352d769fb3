// Checks that vector tests give masks, that select reads a component's top bit but all of a scalar,
// and that shuffle ignores the high bits of its indices.
/*!
[config]
name: masks, select and shuffle

[test]
name: classes
kernel_name: classes
arg_in: 1 float4 nan -inf 0x1p-140 -1
arg_out: 0 buffer int4[6] -1 0 0 0  0 -1 0 0  0 0 0 -1  0 -1 0 -1  0 -1 -1 0  1 1 0 1

[test]
name: choices
kernel_name: choices
arg_in: 1 uint4 1 0x80000006 0 0xfffffffb
arg_out: 0 buffer int4[4] 10 21 12 23  11 12 10 13  11 22 10 13  20 10 1 0
!*/
kernel void classes(global int4 *out, float4 x) {
  out[0] = isnan(x);
  out[1] = isinf(x);
  out[2] = isnormal(x);
  out[3] = signbit(x) & isordered(x, x);
  out[4] = islessgreater(x, (float4)(-1));
  out[5] = (int4)(isnan(x.x), isinf(x.y), isfinite(x.y), isnotequal(x.x, x.x));
}

kernel void choices(global int4 *out, uint4 mask) {
  int4 a = (int4)(10, 11, 12, 13), b = a + 10;
  out[0] = select(a, b, mask);
  out[1] = shuffle(a, mask);
  out[2] = shuffle2(a, b, mask);
  int3 signs = as_int4(mask).xyz;
  out[3] = (int4)(select(a.x, b.x, mask.x), select(a.x, b.x, mask.z), any(signs), all(signs));
}
