// Checks an address that a branch within a loop computes first, and that is used after the loop.
// The loop's two entries make that branch.
/*!
[config]
name: invariant-from-a-branch-in-a-loop

[test]
kernel_name: mix
global_size: 2 0 0
arg_in: 0 buffer uchar[32] repeat 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
arg_out: 0 buffer uchar[32] repeat 49 2 3 4 5 6 7 8 9 10 11 12 13 14 15 27
!*/

typedef struct __attribute__((packed)) { uint word; } Unaligned;

kernel void mix(global uchar *all)
{
    global uchar *mine = all + get_global_id(0) * 16;
    uint fuel = 5;
first:
    switch (1) {
    case 4:
    second:;
    }
    mine[0] += ((global Unaligned *)(mine + 7))->word;
    if (fuel) { fuel--; goto second; }
    mine[15] += ((global Unaligned *)(mine + 10))->word;
    if (fuel) { fuel--; goto first; }
}
