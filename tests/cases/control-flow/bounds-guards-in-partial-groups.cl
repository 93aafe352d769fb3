// Checks a kernel whose threads may each run several work-items, where those part at an edge: no
// item runs twice, none is left out, and none past the launch runs.
/*!
[config]
name: bounds-guards-in-partial-groups

[test]
name: 301 by 3, of rows of 303
kernel_name: k
dimensions: 2
global_size: 301 3 0
arg_in: 0 buffer int[909] repeat 1
arg_out: 0 buffer int[909] repeat 7
arg_in: 1 buffer int[909] repeat 6
arg_in: 2 int 301

[test]
name: the launch ends inside a row
kernel_name: count
dimensions: 1
global_size: 5 0 0
arg_in: 0 buffer int[1024] repeat 0
arg_out: 1 buffer int[8] 1 1 1 1 1 0 0 0
arg_in: 1 buffer int[8] repeat 0
!*/

kernel void k(global int *sums, global const int *terms, int width)
{
    int x = get_global_id(0), at = get_global_id(1) * (width + 2) + x;
    if (x == width - 1) {
        sums[at] += terms[at];
        sums[at + 1] += terms[at];
        sums[at + 2] += terms[at];
    } else {
        sums[at] += terms[at + 1];
    }
}

kernel void count(global const int *zeros, global int *counts)
{
    size_t i = get_global_id(0);
    counts[i] += zeros[i] + 1;
}
