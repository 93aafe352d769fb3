// Checks the parameters of a call tree that is too large to inline: one that always points to the
// same private object, one into two spaces, one that is local or null, and a constant.
/*!
[config]
name: generic-pointers-in-a-call-tree
build_options: -cl-std=CL3.0
global_size: 4 0 0
local_size: 4 0 0

[test]
kernel_name: call_tree
arg_out: 0 buffer uint[16] 271 0 2528613873 5016 218 20 1470473915 1014 298 24 3287782860 6027 170 158 3014007533 5022
!*/

typedef struct { uint count, hash; ulong sum; } State;

#define DEFINE_LEVEL(name, callee) \
    __attribute__((noinline)) void name(State *state, uint *total, const uint *optional, uint step, uint x) { \
        if (x % 3 == 0) callee(state, total, optional, step, x / 3); \
        if (x % 3 == 1) callee(state, total, optional, step, x ^ state->hash); \
        if (x % 5 == 2) callee(state, total, 0, step, x >> 2); \
        if (x % 7 == 3) callee(state, total, optional, step, x + 1); \
        if (x % 3 == 2) callee(state, total, optional, step, x + state->count); \
    }

void level0(State *state, uint *total, const uint *optional, uint step, uint x)
{
    state->count += step;
    state->hash = state->hash * 31 + x;
    state->sum += optional ? *optional : 1000;
    *total += x % 100;
}
DEFINE_LEVEL(level1, level0)
DEFINE_LEVEL(level2, level1)
DEFINE_LEVEL(level3, level2)
DEFINE_LEVEL(level4, level3)
DEFINE_LEVEL(level5, level4)
DEFINE_LEVEL(level6, level5)

kernel void call_tree(global uint *out)
{
    local uint weights[4];
    uint id = get_global_id(0), total = 0;
    State state = {0, id, 0};
    weights[id] = id + 1;
    out[4 * id] = 0;
    level6(&state, &total, &weights[id], 2, id * 2654435761u);
    level6(&state, &out[4 * id], &weights[id], 2, id + 12345);
    out[4 * id + 1] = total;
    out[4 * id + 2] = state.hash;
    out[4 * id + 3] = state.count + state.sum;
}
