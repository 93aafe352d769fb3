// The cost of a correctly rounded multiply-add, beside that of one that may be unfused.
#define CHAIN(name, function) \
    kernel void name(global float4 *values) { \
        float4 v = values[get_global_id(0)]; \
        _Pragma("unroll") for (int i = 0; i < 64; i++) v.x = function(v.x, v.y, v.z); \
        values[get_global_id(0)].x = v.x; \
    }
CHAIN(fused, fma)
CHAIN(unfused, mad)
