//! OpenCL C or Kernel SPIR-V in; Vulkan SPIR-V and kernel signatures out.
//!
//! ```text
//! source -> Object -> LinkedProgram -> Shader
//!    compile     link           per kernel and variant: the passes of `pipeline`, then `emit`
//! ```
//!
//! Compiling and linking find a program's errors. The costly steps after them run only for the
//! kernels that are launched. All steps recurse, and move to a stack of [`STACK_BYTES`] for it.

#![forbid(unsafe_code)]

mod analysis;
mod binary;
mod emit;
mod entry;
mod error;
mod legalize;
pub mod limits;
mod link;
mod object;
mod optimize;
mod pipeline;
mod program;
mod sanitize;
mod shader;
mod stack;
mod standalone;
mod structurize;
mod transform_utils;
mod workarounds;

pub use binary::{Binary, BinaryError, BinaryKind};
pub use error::*;
pub use link::GlobalsImage;
pub use object::*;
pub use pipeline::{PassTrace, get_pass_names, run_named_passes};
pub use program::*;
pub use sanitize::{AccessKind, MemoryViolation, PointerOrigin};
pub use shader::*;
pub use stack::on_large_stack;
pub use vulcl_clc as clc;
pub use vulcl_clc::features::{Feature, Features};
pub use vulcl_clc::options::{Options, OptionsError, Stage};
pub use vulcl_clc::{Header, Input};
pub use vulcl_ir as ir;
pub use vulcl_ir::{DispatchParameter, Parameter, ParameterKind, Signature, Target};
pub use vulcl_spirv::{SpirvModule, support as spirv_support};

/// The stack that the deepest accepted program needs.
pub const STACK_BYTES: usize = 256 << 20;
