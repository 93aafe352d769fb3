//! What the reader accepts, as the device queries for SPIR-V report it.

use spirv::Capability::{self, *};
use std::ffi::CStr;
use vulcl_ir::Target;

/// The minor versions of SPIR-V 1.
pub const MINOR_VERSIONS: std::ops::Range<u32> = 0..7;

/// Debug information is accepted and dropped.
pub const INSTRUCTION_SETS: &[&CStr] = &[c"OpenCL.std", c"OpenCL.DebugInfo.100"];

const BASE_CAPABILITIES: &[Capability] = &[
    Addresses,
    AtomicFloat32AddEXT,
    AtomicFloat32MinMaxEXT,
    BitInstructions,
    DotProduct,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
    Float16Buffer,
    GenericPointer,
    GroupUniformArithmeticKHR,
    Groups,
    Int8,
    Int16,
    Int64,
    Kernel,
    Linkage,
    UniformDecoration,
    Vector16,
];
const IMAGE_CAPABILITIES: &[Capability] = &[
    BindlessImagesINTEL,
    Image1D,
    ImageBasic,
    ImageBuffer,
    LiteralSampler,
    Sampled1D,
    SampledBuffer,
];
const SUBGROUP_CAPABILITIES: &[Capability] = &[
    GroupNonUniform,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformClustered,
    GroupNonUniformRotateKHR,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformVote,
    SubgroupDispatch,
];

pub fn extensions(target: &Target) -> Vec<&'static CStr> {
    let mut extensions = vec![
        c"SPV_EXT_shader_atomic_float_add",
        c"SPV_EXT_shader_atomic_float_min_max",
        c"SPV_KHR_bit_instructions",
        c"SPV_KHR_expect_assume",
        c"SPV_KHR_integer_dot_product",
        c"SPV_KHR_linkonce_odr",
        c"SPV_KHR_no_integer_wrap_decoration",
        c"SPV_KHR_non_semantic_info",
        c"SPV_KHR_uniform_group_instructions",
    ];
    extensions.extend(target.features.subgroup_size.map(|_| c"SPV_KHR_subgroup_rotate"));
    extensions.extend(target.features.images.then_some(c"SPV_INTEL_bindless_images"));
    extensions
}

pub fn capabilities(target: &Target) -> Vec<u32> {
    let groups: [(bool, &[Capability]); 8] = [
        (true, BASE_CAPABILITIES),
        (target.features.images, IMAGE_CAPABILITIES),
        (target.features.images && target.features.read_write_images, &[ImageReadWrite]),
        (target.features.subgroup_size.is_some(), SUBGROUP_CAPABILITIES),
        (target.features.half.is_some(), &[Float16]),
        (target.features.double.is_some(), &[Float64]),
        (target.features.int64_atomics, &[Int64Atomics]),
        (
            target.features.int64_atomics && target.features.double.is_some(),
            &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT],
        ),
    ];
    let held = groups.into_iter().filter(|&(held, _)| held).flat_map(|(_, group)| group);
    held.map(|&capability| capability as u32).collect()
}
