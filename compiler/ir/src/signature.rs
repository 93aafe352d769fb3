//! A kernel as it was declared. Optimization never changes it.

use crate::ImageDim;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_local_size: Option<[u32; 3]>,
    pub required_subgroup_size: Option<u32>,
    /// Whether it reaches a function of `cl_intel_subgroups`. The linker sets it.
    pub uses_intel_subgroups: bool,
    /// How many sub-groups each work-group must have.
    pub required_subgroups: Option<u32>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// Whether the global size must be a multiple of the local size.
    pub uniform_groups: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// The text of `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    pub kind: ParameterKind,
    /// These three are the bits of `CL_KERNEL_ARG_TYPE_QUALIFIER`.
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

/// What `clSetKernelArg` takes, and how the kernel's function receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A global pointer.
    Global,
    /// A global pointer too.
    Constant,
    /// A local pointer to memory aligned to `align`.
    Local { align: u32 },
    /// A scalar or vector of `size` bytes, as one function parameter per component.
    Value { size: u32, component_count: u8 },
    /// A struct or union, as a private pointer to a copy that the kernel may change.
    Aggregate { size: u32, align: u32 },
    /// An `I64` handle, whose bits the runtime and the image built-ins agree on.
    Image { dim: ImageDim, depth: bool, access: ImageAccess },
    /// An `I32` of OpenCL C's `CLK_` sampler bits.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl ParameterKind {
    /// How many bytes the runtime supplies at a launch.
    pub fn argument_bytes(self) -> u32 {
        match self {
            Self::Global | Self::Constant | Self::Image { .. } => 8,
            Self::Value { size, .. } | Self::Aggregate { size, .. } => size,
            Self::Sampler => 4,
            Self::Local { .. } => 0,
        }
    }
}
