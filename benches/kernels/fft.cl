// One radix-2 pass of Stockham's FFT over rows of complex numbers.
float2 multiply(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__kernel void fft_pass(__global float2 *out, __global const float2 *in, int span)
{
    int i = get_global_id(0), half_length = get_global_size(0);
    int row = get_global_id(1) * 2 * half_length;
    int k = i & (span - 1);
    float angle = -M_PI_F * k / span;
    float2 a = in[row + i];
    float2 b = multiply(in[row + i + half_length], (float2)(cos(angle), sin(angle)));
    int j = row + 2 * i - k;
    out[j] = a + b;
    out[j + span] = a - b;
}
