// The softmax of each row, by one work-group: two reductions and a pass to scale.
#define GROUP 128

float combine(__local float *scratch, float value, int take_max)
{
    int lid = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[lid] = value;
    for (int s = GROUP / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            scratch[lid] = take_max ? fmax(scratch[lid], scratch[lid + s]) : scratch[lid] + scratch[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

__kernel void softmax(__global float *out, __global const float *in, int columns)
{
    __local float scratch[GROUP];
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float top = -INFINITY, sum = 0.0f;
    for (int c = get_local_id(0); c < columns; c += GROUP)
        top = fmax(top, in[c]);
    top = combine(scratch, top, 1);
    for (int c = get_local_id(0); c < columns; c += GROUP)
        sum += exp(in[c] - top);
    sum = combine(scratch, sum, 0);
    for (int c = get_local_id(0); c < columns; c += GROUP)
        out[c] = exp(in[c] - top) / sum;
}
