// Adds up damped waves: sin, cos and pow in a loop.
__kernel void waves(__global float *out, __global const float *in, int harmonics)
{
    size_t i = get_global_id(0);
    float x = in[i], sum = 0.0f;
    for (int k = 1; k <= harmonics; k++)
        sum += pow(0.5f + 0.4f * x, (float)k) * (sin(k * x * 6.0f) + cos(k * x * 2.5f));
    out[i] = sum;
}
