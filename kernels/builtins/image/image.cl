//! The image built-ins. Those for half and for depth images are the float ones in other types.

#include "handle.h"
#include "query.cl"
#include "texel.cl"
#include "sample.cl"

#define HALF_READ(NAME, N, ACCESS) \
    ACCESS_##ACCESS half4 read_imageh(ACCESS NAME##_t image, int##N at) { \
        return convert_half4(read_imagef(image, at)); \
    }
#define HALF_WRITE(NAME, N, ACCESS) \
    ACCESS_##ACCESS void write_imageh(ACCESS NAME##_t image, int##N at, half4 color) { \
        write_imagef(image, at, convert_float4(color)); \
    }
#define HALF_PIXELS(NAME, DIM, AXES, N) \
    HALF_READ(NAME, N, read_only) HALF_READ(NAME, N, read_write) \
    HALF_WRITE(NAME, N, write_only) HALF_WRITE(NAME, N, read_write)
FOR_IMAGES(HALF_PIXELS)

#define HALF_SAMPLE(NAME, DIM, AXES, N, T) \
    IMAGES half4 read_imageh(read_only NAME##_t image, sampler_t sampler, T##N at) { \
        return convert_half4(read_imagef(image, sampler, at)); \
    }
FOR_SAMPLED_IMAGES(HALF_SAMPLE, int)
FOR_SAMPLED_IMAGES(HALF_SAMPLE, float)

#define AS_COLOR(COLOR, ACCESS, image) ((ACCESS COLOR##_t)as_ulong(image))
#define DEPTH_READ(COLOR, N, ACCESS) \
    ACCESS_##ACCESS float read_imagef(ACCESS COLOR##_depth_t image, int##N at) { \
        return read_imagef(AS_COLOR(COLOR, ACCESS, image), at).x; \
    }
#define DEPTH_WRITE(COLOR, N, ACCESS) \
    ACCESS_##ACCESS void write_imagef(ACCESS COLOR##_depth_t image, int##N at, float depth) { \
        write_imagef(AS_COLOR(COLOR, ACCESS, image), at, (float4)depth); \
    }
#define DEPTH_SAMPLE(COLOR, N, T) \
    IMAGES float read_imagef(read_only COLOR##_depth_t image, sampler_t sampler, T##N at) { \
        return read_imagef(AS_COLOR(COLOR, read_only, image), sampler, at).x; \
    }
#define DEPTH(COLOR, N) \
    DEPTH_READ(COLOR, N, read_only) DEPTH_READ(COLOR, N, read_write) \
    DEPTH_WRITE(COLOR, N, write_only) DEPTH_WRITE(COLOR, N, read_write) \
    DEPTH_SAMPLE(COLOR, N, int) DEPTH_SAMPLE(COLOR, N, float)
DEPTH(image2d, 2)
DEPTH(image2d_array, 4)
