//! The one list of language extensions and optional features, and which a device has.
//!
//! The preprocessor defines macros from it, and the runtime reports it beside its own extensions.

use vulcl_ir::Target;

/// A name with its major, minor and patch version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    pub name: &'static str,
    pub version: [u32; 3],
}

/// What a device must have.
#[derive(Clone, Copy)]
enum Requirement {
    Nothing,
    Embedded,
    Half,
    Double,
    Int64Atomics,
    DoubleAtomics,
    Images,
    ImageHandles,
    ReadWriteImages,
    Subgroups,
    SubgroupProgress,
    /// Sub-groups that PTX's warps of 32 work-items divide evenly.
    Warps,
}

use Requirement::*;

/// Each with its major version.
const EXTENSIONS: &[(&str, u32, Requirement)] = &[
    ("cl_amd_media_ops", 1, Nothing),
    ("cl_amd_media_ops2", 1, Nothing),
    ("cl_ext_float_atomics", 1, Nothing),
    ("cl_intel_required_subgroup_size", 1, Subgroups),
    ("cl_intel_subgroups", 1, Subgroups),
    ("cl_khr_3d_image_writes", 1, Images),
    ("cl_khr_byte_addressable_store", 1, Nothing),
    ("cl_khr_depth_images", 1, Images),
    ("cl_khr_expect_assume", 1, Nothing),
    ("cl_khr_extended_async_copies", 1, Nothing),
    ("cl_khr_extended_bit_ops", 1, Nothing),
    ("cl_khr_fp16", 1, Half),
    ("cl_khr_fp64", 1, Double),
    ("cl_khr_global_int32_base_atomics", 1, Nothing),
    ("cl_khr_global_int32_extended_atomics", 1, Nothing),
    ("cl_khr_image2d_from_buffer", 1, Images),
    ("cl_khr_int64_base_atomics", 1, Int64Atomics),
    ("cl_khr_int64_extended_atomics", 1, Int64Atomics),
    ("cl_khr_integer_dot_product", 2, Nothing),
    ("cl_khr_local_int32_base_atomics", 1, Nothing),
    ("cl_khr_local_int32_extended_atomics", 1, Nothing),
    ("cl_khr_subgroup_ballot", 1, Subgroups),
    ("cl_khr_subgroup_clustered_reduce", 1, Subgroups),
    ("cl_khr_subgroup_extended_types", 1, Subgroups),
    ("cl_khr_subgroup_non_uniform_arithmetic", 1, Subgroups),
    ("cl_khr_subgroup_non_uniform_vote", 1, Subgroups),
    ("cl_khr_subgroup_rotate", 1, Subgroups),
    ("cl_khr_subgroup_shuffle", 1, Subgroups),
    ("cl_khr_subgroup_shuffle_relative", 1, Subgroups),
    ("cl_khr_subgroups", 1, SubgroupProgress),
    ("cl_vulcl_image_handles", 1, ImageHandles),
    ("cles_khr_int64", 1, Embedded),
];

const OPTIONAL_FEATURES: &[(&str, Requirement)] = &[
    ("__opencl_c_3d_image_writes", Images),
    ("__opencl_c_atomic_order_acq_rel", Nothing),
    ("__opencl_c_atomic_order_seq_cst", Nothing),
    ("__opencl_c_atomic_scope_all_devices", Nothing),
    ("__opencl_c_atomic_scope_device", Nothing),
    ("__opencl_c_ext_fp32_global_atomic_add", Nothing),
    ("__opencl_c_ext_fp32_global_atomic_min_max", Nothing),
    ("__opencl_c_ext_fp32_local_atomic_add", Nothing),
    ("__opencl_c_ext_fp32_local_atomic_min_max", Nothing),
    ("__opencl_c_ext_fp64_global_atomic_add", DoubleAtomics),
    ("__opencl_c_ext_fp64_global_atomic_min_max", DoubleAtomics),
    ("__opencl_c_ext_fp64_local_atomic_add", DoubleAtomics),
    ("__opencl_c_ext_fp64_local_atomic_min_max", DoubleAtomics),
    ("__opencl_c_fp64", Double),
    ("__opencl_c_generic_address_space", Nothing),
    ("__opencl_c_images", Images),
    ("__opencl_c_int64", Nothing),
    ("__opencl_c_integer_dot_product_input_4x8bit", Nothing),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", Nothing),
    ("__opencl_c_program_scope_global_variables", Nothing),
    ("__opencl_c_read_write_images", ReadWriteImages),
    ("__opencl_c_subgroups", Subgroups),
    ("__opencl_c_work_group_collective_functions", Nothing),
];

/// What only the library's `REQUIRES` can name.
const INTERNAL_FEATURES: &[(&str, Requirement)] = &[("warps", Warps)];

fn filter_extensions(is_met: impl Fn(Requirement) -> bool) -> impl Iterator<Item = Feature> {
    let held = EXTENSIONS.iter().filter(move |&&(.., need)| is_met(need));
    held.map(|&(name, major, _)| Feature { name, version: [major, 0, 0] })
}

/// The language as one device has it.
#[derive(Clone, Debug)]
pub struct Features {
    target: Target,
}

impl Features {
    pub fn for_target(target: &Target) -> Features {
        Features { target: target.clone() }
    }

    /// Every feature, as the built-in library is compiled.
    pub fn all() -> Features {
        Features { target: Target::generic() }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The extensions that have a macro, for `CL_DEVICE_EXTENSIONS`.
    pub fn extensions(&self) -> impl Iterator<Item = Feature> {
        filter_extensions(|need| self.meets_requirement(need))
    }

    /// Those of them that every device has.
    pub fn platform_extensions() -> impl Iterator<Item = Feature> {
        filter_extensions(|need| matches!(need, Nothing))
    }

    /// `CL_DEVICE_OPENCL_C_FEATURES`. Their macros exist from OpenCL C 2.0 on.
    pub fn optional_features(&self) -> impl Iterator<Item = Feature> {
        let held = OPTIONAL_FEATURES.iter().filter(|&&(_, need)| self.meets_requirement(need));
        held.map(|&(name, _)| Feature { name, version: [3, 0, 0] })
    }

    /// Whether the device has an extension or optional feature, whatever the language version.
    pub fn has(&self, name: &str) -> bool {
        self.extensions().chain(self.optional_features()).any(|feature| feature.name == name)
            || self.target.features.api_extensions.iter().any(|extension| extension == name)
            || INTERNAL_FEATURES
                .iter()
                .any(|&(internal, need)| internal == name && self.meets_requirement(need))
    }

    fn meets_requirement(&self, need: Requirement) -> bool {
        match need {
            Nothing => true,
            Embedded => self.target.features.embedded,
            Half => self.target.features.half.is_some(),
            Double => self.target.features.double.is_some(),
            Int64Atomics => self.target.features.int64_atomics,
            DoubleAtomics => self.meets_requirement(Double) && self.meets_requirement(Int64Atomics),
            Images => self.target.features.images,
            ImageHandles => self.target.features.images && self.target.features.descriptor_indexing,
            ReadWriteImages => {
                self.target.features.images && self.target.features.read_write_images
            }
            Subgroups => self.target.features.subgroup_size.is_some(),
            SubgroupProgress => {
                self.meets_requirement(Subgroups) && self.target.features.subgroup_forward_progress
            }
            Warps => self.target.features.subgroup_size >= Some(32),
        }
    }
}
