// Transposes a square matrix through padded tiles.
#define TILE 16

__kernel void transpose(__global float *out, __global const float *in, unsigned int n)
{
    __local float tile[TILE][TILE + 1];
    unsigned int lx = get_local_id(0), ly = get_local_id(1);
    tile[ly][lx] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    unsigned int x = get_group_id(1) * TILE + lx;
    unsigned int y = get_group_id(0) * TILE + ly;
    out[y * n + x] = tile[lx][ly];
}
