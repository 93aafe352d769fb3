// One step of the heat equation on a periodic cube.
#define AT(x, y, z) u[(((z) + n) % n * n + ((y) + n) % n) * n + ((x) + n) % n]

__kernel void heat(__global float *next, __global const float *u, int n, float alpha)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float around = AT(x - 1, y, z) + AT(x + 1, y, z) + AT(x, y - 1, z) + AT(x, y + 1, z)
                 + AT(x, y, z - 1) + AT(x, y, z + 1);
    next[(z * n + y) * n + x] = AT(x, y, z) + alpha * (around - 6.0f * AT(x, y, z));
}
