// Checks private arrays that are kept in scratch memory, in a launch of several dispatches.
/*!
[config]
name: large-private-arrays

[test]
kernel_name: index_arrays
dimensions: 2
global_size: 128 6 0
arg_out: 0 buffer uint[768] repeat 300
arg_in: 1 int 3
!*/

#define LENGTH 24000

kernel void index_arrays(global uint *out, int step)
{
    uint id = get_global_id(1) * get_global_size(0) + get_global_id(0), sum = 0;
    uint words[LENGTH];
    uchar bytes[5000];
    for (int i = 0; i < 8; i++) {
        words[LENGTH - 1 - i * step * 1000] = id + i;
        bytes[4999 - i * step] = 34;
    }
    for (int i = 0; i < 8; i++)
        sum += words[LENGTH - 1 - (7 - i) * step * 1000] - id + bytes[4999 - (7 - i) * step];
    out[id] = sum;
}
