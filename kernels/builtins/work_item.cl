//! The work-item functions: ids and sizes of the NDRange.
//!
//! A launch may be several Vulkan dispatches, so Vulkan's ids count from the dispatch's first.

#define AXES(T, name, KIND, VALUE) \
    static INTRINSIC(KIND(VALUE(0))) T name##_x(void); \
    static INTRINSIC(KIND(VALUE(1))) T name##_y(void); \
    static INTRINSIC(KIND(VALUE(2))) T name##_z(void);
AXES(uint, __global_id, Builtin, GlobalId)
AXES(uint, __local_id, Builtin, LocalId)
AXES(uint, __group_id, Builtin, GroupId)
AXES(uint, __local_size, Builtin, LocalSize)
AXES(ulong, __base_global_id, DispatchParameter, BaseGlobalId)
AXES(ulong, __base_group_id, DispatchParameter, BaseGroupId)
AXES(ulong, __global_offset, DispatchParameter, GlobalOffset)
AXES(ulong, __global_size, DispatchParameter, GlobalSize)
AXES(ulong, __group_count, DispatchParameter, GroupCount)
AXES(uint, __enqueued_size, DispatchParameter, EnqueuedLocalSize)

#define ON_AXIS(axis, name, default_value) \
    (axis == 0 ? name##_x() : axis == 1 ? name##_y() : axis == 2 ? name##_z() : default_value)

INTRINSIC(DispatchParameter(WorkDim)) uint get_work_dim(void);

size_t get_global_id(uint axis) {
    return ON_AXIS(axis, __base_global_id, 0) + ON_AXIS(axis, __global_id, 0);
}

size_t get_group_id(uint axis) {
    return ON_AXIS(axis, __base_group_id, 0) + ON_AXIS(axis, __group_id, 0);
}

size_t get_local_id(uint axis) { return ON_AXIS(axis, __local_id, 0); }
size_t get_global_offset(uint axis) { return ON_AXIS(axis, __global_offset, 0); }
size_t get_global_size(uint axis) { return ON_AXIS(axis, __global_size, 1); }
size_t get_local_size(uint axis) { return ON_AXIS(axis, __local_size, 1); }
size_t get_num_groups(uint axis) { return ON_AXIS(axis, __group_count, 1); }
SINCE(200) size_t get_enqueued_local_size(uint axis) { return ON_AXIS(axis, __enqueued_size, 1); }

SINCE(200) size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - __global_offset_x();
    size_t y = get_global_id(1) - __global_offset_y();
    size_t z = get_global_id(2) - __global_offset_z();
    return (z * __global_size_y() + y) * __global_size_x() + x;
}

static uint __linearize_local_id(uint x, uint y, uint z) {
    return (z * __local_size_y() + y) * __local_size_x() + x;
}

static uint __get_local_linear_id(void) {
    return __linearize_local_id(__local_id_x(), __local_id_y(), __local_id_z());
}

static uint __get_work_group_size(void) {
    return __local_size_x() * __local_size_y() * __local_size_z();
}

SINCE(200) size_t get_local_linear_id(void) { return __get_local_linear_id(); }
