//! The 64 bits of an image, which the runtime makes in `src/memory/image.rs`, and a sampler's bits.
//!
//! | bits  | meaning                                                      |
//! |-------|--------------------------------------------------------------|
//! | 0-15  | the index in the descriptor arrays                           |
//! | 16-20 | the channel order, from `CLK_R` on                           |
//! | 21-24 | the channel type, from `CLK_SNORM_INT8` on                   |
//! | 25-30 | a sampler, if the host asked for a handle with one           |
//! | 31    | whether a device reads it too coarsely                       |
//! | 32-47 | the width less one; in a 1D buffer image it runs on to bit 63 |
//! | 48-63 | the height less one, or the layers of a 1D array less one    |
//!
//! No handle is zero, because the first channel type has bit 31 set.

static uint get_descriptor_index(ulong image) { return (uint)image & 0xffff; }
static int get_channel_order(ulong image) { return CLK_R + ((uint)image >> 16 & 31); }
static int get_channel_type(ulong image) { return CLK_SNORM_INT8 + ((uint)image >> 21 & 15); }
static uint get_embedded_sampler(ulong image) { return (uint)image >> 25 & 63; }
static bool needs_software_sampling(ulong image) { return (uint)image & 1u << 31; }
static int get_buffer_image_width(ulong image) { return (int)(image >> 32) + 1; }

static int2 get_width_and_height(ulong image) {
    uint sides = image >> 32;
    return (int2)(sides & 0xffff, sides >> 16) + 1;
}

static bool is_normalized(uint sampler) { return sampler & CLK_NORMALIZED_COORDS_TRUE; }
static bool is_linear(uint sampler) { return sampler & CLK_FILTER_LINEAR; }
static uint get_addressing_mode(uint sampler) { return sampler & 14; }

/// The index in the device's sampler table.
static uint get_sampler_index(uint sampler) { return (sampler & 15) + (is_linear(sampler) ? 16 : 0); }

/// Expands `X(NAME, DIM, AXES, N, ..)` for each type of image with colors. `DIM` is its name in
/// the IR, `AXES` the number of coordinates before the layer, and `N` the width of its coordinates.
#define FOR_SAMPLED_IMAGES(X, ...) \
    X(image1d, D1, 1, , ##__VA_ARGS__) X(image1d_array, D1Array, 1, 2, ##__VA_ARGS__) \
    X(image2d, D2, 2, 2, ##__VA_ARGS__) X(image2d_array, D2Array, 2, 4, ##__VA_ARGS__) \
    X(image3d, D3, 3, 4, ##__VA_ARGS__)
#define FOR_IMAGES(X, ...) \
    X(image1d_buffer, Buffer, 1, , ##__VA_ARGS__) FOR_SAMPLED_IMAGES(X, ##__VA_ARGS__)
#define FOR_DEPTH_IMAGES(X, ...) \
    X(image2d_depth, D2, 2, 2, ##__VA_ARGS__) X(image2d_array_depth, D2Array, 2, 4, ##__VA_ARGS__)

/// Expands `X(.., T, TEXEL, SUFFIX)` for each type of channel.
#define FOR_TEXELS(X, ...) \
    X(__VA_ARGS__, float, Float, f) X(__VA_ARGS__, int, Int, i) X(__VA_ARGS__, uint, Uint, ui)

/// Inside, coordinates have three components. These are the ones that each type of image uses.
#define COORDINATE_SWIZZLE(DIM, v) JOIN(COORDINATE_SWIZZLE_, DIM)(v)
#define COORDINATE_SWIZZLE_Buffer(v) v.x
#define COORDINATE_SWIZZLE_D1(v) v.x
#define COORDINATE_SWIZZLE_D1Array(v) v.xy
#define COORDINATE_SWIZZLE_D2(v) v.xy
#define COORDINATE_SWIZZLE_D2Array(v) v
#define COORDINATE_SWIZZLE_D3(v) v
#define COORDINATES(DIM, T) typeof(COORDINATE_SWIZZLE(DIM, ((T##3)0)))

#define WIDEN(T) \
    static T##3 widen_coordinate(T v) { return (T##3)(v, 0, 0); } \
    static T##3 widen_coordinate(T##2 v) { return (T##3)(v, 0); } \
    static T##3 widen_coordinate(T##3 v) { return v; } \
    static T##3 widen_coordinate(T##4 v) { return v.xyz; }
WIDEN(int)
WIDEN(float)

#define IMAGES REQUIRES(__opencl_c_images)
#define READ_WRITE_IMAGES REQUIRES(__opencl_c_read_write_images)
/// The feature that an image with this access qualifier needs.
#define ACCESS_read_only IMAGES
#define ACCESS_write_only IMAGES
#define ACCESS_read_write READ_WRITE_IMAGES
