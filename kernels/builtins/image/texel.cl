//! Reads and writes of one pixel.
//!
//! Vulkan holds channels in memory order. The view of a read-only image puts them in the order of a
//! color. Storage images and buffer views cannot, so that is done here. Vulkan also leaves a pixel
//! outside the image undefined: such a read takes the edge's instead, and a write is dropped.

#define CHANNEL_ORDERS(UNUSED, T, TEXEL, SUFFIX) \
    static T##4 swizzle_to_rgba(T##4 v, ulong image) { \
        int order = get_channel_order(image); \
        if (order == CLK_RGBA || order == CLK_R) return v; \
        return order == CLK_BGRA ? v.zyxw : order == CLK_ARGB ? v.yzwx \
            : order == CLK_ABGR ? v.wzyx : order == CLK_RGB ? (T##4)(v.xyz, 1) \
            : order == CLK_A ? (T##4)(0, 0, 0, v.x) : order == CLK_RA ? (T##4)(v.x, 0, 0, v.y) \
            : order == CLK_INTENSITY ? v.xxxx : order == CLK_LUMINANCE ? v.xxxw : v; \
    } \
    static T##4 swizzle_to_memory_order(T##4 v, ulong image) { \
        int order = get_channel_order(image); \
        return order == CLK_BGRA ? v.zyxw : order == CLK_ARGB ? v.wxyz \
            : order == CLK_ABGR ? v.wzyx \
            : (T##4)(order == CLK_A ? v.w : v.x, order == CLK_RA ? v.w : v.y, v.zw); \
    }
FOR_TEXELS(CHANNEL_ORDERS, )

/// A normalized channel stores a NaN as zero. Lavapipe would store the maximum.
static float4 saturate_channels(float4 v, ulong image) {
    return __device_is_cpu() && get_channel_type(image) < CLK_HALF_FLOAT ? (v == v ? v : 0) : v;
}

/// OpenCL saturates an integer that is too large for its channel.
static int4 saturate_channels(int4 v, ulong image) {
    int channel = get_channel_type(image);
    int most = channel == CLK_SIGNED_INT8 ? CHAR_MAX
        : channel == CLK_SIGNED_INT16 ? SHRT_MAX : INT_MAX;
    return clamp(v, ~most, most);
}

static uint4 saturate_channels(uint4 v, ulong image) {
    int channel = get_channel_type(image);
    uint most = channel == CLK_UNSIGNED_INT8 ? UCHAR_MAX
        : channel == CLK_UNSIGNED_INT16 ? USHRT_MAX : UINT_MAX;
    return min(v, most);
}

/// Devices widen channels of five or six bits to eight, which is too coarse.
static float4 requantize_channels(float4 v, ulong image) {
    int channel = get_channel_type(image);
    if (!needs_software_sampling(image) || get_channel_order(image) != CLK_RGB) return v;
    float4 steps = (float4)(31, channel == CLK_UNORM_SHORT_565 ? 63 : 31, 31, 1);
    return rint(v * steps) / steps;
}

static int4 requantize_channels(int4 v, ulong image) { return v; }
static uint4 requantize_channels(uint4 v, ulong image) { return v; }

static bool is_inside(int3 at, int3 size) {
    return ((uint)at.x < (uint)size.x) & ((uint)at.y < (uint)size.y) & ((uint)at.z < (uint)size.z);
}

static int3 clamp_to_extent(int3 at, int3 size) { return clamp(at, (int3)0, size - 1); }

/// What a program passes, without the components that its type of image ignores.
#define POSITION(DIM, coordinates) widen_coordinate(COORDINATE_SWIZZLE(DIM, widen_coordinate(coordinates)))

#define VIEW_REORDERS_Buffer false
#define VIEW_REORDERS_D1 true
#define VIEW_REORDERS_D1Array true
#define VIEW_REORDERS_D2 true
#define VIEW_REORDERS_D2Array true
#define VIEW_REORDERS_D3 true

#define WRITE(NAME, DIM, N, T, SUFFIX, ACCESS) \
    ACCESS_##ACCESS \
    void write_image##SUFFIX(ACCESS NAME##_t image, int##N coordinates, T##4 color) { \
        ulong bits = as_ulong(image); \
        int3 at = POSITION(DIM, coordinates); \
        T##4 texel = swizzle_to_memory_order(saturate_channels(color, bits), bits); \
        if (is_inside(at, get_image_extent(image))) \
            __write_##DIM(get_descriptor_index(bits), COORDINATE_SWIZZLE(DIM, at), texel); \
    }

#define TEXEL_ACCESS(NAME, DIM, N, T, TEXEL, SUFFIX) \
    static INTRINSIC(Image(Fetch, DIM, TEXEL)) \
    T##4 __fetch_##DIM##_##T(uint index, COORDINATES(DIM, int) at); \
    static INTRINSIC(Image(Read, DIM, TEXEL)) \
    T##4 __read_##DIM##_##T(uint index, COORDINATES(DIM, int) at); \
    static INTRINSIC(Image(Write, DIM, TEXEL)) \
    void __write_##DIM(uint index, COORDINATES(DIM, int) at, T##4 v); \
    IMAGES T##4 read_image##SUFFIX(read_only NAME##_t image, int##N coordinates) { \
        int3 at = clamp_to_extent(widen_coordinate(coordinates), get_image_extent(image)); \
        T##4 texel = __fetch_##DIM##_##T(get_descriptor_index(as_ulong(image)), COORDINATE_SWIZZLE(DIM, at)); \
        texel = requantize_channels(texel, as_ulong(image)); \
        return VIEW_REORDERS_##DIM ? texel : swizzle_to_rgba(texel, as_ulong(image)); \
    } \
    READ_WRITE_IMAGES T##4 read_image##SUFFIX(read_write NAME##_t image, int##N coordinates) { \
        int3 at = clamp_to_extent(widen_coordinate(coordinates), get_image_extent(image)); \
        T##4 texel = __read_##DIM##_##T(get_descriptor_index(as_ulong(image)), COORDINATE_SWIZZLE(DIM, at)); \
        return swizzle_to_rgba(texel, as_ulong(image)); \
    } \
    WRITE(NAME, DIM, N, T, SUFFIX, write_only) \
    WRITE(NAME, DIM, N, T, SUFFIX, read_write)

#define TEXEL_ACCESS_FOR_EACH_TYPE(NAME, DIM, AXES, N) FOR_TEXELS(TEXEL_ACCESS, NAME, DIM, N)
FOR_IMAGES(TEXEL_ACCESS_FOR_EACH_TYPE)
