//! The runtime: OpenCL's objects as Rust values, implemented on Vulkan.
//!
//! The ICD layer validates handles, flags and bounds before it calls this crate. Objects are shared
//! through `Arc`, and a [`Command`] retains all that it uses until it completes. The modules form
//! layers, which `layering.rs` lists and checks. `docs/runtime.md` describes the design.

pub mod cache;
mod callback;
mod device;
mod dispatch;
mod error;
mod host;
pub mod identity;
pub mod interop;
mod kernel;
#[cfg(test)]
mod layering;
mod layout;
mod logger;
mod memory;
mod os;
pub mod printf;
pub mod program;
mod queue;
mod scheduler;
pub mod settings;
pub mod trace;
mod transfer;
mod vulkan;
mod worker;

pub use callback::{Callback, ErrorCallback};
pub use device::{Device, OperationFailure, TypeReport, devices, unsuitable_devices};
pub use dispatch::NdRange;
pub use error::{Error, Result};
pub use host::HostPtr;
pub use kernel::{Argument, Executable, Kernel, KernelLimits, Launch};
pub use layout::{ChannelOrder, ChannelType, ImageFormat, ImageShape, Pitches};
pub use memory::{Addressing, Buffer, Context, Image, InitialContents, MapStep, Sampler, SvmKind};
pub use os::now;
pub use queue::{Command, CommandBuffer, CopyLocation, LinearMemory, Queue, QueueOptions};
pub use scheduler::{Event, EventStatus, ProfilingInfo};
pub use vulcl_compiler as compiler;
pub use vulkan::{
    DeviceKind, ImageLimits, MemoryHandleType, PROFILES, Profile, Properties, SemaphoreHandleType,
    Unsuitable, Vendor, VendorInfo, list_common_api_extensions,
};
