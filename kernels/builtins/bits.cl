//! Counting, moving and extracting the bits of integers.
//!
//! The device counts and reverses 32-bit words only.

#define EXTENDED_BIT_OP REQUIRES(cl_khr_extended_bit_ops) COMPONENTWISE

#define BIT_COUNTS_32(T) \
    SINCE(120) COMPONENTWISE T popcount(T x) { return __popcount((UINT(T))x); } \
    COMPONENTWISE T clz(T x) { return BITS(T) - 1 - __highest_bit((UINT(T))x); } \
    EXTENDED_BIT_OP T bit_reverse(T x) { return __bit_reverse(x) >> (32 - BITS(T)); }
BIT_COUNTS_32(char)
BIT_COUNTS_32(uchar)
BIT_COUNTS_32(short)
BIT_COUNTS_32(ushort)
BIT_COUNTS_32(int)
BIT_COUNTS_32(uint)

#define BIT_COUNTS_64(T) \
    SINCE(120) COMPONENTWISE T popcount(T x) { return __popcount(x >> 32) + __popcount(x); } \
    COMPONENTWISE T clz(T x) { \
        uint high = x >> 32; \
        return high ? clz(high) : 32 + clz((uint)x); \
    } \
    EXTENDED_BIT_OP T bit_reverse(T x) { \
        return upsample(__bit_reverse(x), __bit_reverse(x >> 32)); \
    }
BIT_COUNTS_64(long)
BIT_COUNTS_64(ulong)

#define BIT_OPERATIONS(T) \
    SINCE(200) COMPONENTWISE T ctz(T x) { return popcount((T)(~x & ((UINT(T))x - 1))); } \
    COMPONENTWISE T rotate(T x, T count) { \
        UINT(T) bits = x, left = count & (BITS(T) - 1); \
        return bits << left | bits >> (BITS(T) - left); \
    } \
    EXTENDED_BIT_OP T bitfield_insert(T base, T insert, uint offset, uint count) { \
        UINT(T) field = LOW_BITS(T, count) << offset; \
        return (base & ~field) | ((UINT(T))insert << offset & field); \
    } \
    EXTENDED_BIT_OP UINT(T) bitfield_extract_unsigned(T base, uint offset, uint count) { \
        return (UINT(T))base >> offset & LOW_BITS(T, count); \
    } \
    EXTENDED_BIT_OP INT(T) bitfield_extract_signed(T base, uint offset, uint count) { \
        INT(T) at_top = (UINT(T))base << (BITS(T) - offset - count); \
        return count ? at_top >> (BITS(T) - count) : 0; \
    }
#define LOW_BITS(T, count) (count ? MAX(UINT(T)) >> (BITS(T) - count) : 0)
FOR_INTEGERS(BIT_OPERATIONS)

/// The low word of the 64-bit `high:low` shifted right by `count % 32`.
static uint __funnel_shift_right(uint low, uint high, uint count) {
    return count & 31 ? low >> count | high << -count : low;
}
