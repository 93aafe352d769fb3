// Checks loops whose memory locations can be kept in registers, and similar ones where they cannot.
/*!
[config]
name: accumulation-in-memory
global_size: 2 0 0
local_size: 2 0 0

[test]
name: fields of a vector
kernel_name: add_to_fields
arg_in: 0 buffer int4[2] 1 2 3 4 5 6 7 8
arg_out: 0 buffer int4[2] 7 2 0 4 11 6 4 8
arg_in: 1 buffer int[3] 1 2 3
arg_in: 2 int 3

[test]
name: a loop without iterations makes no access
kernel_name: add_to_fields
arg_in: 0 buffer int4[2] NULL
arg_in: 1 buffer int[3] NULL
arg_in: 2 int 0

[test]
name: only the work-item that takes the branch stores
kernel_name: add_conditionally
arg_in: 0 buffer int[1] 10
arg_out: 0 buffer int[1] 15
arg_in: 1 buffer int[3] 1 2 3
arg_in: 2 int 3

[test]
name: both arguments are one buffer
kernel_name: add_conditionally
arg_in: 0 buffer int[3] 10 2 3
arg_out: 0 buffer int[3] 25 2 3
arg_in: 1 alias 0
arg_in: 2 int 3

[test]
name: every exit stores
kernel_name: exit_early
arg_in: 0 buffer int[2] 10 20
arg_out: 0 buffer int[2] 13 126
arg_in: 1 buffer int[3] 1 2 3
arg_in: 2 int 3

[test]
name: the header reads the location
kernel_name: grow_to_limit
arg_in: 0 buffer int[2] 1 50
arg_out: 0 buffer int[2] 64 100
arg_in: 1 int 20

[test]
name: another access of the loop aliases the location
kernel_name: add_own_elements
arg_in: 0 buffer int[6] 1 2 3 4 5 6
arg_out: 0 buffer int[6] 1 9 3 4 24 6
arg_in: 1 int 3

[test]
name: a pointer from an integer aliases the location
kernel_name: add_through_integer
arg_in: 0 buffer int[2] 1 2
arg_out: 0 buffer int[2] 22 30
arg_in: 1 ulong 0
arg_in: 2 int 3
!*/

kernel void add_to_fields(global int4 *sums, global const int *terms, int count)
{
    size_t id = get_global_id(0);
    for (int i = 0; i < count; i++) {
        sums[id].x += terms[i];
        sums[id].z -= terms[0];
    }
}

kernel void add_conditionally(global int *sum, global const int *terms, int count)
{
    for (int i = 0; i < count; i++)
        if (get_global_id(0) == 0 && terms[i] > 1) *sum += terms[i];
}

kernel void exit_early(global int *sums, global const int *terms, int count)
{
    size_t id = get_global_id(0);
    for (int i = 0; i < count; i++) {
        sums[id] += terms[i];
        if (sums[id] == 13) return;
    }
    sums[id] += 100;
}

kernel void grow_to_limit(global int *values, int limit)
{
    global int *value = values + get_global_id(0);
    while (*value < limit) *value *= 2;
    *value *= 2;
}

kernel void add_own_elements(global int *values, int count)
{
    global int *row = values + 3 * get_global_id(0);
    for (int i = 0; i < count; i++) row[1] += row[i];
}

kernel void add_through_integer(global int *values, ulong offset, int count)
{
    global int *value = values + get_global_id(0), *alias = (global int *)((ulong)value + offset);
    for (int i = 0; i < count; i++) {
        *value += 1;
        *alias *= 2;
    }
}
