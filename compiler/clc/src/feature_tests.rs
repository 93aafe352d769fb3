//! The attributes and `__builtin_` functions that `__has_attribute` and `__has_builtin` report.

/// The attributes that programs may use and that have an effect.
const SUPPORTED_ATTRIBUTES: &str = "aligned always_inline ext_vector_type \
    intel_reqd_sub_group_size mode noinline opencl_unroll_hint overloadable packed \
    reqd_sub_group_size reqd_work_group_size vec_type_hint vector_size weak work_group_size_hint";

/// Attributes that do not affect results, and are ignored without a warning.
const IGNORED_ATTRIBUTES: &str = "amdgpu_flat_work_group_size amdgpu_num_sgpr amdgpu_num_vgpr \
    amdgpu_waves_per_eu annotate artificial cold const convergent deprecated endian fallthrough \
    flatten format gnu_inline hot leaf malloc may_alias nodebug noduplicate nonnull noreturn nosvm \
    nothrow optnone pure returns_nonnull unused used visibility warn_unused_result";

/// Attributes that change a program's meaning and are not implemented, so that using one is an error.
const REJECTED_ATTRIBUTES: &str = "address_space alias blocks cleanup constructor destructor \
    device_kernel enable_if ifunc intel_reqd_workgroup_walk_order internal_linkage matrix_type \
    neon_polyvector_type neon_vector_type opencl_constant opencl_generic opencl_global \
    opencl_global_device opencl_global_host opencl_local opencl_private pass_dynamic_object_size \
    pass_object_size qcom_reqd_sub_group_size scalar_storage_order transparent_union weakref";

/// The value of `__has_attribute(word)`.
pub fn has_attribute(word: &str) -> bool {
    let mut known = SUPPORTED_ATTRIBUTES.split(' ').chain(IGNORED_ATTRIBUTES.split(' '));
    known.any(|name| name == normalize_attribute_name(word))
}

pub fn is_rejected_attribute(name: &str) -> bool {
    REJECTED_ATTRIBUTES.split(' ').any(|rejected| rejected == name)
}

/// `__packed__` is `packed`.
pub fn normalize_attribute_name(word: &str) -> &str {
    word.strip_circumfix("__", "__").unwrap_or(word)
}

/// What follows `__builtin_` in the names that the front end or the library has, less any type suffix.
const CLANG_BUILTINS: &str = "abs add_overflow addc addressof assume assume_aligned astype \
    bit_cast bitreverse bswap choose_expr clrsb clz constant_p convertvector ctz expect \
    expect_with_probability ffs huge_val inf labs llabs load_half memcmp memcpy memmove memset \
    mul_overflow nan nontemporal_load nontemporal_store offsetof parity popcount prefetch \
    rotateleft rotateright shufflevector store_half sub_overflow subc types_compatible_p \
    unpredictable unreachable";

/// The value of `__has_builtin(name)`.
pub fn has_builtin(name: &str) -> bool {
    let suffixes = ["", "f", "l", "ll", "8", "16", "32", "64"];
    let mut rests = CLANG_BUILTINS
        .split(' ')
        .filter_map(|known| name.strip_prefix("__builtin_")?.strip_prefix(known));
    rests.any(|rest| suffixes.contains(&rest))
}
