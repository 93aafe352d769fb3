// In each kernel, the work-groups along one axis or both have loads in common.
#define X ((uint)(get_global_id(0) - get_global_offset(0)))
#define Y ((uint)(get_global_id(1) - get_global_offset(1)))
#define INDEX (((uint)get_global_id(2) * (uint)get_global_size(1) + Y) * (uint)get_global_size(0) + X)
#define KERNEL(name) kernel void name(global uint* out, global const uint* in, uint n)

KERNEL(tiles) {
    local uint rows[8][8], columns[8][8];
    uint x = get_local_id(0), y = get_local_id(1), sum = get_group_id(0) + 7 * get_group_id(1);
    for (uint t = 0; t < n; t += 8) {
        rows[y][x] = Y < 1001 && t + x < n ? in[Y * n + t + x] : 0;
        if (X < 2001) columns[y][x] = in[(t + y) * 2048 + X];
        else columns[y][x] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 8; k++) sum += rows[y][k] * columns[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[INDEX] = sum;
}

KERNEL(products) {
    uint sum = 0;
    for (uint k = 0; k < n; k++) sum += in[Y * n + k] * in[k * 2048 + X];
    out[INDEX] = sum;
}

KERNEL(bounded) {
    if (X >= 2001 || Y < 3) return;
    uint sum = 0;
    for (uint k = 0; k < n; k++) sum += in[Y * n + k] * in[k * 2048 + X];
    out[INDEX] = sum;
}

KERNEL(divergent_trip_counts) {
    uint own = 0, sum = 0;
    for (uint k = 0; k < in[Y] % 4; k++) own += in[Y + k];
    for (uint k = 0; k < n; k++) sum = sum * 3 + (in[k * 2048 + X] ^ own) + in[Y + k];
    out[INDEX] = sum;
}

KERNEL(nested_branches) {
    uint sum = 0;
    for (uint k = 0; k < n; k++) {
        uint row = in[Y + k], column = in[k * 2048 + X], third = in[X + k] + in[Y * 3 + k];
        if (row % 8 == 0) {
            if (column & 2) sum += in[third % 4096];
            out[INDEX] += k;
        }
        sum += row * column + third;
    }
    out[INDEX] += sum;
}
