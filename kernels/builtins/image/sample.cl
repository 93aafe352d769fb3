//! Reads through a sampler, by the formulas of the specification's "Image Addressing and
//! Filtering".
//!
//! A GPU's own sampler serves float coordinates and channels. It cannot take integers, nor
//! unnormalized coordinates on arrays and 3D images, and a CPU's filters too coarsely for OpenCL.
//! So does a GPU's on some narrow formats, and some cannot filter wide ones. Those reads take pixels
//! instead. A variant nearly always knows the sampler's bits and the kind of image, so one path stays.
//!
//! A GPU rounds the eight weights of a 3D read too coarsely as well, so it filters within two slices.

/// A coordinate in pixels.
static float unnormalize_coordinate(float s, int size, uint sampler) {
    if (!is_normalized(sampler)) return s;
    if (get_addressing_mode(sampler) == CLK_ADDRESS_REPEAT) s -= __floor(s);
    if (get_addressing_mode(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) s = __fabs(s - 2 * __rint(0.5f * s));
    return s * size;
}

/// Converts an integral float, clamping values that are far outside the image.
static int convert_to_texel_index(float whole, int size) {
    return (int)__fmin(__fmax(whole, -2.0f), (float)size);
}

/// Wraps a texel index that is at most one image size out of range, if the sampler repeats.
static int wrap_coordinate(int i, int size, uint sampler) {
    if (get_addressing_mode(sampler) != CLK_ADDRESS_REPEAT) return i;
    return i < 0 ? i + size : i >= size ? i - size : i;
}

/// The pixel that holds `s`, or with the linear filter the first of those around it. `weights`
/// is then the share of the next one on each axis.
static int3 find_base_texel(float3 s, int3 size, uint sampler, bool linear, int axes, float3 *weights) {
    int3 at;
#define FIRST_PIXEL(component, axis) { \
        float u = unnormalize_coordinate(s.component, size.component, sampler) - (linear ? 0.5f : 0.0f); \
        at.component = convert_to_texel_index(axis < axes ? __floor(u) : __rint(s.component), size.component); \
        weights->component = u - __floor(u); \
    }
    FIRST_PIXEL(x, 0) FIRST_PIXEL(y, 1) FIRST_PIXEL(z, 2)
    return at;
}

static int3 wrap_coordinate(int3 at, int3 size, uint sampler, int axes) {
    return (int3)(wrap_coordinate(at.x, size.x, sampler), axes > 1 ? wrap_coordinate(at.y, size.y, sampler) : at.y,
                  axes > 2 ? wrap_coordinate(at.z, size.z, sampler) : at.z);
}

/// A layer is always clamped, so it never leads to the border.
static bool is_border(int3 at, int3 size, uint sampler, int axes) {
    int3 spatial = (int3)(at.x, axes > 1 ? at.y : 0, axes > 2 ? at.z : 0);
    return get_addressing_mode(sampler) == CLK_ADDRESS_CLAMP && !is_inside(spatial, size);
}

/// Such an image is opaque everywhere, its border included.
static bool lacks_alpha(ulong image) {
    int order = get_channel_order(image);
    return (order == CLK_R) | (order == CLK_RG) | (order == CLK_RGB) | (order == CLK_LUMINANCE);
}

#define TAKES_UNNORMALIZED_D1 true
#define TAKES_UNNORMALIZED_D1Array false
#define TAKES_UNNORMALIZED_D2 true
#define TAKES_UNNORMALIZED_D2Array false
#define TAKES_UNNORMALIZED_D3 false

/// A pixel inside the image. A CPU samples one in half the time that it takes to fetch it.
#define INSIDE_float(DIM, bits, at) \
    (__device_is_cpu() && __device_has_samplers() && TAKES_UNNORMALIZED_##DIM \
         ? __sample_##DIM(get_descriptor_index(bits), NEAREST_SAMPLER, COORDINATE_SWIZZLE(DIM, (convert_float3(at) + 0.5f))) \
         : __fetch_##DIM##_float(get_descriptor_index(bits), COORDINATE_SWIZZLE(DIM, at)))
#define INSIDE_int(DIM, bits, at) __fetch_##DIM##_int(get_descriptor_index(bits), COORDINATE_SWIZZLE(DIM, at))
#define INSIDE_uint(DIM, bits, at) __fetch_##DIM##_uint(get_descriptor_index(bits), COORDINATE_SWIZZLE(DIM, at))
#define NEAREST_SAMPLER get_sampler_index(CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST)

#define NEAREST(NAME, DIM, AXES, N, T, TEXEL, SUFFIX) \
    static T##4 fetch_texel_##T(read_only NAME##_t image, uint sampler, int3 at) { \
        int3 size = get_image_extent(image), inside = clamp_to_extent(at, size); \
        T##4 color = requantize_channels(INSIDE_##T(DIM, as_ulong(image), inside), as_ulong(image)); \
        T##4 border = (T##4)(0, 0, 0, (T)lacks_alpha(as_ulong(image))); \
        return is_border(at, size, sampler, AXES) ? border : color; \
    } \
    static T##4 sample_nearest_##T(read_only NAME##_t image, uint sampler, float3 s) { \
        float3 weights; \
        int3 size = get_image_extent(image), at = find_base_texel(s, size, sampler, false, AXES, &weights); \
        return fetch_texel_##T(image, sampler, wrap_coordinate(at, size, sampler, AXES)); \
    } \
    IMAGES T##4 read_image##SUFFIX(read_only NAME##_t image, sampler_t sampler, int##N at) { \
        return fetch_texel_##T(image, as_uint(sampler), widen_coordinate(at)); \
    }

#define INTEGER_SAMPLE(NAME, N, T, SUFFIX) \
    IMAGES T##4 read_image##SUFFIX(read_only NAME##_t image, sampler_t sampler, float##N s) { \
        return sample_nearest_##T(image, as_uint(sampler), widen_coordinate(s)); \
    }

/// Coordinates for the device's sampler. Vulkan lets a layer round either way.
static float3 convert_to_hardware_coordinates(float3 s, int3 size, bool normalize, int axes) {
    float3 scaled = normalize ? s / convert_float3(size) : s;
    return (float3)(scaled.x, axes > 1 ? scaled.y : __rint(s.y), axes > 2 ? scaled.z : __rint(s.z));
}

#define SAMPLE(NAME, DIM, AXES, N) \
    static INTRINSIC(Image(Sample, DIM, Float)) \
    float4 __sample_##DIM(uint index, uint sampler, COORDINATES(DIM, float) s); \
    FOR_TEXELS(NEAREST, NAME, DIM, AXES, N) \
    INTEGER_SAMPLE(NAME, N, int, i) \
    INTEGER_SAMPLE(NAME, N, uint, ui) \
    static float4 sample_in_software(read_only NAME##_t image, uint sampler, float3 s) { \
        float3 next; \
        int3 size = get_image_extent(image), first = find_base_texel(s, size, sampler, true, AXES, &next); \
        float4 sum = 0; \
        _Pragma("unroll") for (int corner = 0; corner < 1 << AXES; corner++) { \
            int3 step = (int3)(corner & 1, corner >> 1 & 1, corner >> 2); \
            float3 share = step != 0 ? next : 1 - next; \
            float weight = share.x * (AXES > 1 ? share.y : 1) * (AXES > 2 ? share.z : 1); \
            int3 at = wrap_coordinate(first + step, size, sampler, AXES); \
            sum += weight * fetch_texel_float(image, sampler, at); \
        } \
        return sum; \
    } \
    static float4 sample_in_hardware(read_only NAME##_t image, uint sampler, float3 s) { \
        bool normalize = !is_normalized(sampler) && !TAKES_UNNORMALIZED_##DIM; \
        s = convert_to_hardware_coordinates(s, get_image_extent(image), normalize, AXES); \
        uint hardware = get_sampler_index(sampler | normalize); \
        return __sample_##DIM(get_descriptor_index(as_ulong(image)), hardware, COORDINATE_SWIZZLE(DIM, s)); \
    } \
    static float4 interpolate_slices(read_only NAME##_t image, uint sampler, float3 s) { \
        float3 next; \
        int3 size = get_image_extent(image); \
        float centre = find_base_texel(s, size, sampler, true, AXES, &next).z + 0.5f; \
        float unit = is_normalized(sampler) ? native_recip((float)size.z) : 1; \
        return (1 - next.z) * sample_in_hardware(image, sampler, (float3)(s.xy, centre * unit)) + \
               next.z * sample_in_hardware(image, sampler, (float3)(s.xy, (centre + 1) * unit)); \
    } \
    IMAGES float4 read_imagef(read_only NAME##_t image, sampler_t opaque, float##N coordinates) { \
        uint sampler = as_uint(opaque); \
        float3 s = widen_coordinate(coordinates); \
        bool normalize = !is_normalized(sampler) && !TAKES_UNNORMALIZED_##DIM; \
        ulong bits = as_ulong(image); \
        bool by_pixels = !__device_filters_images() || needs_software_sampling(bits); \
        if (!is_linear(sampler) && (by_pixels || normalize)) return sample_nearest_float(image, sampler, s); \
        if (by_pixels) return sample_in_software(image, sampler, s); \
        float4 color = AXES == 3 && is_linear(sampler) ? interpolate_slices(image, sampler, s) \
                       : sample_in_hardware(image, sampler, s); \
        if (get_addressing_mode(sampler) == CLK_ADDRESS_CLAMP && lacks_alpha(bits)) color.w = 1; \
        return color; \
    }
FOR_SAMPLED_IMAGES(SAMPLE)
