// Honeykrisp combines the first kernel's packing into an operation that it lacks. NVK turns the
// second kernel's 64-bit phi into a select that it cannot encode.
/*!
[config]
name: 64-bit packing and phis

[test]
name: sum with four packed shorts
kernel_name: pack
global_size: 1 0 0
arg_in: 0 buffer ushort[4] 1 2 3 4
arg_out: 1 buffer ulong[1] 0x0010000900040006

[test]
name: nested branches
kernel_name: merge
global_size: 3 0 0
arg_in: 0 buffer uint[3] 2 6 1
arg_out: 1 buffer ulong[3] 0xffffffff 0x100000001b9 0x6cd000005c806
!*/
kernel void pack(global const ushort4 *in, global ulong *out) {
    ushort4 parts = in[get_global_id(0)];
    out[get_global_id(0)] = as_ulong(parts * parts) + 5;
}

kernel void merge(global const uint *in, global ulong *out) {
    ulong hash = get_global_id(0);
    uint addend = in[get_global_id(0)];
    ulong product = ~(ulong)addend * 14;
    switch (addend) {
    case 2: addend = product >> 32; break;
    default: hash = hash * 0x100000001b3ul + 1;
    case 6:;
    }
    out[get_global_id(0)] = hash * 0x100000001b3ul + addend;
}
