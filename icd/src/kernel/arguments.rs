//! Setting a kernel's arguments. The declaration of a parameter alone determines what it accepts.

use super::Kernel;
use crate::context::Context;
use crate::ffi::*;
use crate::memory::Memory;
use crate::sampler::Sampler;
use crate::svm;
use opencl_sys::*;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vulcl::compiler::ir::{ImageAccess, ImageDim};
use vulcl::compiler::{Parameter, ParameterKind};
use vulcl::{Argument, Buffer, ChannelOrder, Image};

/// One parameter of a kernel. `Display` formats it for error messages.
#[derive(Clone, Copy)]
pub(super) struct KernelParameter<'a> {
    kernel: &'a Kernel,
    index: usize,
    pub declaration: &'a Parameter,
}

impl fmt::Display for KernelParameter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Parameter { type_name, name, .. } = self.declaration;
        write!(f, "argument {} ({type_name} {name})", self.index)
    }
}

impl Kernel {
    pub(super) fn get_parameter(&self, index: cl_uint) -> Result<KernelParameter<'_>> {
        let (index, parameters) = (index as usize, &self.signature.parameters);
        let parameter = parameters.get(index).ok_or_else(|| {
            let (name, count) = (&self.signature.name, parameters.len());
            error!(
                CL_INVALID_ARG_INDEX,
                "arg_index is {index}, but kernel '{name}' has {count} arguments"
            )
        })?;
        Ok(KernelParameter { kernel: self, index, declaration: parameter })
    }

    fn context(&self) -> &Context {
        &self.program.context
    }
}

impl KernelParameter<'_> {
    fn set_value(self, value: Argument) -> Result<()> {
        self.set_memory(value, None)
    }

    /// `memory` is the object that `value` refers to, if any.
    fn set_memory(self, value: Argument, memory: Option<&Memory>) -> Result<()> {
        self.kernel.runtime.lock().set_argument(self.index, value);
        if self.kernel.context().has_shared_objects.load(Relaxed) {
            let mut shared_arguments = self.kernel.shared_arguments.lock();
            match memory.and_then(|memory| memory.shared.as_ref()) {
                Some(shared) => shared_arguments.insert(self.index, Arc::downgrade(shared)),
                None => shared_arguments.remove(&self.index),
            };
        }
        Ok(())
    }

    /// `allocation` is the buffer that contains `address`, and the offset in it.
    fn set_pointer(self, address: u64, allocation: Option<(Arc<Buffer>, u64)>) -> Result<()> {
        match allocation {
            Some((buffer, offset)) => self.set_value(Argument::Buffer(&buffer, offset)),
            None => self.set_value(Argument::Address(address)),
        }
    }

    fn set_svm_pointer(self, pointer: *const c_void) -> Result<()> {
        let (context, address) = (self.kernel.context(), pointer.addr() as u64);
        svm::check_context_has_svm(context)?;
        let is_pointer =
            matches!(self.declaration.kind, ParameterKind::Global | ParameterKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "{self} is not a global or constant pointer");
        self.set_pointer(address, context.runtime.find_svm_allocation(address))
    }

    fn resolve_memory(self, handle: Handle) -> Result<Ref<Memory>> {
        let memory = Ref::<Memory>::from_handle(handle, self)?;
        self.kernel.context().check_same_context(&memory.context, "arg_value")?;
        Ok(memory)
    }

    fn check_image(
        self,
        memory: &Memory,
        (dim, depth, access): (ImageDim, bool, ImageAccess),
    ) -> Result<&Arc<Image>> {
        let image = memory.as_image()?;
        let shape = image.shape();
        ensure!(
            shape.dim == dim && (shape.format.order == ChannelOrder::Depth || !depth),
            CL_INVALID_MEM_OBJECT,
            "{self} cannot be set to a {:?} image of {:?}",
            shape.dim,
            shape.format
        );
        let forbidden_flags = match access {
            ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
            ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
            ImageAccess::ReadWrite => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
        };
        ensure!(
            !memory.flags.intersects(forbidden_flags),
            CL_INVALID_ARG_VALUE,
            "{self} is {access:?}, which the image's CL_MEM_FLAGS {:#x} forbids",
            memory.flags.0
        );
        Ok(image)
    }
}

#[apply(entry)]
fn clSetKernelArg(
    kernel: Ref<Kernel>,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let parameter = kernel.get_parameter(index)?;
    let bytes = |expected_size: usize| {
        ensure!(
            size == expected_size,
            CL_INVALID_ARG_SIZE,
            "arg_size is {size}, but {parameter} requires {expected_size}"
        );
        // SAFETY: `value` is null or has `size` bytes.
        Ok(unsafe { try_make_slice(value.cast::<u8>(), size) })
    };
    let handle = || -> Result<Handle> {
        let word = bytes(size_of::<Handle>())?.and_then(<[u8]>::first_chunk);
        Ok(std::ptr::without_provenance_mut(word.map_or(0, |&word| usize::from_ne_bytes(word))))
    };
    match parameter.declaration.kind {
        ParameterKind::Value { size, .. } | ParameterKind::Aggregate { size, .. } => {
            let bytes = bytes(size as usize)?;
            let null = || error!(CL_INVALID_ARG_VALUE, "arg_value is NULL for {parameter}");
            parameter.set_value(Argument::Bytes(bytes.ok_or_else(null)?))
        }
        ParameterKind::Global | ParameterKind::Constant if value.is_null() && size == 0 => {
            parameter.set_value(Argument::Address(0))
        }
        ParameterKind::Global | ParameterKind::Constant => match handle()? {
            null if null.is_null() => parameter.set_value(Argument::Address(0)),
            handle => {
                let memory = parameter.resolve_memory(handle)?;
                parameter.set_memory(Argument::Buffer(memory.as_buffer()?, 0), Some(&memory))
            }
        },
        ParameterKind::Local { .. } => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value is {value:?}, but must be NULL for the local pointer {parameter}"
            );
            parameter.set_value(Argument::Local(size as u64))
        }
        ParameterKind::Image { dim, depth, access } => {
            let memory = parameter.resolve_memory(handle()?)?;
            let image = parameter.check_image(&memory, (dim, depth, access))?;
            if kernel.context().devices().len() > 1 {
                kernel.images.lock().insert(parameter.index, (*image.shape(), memory.flags));
            }
            parameter.set_memory(Argument::Image(image), Some(&memory))
        }
        ParameterKind::Sampler => {
            let sampler = Ref::<Sampler>::from_handle(handle()?, parameter)?;
            kernel.context().check_same_context(&sampler.context, "sampler")?;
            parameter.set_value(Argument::Sampler(sampler.runtime))
        }
    }
}

#[apply(entry)]
fn clSetKernelArgSVMPointer(
    kernel: Ref<Kernel>,
    index: cl_uint,
    pointer: *const c_void,
) -> Result<()> {
    kernel.get_parameter(index)?.set_svm_pointer(pointer)
}

#[apply(entry)]
fn clSetKernelArgDevicePointerEXT(
    kernel: Ref<Kernel>,
    index: cl_uint,
    address: cl_ulong,
) -> Result<()> {
    let (parameter, context) = (kernel.get_parameter(index)?, kernel.context());
    let is_global = parameter.declaration.kind == ParameterKind::Global;
    ensure!(is_global, CL_INVALID_ARG_INDEX, "{parameter} is not a global pointer");
    // With several devices, the same address may be valid on each of them.
    let allocation = match context.devices() {
        [device] => context.runtime.find_buffer_by_address(device, address),
        _ => None,
    };
    parameter.set_pointer(address, allocation)
}

/// A kernel may dereference any pointer without declaring it, so this only validates.
#[apply(entry)]
fn clSetKernelExecInfo(
    kernel: Ref<Kernel>,
    param_name: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    if param_name != CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT {
        svm::check_context_has_svm(kernel.context())?;
    }
    ensure!(
        !value.is_null() || size == 0,
        CL_INVALID_VALUE,
        "param_value is NULL, but param_value_size is {size}"
    );
    match param_name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS
        | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
        | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            ensure!(
                size.is_multiple_of(8),
                CL_INVALID_VALUE,
                "param_value_size {size} is not a multiple of the pointer size"
            );
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            ensure!(
                size == size_of::<cl_bool>(),
                CL_INVALID_VALUE,
                "param_value_size is {size}, expected sizeof(cl_bool)"
            );
            // SAFETY: the value has this size.
            let enabled = unsafe { value.cast::<cl_bool>().read_unaligned() } != CL_FALSE;
            ensure!(
                !enabled || param_name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
                CL_INVALID_OPERATION,
                "no device in the context has CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"
            );
        }
        _ => return Err(error!(CL_INVALID_VALUE, "param_name {param_name:#x} is not supported")),
    }
    Ok(())
}
