// One pass of a merge sort: each element finds its rank in the neighbouring run.
__kernel void merge_pass(__global uint *out, __global const uint *in, int run)
{
    int i = get_global_id(0);
    uint key = in[i];
    int is_right = (i / run) & 1;
    int pair = i / (2 * run) * (2 * run);
    __global const uint *other = in + pair + (is_right ? 0 : run);
    int low = 0, high = run;
    while (low < high) {
        int middle = (low + high) / 2;
        if (other[middle] < key || (is_right && other[middle] == key))
            low = middle + 1;
        else
            high = middle;
    }
    out[pair + i % run + low] = key;
}
