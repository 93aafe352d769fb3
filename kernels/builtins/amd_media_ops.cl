//! `cl_amd_media_ops` and `cl_amd_media_ops2`.

/// The sum of the absolute differences of the four bytes.
static uint __sum_byte_differences(uint x, uint y) {
    uchar4 differences = abs_diff(as_uchar4(x), as_uchar4(y));
    return differences.x + differences.y + differences.z + differences.w;
}

uint amd_pack(float4 x) { return as_uint(convert_uchar4(convert_uint4(x))); }
COMPONENTWISE float amd_unpack0(uint x) { return x & 0xff; }
COMPONENTWISE float amd_unpack1(uint x) { return x >> 8 & 0xff; }
COMPONENTWISE float amd_unpack2(uint x) { return x >> 16 & 0xff; }
COMPONENTWISE float amd_unpack3(uint x) { return x >> 24; }

COMPONENTWISE uint amd_bitalign(uint high, uint low, uint count) {
    return __funnel_shift_right(low, high, count);
}
COMPONENTWISE uint amd_bytealign(uint high, uint low, uint count) {
    return __funnel_shift_right(low, high, count * 8);
}

COMPONENTWISE uint amd_lerp(uint x, uint y, uint round_up) {
    return (x & y) + ((x ^ y) >> 1 & 0x7f7f7f7f) + ((x ^ y) & round_up & 0x01010101);
}

COMPONENTWISE uint amd_sad(uint x, uint y, uint sum) { return sum + __sum_byte_differences(x, y); }
COMPONENTWISE uint amd_sadhi(uint x, uint y, uint sum) {
    return sum + (__sum_byte_differences(x, y) << 16);
}
uint amd_sad4(uint4 x, uint4 y, uint sum) {
    uint4 sums = amd_sad(x, y, 0u);
    return sum + sums.x + sums.y + sums.z + sums.w;
}
/// Skips the bytes that are zero in `y`.
COMPONENTWISE uint amd_msad(uint x, uint y, uint sum) {
    return amd_sad(x & as_uint(as_uchar4(y) != (uchar4)0), y, sum);
}
COMPONENTWISE uint amd_sadw(uint x, uint y, uint sum) {
    ushort2 differences = abs_diff(as_ushort2(x), as_ushort2(y));
    return sum + differences.x + differences.y;
}
COMPONENTWISE uint amd_sadd(uint x, uint y, uint sum) { return sum + abs_diff(x, y); }

// Applies `function` at four byte offsets of `x`, with four 16-bit sums.
#define QUAD_SAD(name, function) \
    COMPONENTWISE ulong name(ulong x, uint y, ulong sums) { \
        uint4 windows = convert_uint4((ulong4)x >> (ulong4)(0, 8, 16, 24)); \
        return as_ulong(convert_ushort4(function(windows, y, convert_uint4(as_ushort4(sums))))); \
    }
QUAD_SAD(amd_qsad, amd_sad)
QUAD_SAD(amd_mqsad, amd_msad)

COMPONENTWISE uint amd_bfm(uint width, uint offset) { return ((1u << width) - 1) << offset; }

COMPONENTWISE uint amd_bfe(uint x, uint offset, uint width) { return x >> offset & (1u << width) - 1; }
COMPONENTWISE int amd_bfe(int x, uint offset, uint width) {
    return bitfield_extract_signed(x >> offset, 0u, width & 31);
}

#define THREE_WAY_BOUNDS(T, MINIMUM, MAXIMUM) \
    COMPONENTWISE T amd_min3(T x, T y, T z) { return MINIMUM(MINIMUM(x, y), z); } \
    COMPONENTWISE T amd_max3(T x, T y, T z) { return MAXIMUM(MAXIMUM(x, y), z); } \
    COMPONENTWISE T amd_median3(T x, T y, T z) { \
        return MAXIMUM(MINIMUM(x, y), MINIMUM(MAXIMUM(x, y), z)); \
    }
THREE_WAY_BOUNDS(int, min, max)
THREE_WAY_BOUNDS(uint, min, max)
THREE_WAY_BOUNDS(float, fmin, fmax)
