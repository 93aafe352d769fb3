//! The host API, with one module per topic, and the behavior of the library inside a process.

#[macro_use]
mod support;

mod argument_specialization;
mod arguments;
mod background_compilation;
mod buffers;
mod cache;
mod checked;
mod clock_hold;
mod coarsening;
mod command_buffers;
mod devices;
mod dialect;
mod fault_injection;
mod gpu_profiles;
mod host_resources;
mod image_handles;
mod images;
mod interop;
mod large_buffers;
mod limits;
mod ordering;
mod prediction;
mod printf;
mod process;
mod programs;
mod queues;
mod samplers;
mod self_test;
mod sequences;
mod software_doubles;
mod spirv;
mod streams;
mod svm;
mod threads;
mod tuning;
