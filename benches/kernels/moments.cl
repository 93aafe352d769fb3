// The Gaussian-weighted sum of the points around each point, accumulated in the output's fields.
#define TILE 64

__kernel void moments(__global float4 *out, __global const float4 *points, int n)
{
    __local float4 tile[TILE];
    int i = get_global_id(0), lid = get_local_id(0);
    float4 me = points[i];
    out[i] = 0.0f;
    for (int first = 0; first < n; first += TILE) {
        tile[lid] = points[first + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE; j++) {
            float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
            float weight = tile[j].w * exp(-(dx * dx + dy * dy + dz * dz));
            out[i].x += weight * tile[j].x;
            out[i].y += weight * tile[j].y;
            out[i].z += weight * tile[j].z;
            out[i].w += weight;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
