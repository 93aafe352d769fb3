// Checks that a load through a null pointer, which no work-item reaches, does not happen: in a
// short arm, in a loop that never starts, in a call, and after the last link of a list. Nor does one
// far outside a local array.
/*!
[config]
name: load-that-no-item-reaches
dimensions: 1
global_size: 8 0 0
local_size: 8 0 0

[test]
name: short arm
kernel_name: arm
arg_out: 0 buffer int[8] repeat 7
arg_in: 1 buffer int[1] NULL

[test]
name: empty loop
kernel_name: sum
arg_out: 0 buffer int[8] repeat 0
arg_in: 1 buffer int[1] NULL
arg_in: 2 int 0

[test]
name: call
kernel_name: call
arg_out: 0 buffer int[8] repeat 1
arg_in: 1 buffer int[1] NULL
arg_in: 2 int 100

[test]
name: list
kernel_name: walk
arg_out: 0 buffer int[8] repeat 321
arg_in: 1 int 2

[test]
name: list in local memory
kernel_name: walk_local
arg_out: 0 buffer int[8] repeat 10
arg_in: 1 int 4
!*/

kernel void arm(global int *out, global const int *p)
{
    size_t group = get_group_id(0);
    int carry = 7;
    if (group != 0)
        carry = p[group - 1];
    out[get_global_id(0)] = carry;
}

kernel void sum(global int *out, global const int *p, int n)
{
    int total = 0;
    for (int k = 0; k < n; k++)
        total += p[k];
    out[get_global_id(0)] = total;
}

__attribute__((noinline)) int scramble(global const int *p)
{
    int v = *p;
    return ((((v * 3 + 1) ^ 5) * 7 + 2) ^ 9) * 11 + v * v * v + (v >> 3) * 13;
}

kernel void call(global int *out, global const int *p, int n)
{
    int id = get_global_id(0), result = 1;
    for (int i = 100; i < n; i++)
        result += scramble(p + i);
    out[id] = id > n ? scramble(p) : result;
}

constant struct Node { int value; constant struct Node *next; } nodes[3] = {
    { 1, 0 }, { 20, &nodes[0] }, { 300, &nodes[1] },
};

kernel void walk(global int *out, int first)
{
    int total = 0;
    for (constant struct Node *node = &nodes[first]; node; node = node->next)
        total += node->value;
    out[get_global_id(0)] = total;
}

kernel void walk_local(global int *out, int first)
{
    const int end = 1 << 28;
    local int next[8];
    int id = get_local_id(0), total = 0;
    next[id] = id > 0 ? id - 1 : end;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int node = first; node != end; node = next[node])
        total += node;
    out[id] = total;
}
