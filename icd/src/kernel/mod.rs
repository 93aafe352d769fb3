//! Kernel creation.

mod arguments;
mod info;
mod launch;

pub use arguments::*;
pub use info::*;
pub use launch::*;

use crate::ffi::*;
use crate::interop::SharedState;
use crate::memory::MemoryFlags;
use crate::program::Program;
use opencl_sys::*;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use vulcl::compiler::Signature;
use vulcl::{Executable, ImageShape};

pub struct Kernel {
    runtime: Mutex<vulcl::Kernel>,
    /// A copy of the runtime's signature, readable without the lock.
    signature: Signature,
    /// The image arguments, by index, if the context has several devices to check them against.
    images: Mutex<ImageArguments>,
    /// The arguments that must be acquired, by index.
    shared_arguments: Mutex<BTreeMap<usize, Weak<SharedState>>>,
    program: Ref<Program>,
}

type ImageArguments = BTreeMap<usize, (ImageShape, MemoryFlags)>;

impl_object!(
    Kernel,
    "kernel",
    CL_INVALID_KERNEL,
    fn check_acquired(&self, _name: &str) -> Result<()> {
        if !self.program.context.has_shared_objects.load(Relaxed) {
            return Ok(());
        }
        self.shared_arguments.lock().iter().try_for_each(|(index, shared)| {
            let name = format_args!("argument {index} of kernel '{}'", self.signature.name);
            shared.upgrade().map_or(Ok(()), |shared| shared.check_acquired(name))
        })
    }
);
impl_retain_release!(Kernel, clRetainKernel, clReleaseKernel);

impl Kernel {
    fn new(program: &Ref<Program>, runtime: vulcl::Kernel) -> Ref<Kernel> {
        program.kernel_count.fetch_add(1, Relaxed);
        let signature = runtime.signature().clone();
        Ref::new(Kernel {
            runtime: runtime.into(),
            signature,
            images: Mutex::default(),
            shared_arguments: Mutex::default(),
            program: program.clone(),
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernel_count.fetch_sub(1, Relaxed);
    }
}

fn create_runtime_kernel(executables: &[Arc<Executable>], name: &str) -> Result<vulcl::Kernel> {
    let kernel = vulcl::Kernel::new(executables, name).ok_or_else(|| {
        error!(CL_INVALID_KERNEL_NAME, "kernel_name '{name}' is not a kernel of program")
    })?;
    let get_parameter_kinds = |signature: &Signature| -> Vec<_> {
        signature.parameters.iter().map(|parameter| parameter.kind).collect()
    };
    let has_same_signature = |executable: &Arc<Executable>| {
        let mut kernels = executable.program().kernels();
        kernels.any(|other| {
            other.name == name
                && get_parameter_kinds(other) == get_parameter_kinds(kernel.signature())
        })
    };
    ensure!(
        executables.len() == 1 || executables.iter().all(has_same_signature),
        CL_INVALID_KERNEL_DEFINITION,
        "the parameters of kernel '{name}' differ between devices"
    );
    Ok(kernel)
}

#[apply(entry)]
fn clCreateKernel(program: Ref<Program>, kernel_name: StringParameter) -> Result<Ref<Kernel>> {
    let kernel_name = String::from_utf8_lossy(kernel_name.to_bytes()?);
    let kernel = create_runtime_kernel(&program.get_executables()?, &kernel_name)?;
    kernel.precompile();
    Ok(Kernel::new(&program, kernel))
}

#[apply(entry)]
fn clCreateKernelsInProgram(
    program: Ref<Program>,
    num_entries: cl_uint,
    array: *mut Handle,
    count: Out<cl_uint>,
) -> Result<()> {
    let (executables, names) = (program.get_executables()?, program.get_kernel_names()?);
    let kernels: Vec<_> =
        names.iter().filter_map(|name| create_runtime_kernel(&executables, name).ok()).collect();
    ensure!(
        array.is_null() || kernels.len() <= num_entries as usize,
        CL_INVALID_VALUE,
        "num_kernels is {num_entries}, but program has {} kernels",
        kernels.len()
    );
    count.write(kernels.len() as cl_uint);
    let handles = kernels.into_iter().map(|kernel| Kernel::new(&program, kernel).retain());
    // SAFETY: the array is null or has the stated capacity.
    unsafe { write_array(array, handles) };
    Ok(())
}

#[apply(entry)]
fn clCloneKernel(source_kernel: Ref<Kernel>) -> Result<Ref<Kernel>> {
    let clone = Kernel::new(&source_kernel.program, source_kernel.runtime.lock().clone());
    clone.images.lock().clone_from(&source_kernel.images.lock());
    clone.shared_arguments.lock().clone_from(&source_kernel.shared_arguments.lock());
    Ok(clone)
}
