//! The OpenCL host API, as an installable client driver.
//!
//! This crate validates parameters, manages handles and their reference counts, and calls the
//! runtime with Rust values. Each chapter of the API has a module, and `ffi` has what they share.

// Entry points keep the names and parameters that the specification gives them.
#![allow(non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc)]

mod buffer;
mod command_buffer;
mod context;
mod device;
mod dispatch;
mod event;
mod ffi;
mod image;
mod interop;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod svm;
mod unsupported;
