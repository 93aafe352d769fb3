// Checks that groups too small to fill a sub-group still have their own ids and sizes.
/*!
[config]
name: tiny-groups-keep-their-ids
kernel_name: describe

[test]
name: groups of one
dimensions: 1
global_size: 5 0 0
local_size: 1 0 0
arg_out: 0 buffer int[5] 510000 511000 512000 513000 514000

[test]
name: groups of three, with an offset
dimensions: 1
global_size: 6 0 0
local_size: 3 0 0
global_offset: 7 0 0
arg_out: 0 buffer int[6] 230000 230100 230200 231000 231100 231200

[test]
name: two axes
dimensions: 2
global_size: 2 4 0
local_size: 1 2 0
arg_out: 0 buffer int[8] 210000 211000 210001 211001 210010 211010 210011 211011

[test]
name: more than one group of the device's
kernel_name: agree
dimensions: 1
global_size: 201 0 0
local_size: 3 0 0
arg_out: 0 buffer int[201] repeat 1
!*/

__attribute__((noinline)) int digits(void)
{
    return get_num_groups(0) * 100000 + get_local_size(0) * 10000 + get_group_id(0) * 1000
        + get_local_id(0) * 100 + get_group_id(1) * 10 + get_local_id(1);
}

kernel void describe(global int *out)
{
    out[get_global_id(1) * get_global_size(0) + get_global_id(0) - get_global_offset(0)] = digits();
}

kernel void agree(global int *out)
{
    size_t id = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[id] = id == get_global_id(0) && get_local_id(0) < 3;
}
