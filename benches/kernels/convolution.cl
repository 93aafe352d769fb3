// A square filter of any radius, clamped at the edges.
__kernel void convolution(__global float *out, __global const float *in, __constant float *weights,
                          int width, int height, int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    int w = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = clamp(x + dx, 0, width - 1);
            int sy = clamp(y + dy, 0, height - 1);
            sum += weights[w++] * in[sy * width + sx];
        }
    }
    out[y * width + x] = sum;
}
