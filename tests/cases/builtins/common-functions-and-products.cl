// Checks the common functions with scalar and vector arguments mixed, and the vector products.
/*!
[config]
name: common functions and products

[test]
name: common
kernel_name: common
arg_in: 1 float4 -2 -0.0 0.5 3
arg_out: 0 buffer float4[5] -1 -0.0 1 1  -1 -0.0 0.5 1  0 0 1 1  0.15625 0.5 0.5 1  -0.5 1 1.375 3.25

[test]
name: products
kernel_name: products
arg_in: 1 float4 1 2 3 4
arg_in: 2 float4 -5 6 7 8
arg_out: 0 buffer float4[2] -4 -22 16 0  7 28 60 5
!*/
kernel void common(global float4 *out, float4 x) {
  out[0] = sign(x);
  out[1] = clamp(x, -1.0f, 1.0f);
  out[2] = step(0.5f, x);
  out[3] = smoothstep((float4)(-3, -1, 0, 0), (float4)(1), x);
  out[4] = mix(x, (float4)(4), 0.25f);
}

kernel void products(global float4 *out, float4 a, float4 b) {
  out[0] = cross(a, b);
  out[1] = (float4)(dot(a.xy, b.xy), dot(a.xyz, b.xyz), dot(a, b), rint(fast_length(a.zw)));
}
