//! The shuffles and block accesses of `cl_intel_subgroups`.

#define INTEL_SUB_GROUPS REQUIRES(cl_intel_subgroups)

// The relative shuffles index two values, which act as two adjacent sub-groups.
#define INTEL_SHUFFLES(T) \
    INTEL_SUB_GROUPS COMPONENTWISE T intel_sub_group_shuffle(T x, uint lane) { \
        return sub_group_shuffle(x, lane); \
    } \
    INTEL_SUB_GROUPS COMPONENTWISE T intel_sub_group_shuffle_xor(T x, uint mask) { \
        return sub_group_shuffle_xor(x, mask); \
    } \
    INTEL_SUB_GROUPS COMPONENTWISE T intel_sub_group_shuffle_down(T current, T next, uint delta) { \
        T near = sub_group_shuffle_down(current, delta), far = sub_group_shuffle_down(next, delta); \
        return get_sub_group_local_id() + delta < get_max_sub_group_size() ? near : far; \
    } \
    INTEL_SUB_GROUPS COMPONENTWISE T intel_sub_group_shuffle_up(T previous, T current, uint delta) { \
        T near = sub_group_shuffle_up(current, delta), far = sub_group_shuffle_up(previous, delta); \
        return delta <= get_sub_group_local_id() ? near : far; \
    }
FOR_SCALARS(INTEL_SHUFFLES)

// Image block accesses address the bytes of a row, so they convert between texels and their bits.

/// The number of channels in a texel's memory representation.
static int count_stored_channels(ulong image) {
    int order = get_channel_order(image);
    if (order == CLK_RG || order == CLK_RA) return 2;
    return order == CLK_RGBA || order == CLK_BGRA || order == CLK_ARGB || order == CLK_ABGR ? 4 : 1;
}

static int get_channel_bits(ulong image) {
    int type = get_channel_type(image);
    if (type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32 || type == CLK_FLOAT) return 32;
    bool is_byte = type == CLK_SNORM_INT8 || type == CLK_UNORM_INT8 || type == CLK_SIGNED_INT8 ||
                   type == CLK_UNSIGNED_INT8;
    return is_byte ? 8 : 16;
}

static int get_texel_bytes(ulong image) {
    return count_stored_channels(image) * get_channel_bits(image) / 8;
}

static bool is_signed_integer_image(ulong image) {
    return get_channel_type(image) >= CLK_SIGNED_INT8 && get_channel_type(image) <= CLK_SIGNED_INT32;
}

static bool is_unsigned_integer_image(ulong image) {
    return get_channel_type(image) >= CLK_UNSIGNED_INT8 && get_channel_type(image) <= CLK_UNSIGNED_INT32;
}

/// The integer that represents 1.0 in a normalized channel.
static float get_channel_scale(ulong image) {
    bool is_signed = get_channel_type(image) <= CLK_SNORM_INT16;
    return (1 << get_channel_bits(image) - is_signed) - 1;
}

static uint pack_channels(uint4 color, ulong image) {
    uint4 channels = swizzle_to_memory_order(color, image);
    uint width = get_channel_bits(image), texel = 0;
    for (int i = 0; i < 4; i++)
        if (i < count_stored_channels(image)) texel = bitfield_insert(texel, channels[i], i * width, width);
    return texel;
}

static uint4 encode_float_channels(float4 color, ulong image) {
    if (get_channel_type(image) == CLK_FLOAT) return as_uint4(color);
    if (get_channel_type(image) == CLK_HALF_FLOAT) return convert_uint4(__encode_half(color, TO_EVEN));
    return as_uint4(convert_int4_rte(color * get_channel_scale(image)));
}

static float4 decode_float_channels(int4 channels, ulong image) {
    if (get_channel_type(image) == CLK_FLOAT) return as_float4(channels);
    if (get_channel_type(image) == CLK_HALF_FLOAT) return __decode_half(convert_ushort4(channels));
    return convert_float4(channels) / get_channel_scale(image);
}

#define IMAGE_WORD_READ(ACCESS) \
    static uint read_texel_bits(ACCESS image2d_t image, int2 at) { \
        ulong handle = as_ulong(image); \
        uint4 color = is_unsigned_integer_image(handle) ? read_imageui(image, at) \
            : is_signed_integer_image(handle)           ? as_uint4(read_imagei(image, at)) \
            : encode_float_channels(read_imagef(image, at), handle); \
        return pack_channels(color, handle); \
    } \
    static uint read_image_word(ACCESS image2d_t image, int x, int y) { \
        int size = get_texel_bytes(as_ulong(image)), shift = size / 2; \
        ulong bytes = 0; \
        for (int i = 0; i * size < 4 + (x & size - 1); i++) \
            bytes |= (ulong)read_texel_bits(image, (int2)((x >> shift) + i, y)) << 8 * size * i; \
        return bytes >> 8 * (x & size - 1); \
    }
IMAGE_WORD_READ(read_only)
IMAGE_WORD_READ(read_write)

#define IMAGE_WORD_WRITE(ACCESS) \
    static void write_image_word(ACCESS image2d_t image, int x, int y, uint word) { \
        ulong handle = as_ulong(image); \
        int size = get_texel_bytes(handle); \
        uint width = get_channel_bits(handle); \
        bool is_signed = is_signed_integer_image(handle) || get_channel_type(handle) <= CLK_SNORM_INT16; \
        for (int i = 0; i * size < 4; i++) { \
            uint4 offsets = (uint4)(0, 1, 2, 3) * width + (uint)(8 * size * i); \
            int4 channels = is_signed ? bitfield_extract_signed(word, offsets, width) \
                                      : as_int4(bitfield_extract_unsigned(word, offsets, width)); \
            int4 color = swizzle_to_rgba(channels, handle); \
            int2 at = (int2)((x >> size / 2) + i, y); \
            if (is_unsigned_integer_image(handle)) write_imageui(image, at, as_uint4(color)); \
            else if (is_signed_integer_image(handle)) write_imagei(image, at, color); \
            else write_imagef(image, at, decode_float_channels(color, handle)); \
        } \
    }
IMAGE_WORD_WRITE(write_only)
IMAGE_WORD_WRITE(read_write)

#define FOR_COMPONENTS_(X, a) X(0, a)
#define BLOCK_INDEX(i) (get_sub_group_local_id() + i * get_max_sub_group_size())
#define BLOCK_COLUMN (at.x + 4 * (int)get_sub_group_local_id())
#define READ_BUFFER_WORD(i, p) p[BLOCK_INDEX(i)]
#define WRITE_BUFFER_WORD(i, p) p[BLOCK_INDEX(i)] = ((uint *)&data)[i]
#define READ_IMAGE_WORD(i, image) read_image_word(image, BLOCK_COLUMN, at.y + i)
#define WRITE_IMAGE_WORD(i, image) write_image_word(image, BLOCK_COLUMN, at.y + i, ((uint *)&data)[i])

#define IMAGE_BLOCK_READ(N, ACCESS) \
    INTEL_SUB_GROUPS ACCESS_##ACCESS \
    uint##N intel_sub_group_block_read##N(ACCESS image2d_t image, int2 at) { \
        return (uint##N)(FOR_COMPONENTS(N, READ_IMAGE_WORD, image)); \
    }
#define IMAGE_BLOCK_WRITE(N, ACCESS) \
    INTEL_SUB_GROUPS ACCESS_##ACCESS \
    void intel_sub_group_block_write##N(ACCESS image2d_t image, int2 at, uint##N data) { \
        FOR_COMPONENTS(N, WRITE_IMAGE_WORD, image); \
    }
#define BLOCK_ACCESSES(N) \
    INTEL_SUB_GROUPS uint##N intel_sub_group_block_read##N(const global uint *p) { \
        return (uint##N)(FOR_COMPONENTS(N, READ_BUFFER_WORD, p)); \
    } \
    INTEL_SUB_GROUPS void intel_sub_group_block_write##N(global uint *p, uint##N data) { \
        FOR_COMPONENTS(N, WRITE_BUFFER_WORD, p); \
    } \
    IMAGE_BLOCK_READ(N, read_only) IMAGE_BLOCK_READ(N, read_write) \
    IMAGE_BLOCK_WRITE(N, write_only) IMAGE_BLOCK_WRITE(N, read_write)
BLOCK_ACCESSES()
BLOCK_ACCESSES(2)
BLOCK_ACCESSES(4)
BLOCK_ACCESSES(8)
