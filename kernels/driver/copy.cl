//! Copies a box of many rows. A work-item moves one element, and pitches are in bytes.

#define COPY(T) \
    kernel void copy_##T(global const uchar *from, ulong from_row, ulong from_slice, \
                         global uchar *to, ulong to_row, ulong to_slice) { \
        size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
        global const T *source = (global const T *)(from + y * from_row + z * from_slice); \
        global T *target = (global T *)(to + y * to_row + z * to_slice); \
        target[x] = source[x]; \
    }

COPY(uchar)
COPY(uint)
COPY(uint4)
