// A five-point relaxation step with fixed edges.
__kernel void jacobi(__global float *next, __global const float *grid, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        next[i] = grid[i];
    else
        next[i] = 0.25f * (grid[i - 1] + grid[i + 1] + grid[i - width] + grid[i + width]);
}
