//! Copies between global and local memory by a whole work-group.
//!
//! Copies are synchronous, so events carry no state and waiting is a barrier.
//! One side is in local memory, so counts fit in 32 bits.

#define STRIDED_COPY(T) \
    static void __copy_strided(T *to, size_t to_step, const T *from, size_t from_step, uint count) { \
        for (uint i = __get_local_linear_id(); i < count; i += __get_work_group_size()) \
            to[i * to_step] = from[i * from_step]; \
    }
#define STRIDED_COPIES(T) \
    STRIDED_COPY(T) STRIDED_COPY(T##2) STRIDED_COPY(T##4) STRIDED_COPY(T##8) \
    STRIDED_COPY(T##16)
FOR_UNSIGNED(STRIDED_COPIES)

// Elements of type T move as the unsigned type RAW of the same size.
#define ASYNC_COPY(T, RAW) \
    event_t async_work_group_copy(T *to, const T *from, size_t count, event_t event) { \
        __copy_strided((RAW *)to, 1, (const RAW *)from, 1, count); \
        return event; \
    } \
    event_t async_work_group_strided_copy( \
        local T *to, const global T *from, size_t count, size_t stride, event_t event) { \
        __copy_strided((local RAW *)to, 1, (const global RAW *)from, stride, count); \
        return event; \
    } \
    event_t async_work_group_strided_copy( \
        global T *to, const local T *from, size_t count, size_t stride, event_t event) { \
        __copy_strided((global RAW *)to, stride, (const local RAW *)from, 1, count); \
        return event; \
    }
#define ASYNC_COPIES(T) \
    ASYNC_COPY(T, UINT(T)) ASYNC_COPY(T##2, JOIN(UINT(T), 2)) ASYNC_COPY(T##3, JOIN(UINT(T), 4)) \
    ASYNC_COPY(T##4, JOIN(UINT(T), 4)) ASYNC_COPY(T##8, JOIN(UINT(T), 8)) \
    ASYNC_COPY(T##16, JOIN(UINT(T), 16))
FOR_SCALARS(ASYNC_COPIES)

/// Offsets, pitches and areas count elements.
REQUIRES(cl_khr_extended_async_copies) event_t async_work_group_copy_3D3D(
    void *to, size_t to_offset, const void *from, size_t from_offset,
    size_t element_bytes, size_t width, size_t lines, size_t planes,
    size_t from_pitch, size_t from_area, size_t to_pitch, size_t to_area, event_t event) {
    uint line_bytes = width * element_bytes, bytes = line_bytes * lines * planes;
    for (uint i = __get_local_linear_id(); i < bytes; i += __get_work_group_size()) {
        uint x = i % line_bytes, line = i / line_bytes;
        uint y = line % (uint)lines, z = line / (uint)lines;
        size_t source = (from_offset + z * from_area + y * from_pitch) * element_bytes + x;
        size_t target = (to_offset + z * to_area + y * to_pitch) * element_bytes + x;
        ((uchar *)to)[target] = ((const uchar *)from)[source];
    }
    return event;
}

REQUIRES(cl_khr_extended_async_copies) event_t async_work_group_copy_2D2D(
    void *to, size_t to_offset, const void *from, size_t from_offset,
    size_t element_bytes, size_t width, size_t lines,
    size_t from_pitch, size_t to_pitch, event_t event) {
    return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_bytes, width, lines,
                                      1, from_pitch, 0, to_pitch, 0, event);
}

void wait_group_events(int count, event_t *events) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/// Vulkan has no prefetch instruction.
void prefetch(const global void *p, size_t count) {}
