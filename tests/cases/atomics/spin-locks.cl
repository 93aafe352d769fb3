// Checks locks as programs write them. Groups of one work-item may spin plainly, since none shares
// a sub-group. Work-items of one group take turns if a flag keeps the section in the loop.
/*!
[config]
name: spin-locks
dimensions: 1
global_size: 64 0 0
arg_in: 0 buffer int[2] 0 0
arg_out: 0 buffer int[2] 0 64
arg_in: 1 int 3

[test]
name: groups of one
kernel_name: spin
local_size: 1 0 0

[test]
name: section under a flag
kernel_name: flag
local_size: 32 0 0
!*/

void add_one(volatile global int *total, int steps)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    for (int i = 0; i < steps; i++)
        *total += 1;
    *total -= steps - 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

kernel void spin(volatile global int *state, int steps)
{
    while (atomic_xchg(state, 1))
        ;
    add_one(state + 1, steps);
    atomic_xchg(state, 0);
}

kernel void flag(volatile global int *state, int steps)
{
    bool done = false;
    while (!done) {
        if (atomic_cmpxchg(state, 0, 1) == 0) {
            add_one(state + 1, steps);
            atomic_xchg(state, 0);
            done = true;
        }
    }
}
