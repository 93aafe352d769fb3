//! Turns a kernel of a linked program and an `NdRange` into Vulkan pipelines and dispatches.
//!
//! This layer has no OpenCL objects, so the driver's own kernels use it too.

mod driver;
mod grouping;
mod local_arguments;
mod pipelines;
mod plan;
mod scratch;
mod slices;
mod specialize;
mod tuning;

pub use driver::DriverProgram;
pub use grouping::{NdRange, WorkGroupRules};
pub use pipelines::{CompiledVariant, KernelPipelines, ProgramPipelines};
pub use plan::{ArgumentBounds, DispatchPlan, DispatchValues, list_argument_offsets};
