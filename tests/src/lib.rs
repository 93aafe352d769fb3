//! A small OpenCL client over the system's ICD loader, for the tests and the benchmark.
//!
//! It does not depend on vulcl's internals. Objects are reference counted as in C: `clone` retains
//! and `drop` releases. Calls that it does not wrap are made through [`sys`], with [`Object::raw`],
//! [`check_status`], [`call_with_errcode`] and [`Queue::enqueue`].
//!
//! Test programs also run on machines without cargo, in a copy of the `tests` directory, so they
//! refer to their data by relative paths.

mod context;
mod error;
pub mod gl;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
mod random;
mod session;
pub mod sys;

pub use bytemuck::{self, Pod};
pub use context::Context;
pub use error::{Error, Result, StatusCode, call_with_errcode, check_status};
pub use memory::{Buffer, ImageShape, Memory, Sampler};
pub use object::{Object, query_info};
pub use platform::{Device, Platform};
pub use program::{Argument, Kernel, Local, Program};
pub use queue::{Event, NdRange, Queue};
pub use random::Random;
pub use session::Session;
