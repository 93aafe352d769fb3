// One step of a bitonic sorting network.
__kernel void bitonic_step(__global uint *out, __global const uint *in, uint run, uint distance)
{
    uint t = get_global_id(0);
    uint left = 2 * distance * (t / distance) + t % distance;
    uint right = left + distance;
    uint a = in[left], b = in[right];
    bool ascending = (left & run) == 0;
    out[left] = ascending ? min(a, b) : max(a, b);
    out[right] = ascending ? max(a, b) : min(a, b);
}
