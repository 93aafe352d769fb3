// A finite impulse response filter, with each group's window in local memory.
#define TAPS 33

__kernel void fir(__global float *out, __global const float *in, __constant float *taps, __local float *window)
{
    size_t lid = get_local_id(0), size = get_local_size(0);
    size_t start = get_group_id(0) * size;
    for (size_t i = lid; i < size + TAPS - 1; i += size)
        window[i] = in[start + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int t = 0; t < TAPS; t++)
        sum = mad(taps[t], window[lid + t], sum);
    out[start + lid] = sum;
}
