// Rotates an image about its centre, with bilinear filtering.
__constant sampler_t bilinear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void rotate_image(__write_only image2d_t out, __read_only image2d_t in, float sine, float cosine)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = 0.5f * convert_float2(get_image_dim(in));
    float2 d = convert_float2(at) + 0.5f - centre;
    float2 from = centre + (float2)(d.x * cosine - d.y * sine, d.x * sine + d.y * cosine);
    write_imagef(out, at, read_imagef(in, bilinear, from));
}
