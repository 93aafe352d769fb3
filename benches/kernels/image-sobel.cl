// The strength of edges in each channel of an image.
__kernel void sobel(__write_only image2d_t out, __read_only image2d_t in, sampler_t sampler)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 gx = 0.0f, gy = 0.0f;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            float4 p = read_imagef(in, sampler, (int2)(x + dx, y + dy));
            gx += p * (float)(dx * (dy == 0 ? 2 : 1));
            gy += p * (float)(dy * (dx == 0 ? 2 : 1));
        }
    }
    write_imagef(out, (int2)(x, y), sqrt(gx * gx + gy * gy));
}
