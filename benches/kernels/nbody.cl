// All-pairs gravity; w holds a body's mass.
__kernel void nbody(__global float4 *accelerations, __global const float4 *bodies,
                    __local float4 *tile, int n, float softening)
{
    int lid = get_local_id(0), size = get_local_size(0);
    float4 me = bodies[get_global_id(0)];
    float3 a = (float3)(0.0f);
    for (int start = 0; start < n; start += size) {
        tile[lid] = bodies[start + lid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            float3 d = tile[j].xyz - me.xyz;
            float inverse = rsqrt(dot(d, d) + softening);
            a += d * (tile[j].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    accelerations[get_global_id(0)] = (float4)(a, 0.0f);
}
