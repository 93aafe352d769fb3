//! PTX's logic, shifts, bit fields and byte permutations.

#define PTX_LOGIC(TYPE, T) \
    INTRINSIC(And) T PTX(and, TYPE)(T a, T b); \
    INTRINSIC(Or) T PTX(or, TYPE)(T a, T b); \
    INTRINSIC(Xor) T PTX(xor, TYPE)(T a, T b);
PTX_LOGIC(pred, bool)
bool __ptx_not_pred(bool a) { return !a; }

// A shift count is clamped to the width, and not masked as in OpenCL C.
#define PTX_BIT_OPERATIONS(TYPE, T) \
    PTX_LOGIC(TYPE, T) \
    T PTX(not, TYPE)(T a) { return ~a; } \
    T PTX(cnot, TYPE)(T a) { return a == 0; } \
    T PTX(shl, TYPE)(T a, uint count) { return count < BITS(T) ? a << count : 0; } \
    T PTX(shr, TYPE)(T a, uint count) { \
        if (IS_SIGNED(T)) return a >> min(count, BITS(T) - 1u); \
        return count < BITS(T) ? a >> count : 0; \
    }
FOR_PTX_INTEGERS(PTX_BIT_OPERATIONS)

/// The `count` lowest bits, for any count.
#define PTX_LOW_BITS(TYPE, count) (~PTX(shl, TYPE)(-1, count))

#define PTX_BIT_FIELDS(TYPE, T) \
    uint PTX(popc, TYPE)(T a) { return popcount(a); } \
    uint PTX(clz, TYPE)(T a) { return clz(a); } \
    T PTX(brev, TYPE)(T a) { return bit_reverse(a); } \
    uint PTX(bfind, TYPE)(T a) { return BITS(T) - 1 - clz(a < 0 ? ~a : a); } \
    uint PTX(bfind_shiftamt, TYPE)(T a) { \
        uint position = PTX(bfind, TYPE)(a); \
        return position == UINT_MAX ? position : BITS(T) - 1 - position; \
    } \
    T PTX(bfe, TYPE)(T a, uint position, uint length) { \
        T shifted = PTX(shr, TYPE)(a, position & 0xff); \
        if (!IS_SIGNED(T)) return shifted & PTX_LOW_BITS(TYPE, length & 0xff); \
        return bitfield_extract_signed(shifted, 0u, min(length & 0xff, (uint)BITS(T))); \
    } \
    T PTX(bfi, TYPE)(T field, T base, uint position, uint length) { \
        T mask = PTX(shl, TYPE)(PTX_LOW_BITS(TYPE, length & 0xff), position & 0xff); \
        return bitselect(base, field << position, mask); \
    }
FOR_PTX_WORDS(PTX_BIT_FIELDS)

uint __ptx_szext_clamp_u32(uint a, uint length) { return a & PTX_LOW_BITS(u32, length); }
uint __ptx_szext_wrap_u32(uint a, uint length) { return __ptx_szext_clamp_u32(a, length & 31); }
int __ptx_szext_clamp_s32(int a, uint length) { return bitfield_extract_signed(a, 0u, min(length, 32u)); }
int __ptx_szext_wrap_s32(int a, uint length) { return __ptx_szext_clamp_s32(a, length & 31); }

uint __ptx_bmsk_clamp_u32(uint position, uint length) {
    return __ptx_shl_u32(PTX_LOW_BITS(u32, length), position);
}
uint __ptx_bmsk_wrap_u32(uint position, uint length) {
    return __ptx_bmsk_clamp_u32(position & 31, length & 31);
}

uint __ptx_shf_r_wrap_u32(uint low, uint high, uint count) {
    return __funnel_shift_right(low, high, count);
}
uint __ptx_shf_r_clamp_u32(uint low, uint high, uint count) {
    return count < 32 ? __funnel_shift_right(low, high, count) : high;
}
uint __ptx_shf_l_wrap_u32(uint low, uint high, uint count) {
    return count & 31 ? __funnel_shift_right(low, high, -count) : high;
}
uint __ptx_shf_l_clamp_u32(uint low, uint high, uint count) {
    return count < 32 ? __ptx_shf_l_wrap_u32(low, high, count) : low;
}

/// Evaluates the algebraic normal form, of which a constant table leaves few terms.
uint __ptx_lop3_u32(uint a, uint b, uint c, uint table) {
    table ^= (table & 0x55) << 1;
    table ^= (table & 0x33) << 2;
    table ^= (table & 0x0f) << 4;
#define TERM(index, product) (-(table >> index & 1) & (product))
    return TERM(0, ~0u) ^ TERM(1, c) ^ TERM(2, b) ^ TERM(3, b & c) ^ TERM(4, a) ^ TERM(5, a & c) ^
           TERM(6, a & b) ^ TERM(7, a & b & c);
#undef TERM
}

/// Bits 0 to 2 of `selector` pick a byte of `high:low`, and bit 3 replicates its sign.
static uint __select_byte(uint low, uint high, uint selector) {
    uint byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
    return selector & 8 ? (byte >> 7) * 0xff : byte;
}

uint __ptx_prmt_u32(uint low, uint high, uint selectors) {
    return __select_byte(low, high, selectors) | __select_byte(low, high, selectors >> 4) << 8 |
           __select_byte(low, high, selectors >> 8) << 16 |
           __select_byte(low, high, selectors >> 12) << 24;
}

// `table` has the four selector words that the low two bits of `index` choose from.
#define PTX_PERMUTATION_MODE(mode, table) \
    uint __ptx_prmt_u32_##mode(uint low, uint high, uint index) { \
        return __ptx_prmt_u32(low, high, table >> 16 * (index & 3)); \
    }
PTX_PERMUTATION_MODE(f4e, 0x6543543243213210ul)
PTX_PERMUTATION_MODE(b4e, 0x0123701267015670ul)
PTX_PERMUTATION_MODE(rc8, 0x3333222211110000ul)
PTX_PERMUTATION_MODE(ecl, 0x3333322232113210ul)
PTX_PERMUTATION_MODE(ecr, 0x3210221011100000ul)
PTX_PERMUTATION_MODE(rc16, 0x3232101032321010ul)
