// Checks a chain of 256 early exits inside a loop, which is lined up instead of nested.
/*!
[config]
name: exits-nested-too-deep-for-spirv

[test]
name: first, middle, last and none
kernel_name: k
dimensions: 1
global_size: 4 0 0
arg_out: 0 buffer int[4] 3 203 512 514
arg_in: 1 buffer int[4] 0 100 254 999
arg_in: 2 int 2
!*/

#define STEP steps++; if (targets[i] < steps - before) goto found;
#define FOUR(x) x x x x

kernel void k(global int *out, global volatile int *targets, int rounds)
{
    size_t i = get_global_id(0);
    int steps = 0;
    for (int round = 0; round < rounds; round++) {
        int before = steps;
        FOUR(FOUR(FOUR(FOUR(STEP))))
        steps++;
    found:
        steps += round * (targets[i] < 256 ? 1 + (targets[i] > 200) : 0);
    }
    out[i] = steps;
}
