// A variant whose image is hardware-sampled has no software sampling path.
// large launch
// 0 × Fetch
// 0 × Const(2147483648)
kernel void k(read_only image2d_t image, global float4 *out) {
    const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
    out[get_global_id(0)] = read_imagef(image, linear, (float2)(get_global_id(0), 0.3f));
}
