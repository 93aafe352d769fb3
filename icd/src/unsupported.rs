//! The entry points of features that no device has.

use crate::context::Context;
use crate::device::{self, Device};
use crate::ffi::*;
use crate::program::Program;
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;

#[apply(entry)]
fn clCreateSubDevices(
    _device: Ref<Device>,
    _properties: *const cl_device_partition_property,
    _num_devices: cl_uint,
    _array: *mut Handle,
    _count: Out<cl_uint>,
) -> Result<()> {
    Err(error!(
        CL_INVALID_VALUE,
        "properties requests a partition, but CL_DEVICE_PARTITION_MAX_SUB_DEVICES is 0"
    ))
}

#[apply(entry)]
fn clSetDefaultDeviceCommandQueue(
    context: Ref<Context>,
    device: Handle,
    _queue: Handle,
) -> Result<()> {
    device::resolve_device(device, context.devices())?;
    Err(error!(CL_INVALID_OPERATION, "device does not support device-side queues"))
}

#[apply(entry)]
fn clCreatePipe(
    _context: Ref<Context>,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _packets: cl_uint,
    _properties: *const cl_pipe_properties,
) -> Result<Handle> {
    Err(error!(
        CL_INVALID_OPERATION,
        "CL_DEVICE_PIPE_SUPPORT is CL_FALSE for every device in context"
    ))
}

#[apply(entry)]
fn clGetPipeInfo(pipe: Handle, _name: cl_uint, _reply: InfoWriter) -> Result<()> {
    Err(error!(CL_INVALID_MEM_OBJECT, "pipe {pipe:?} is not a pipe object"))
}

#[apply(entry)]
fn clSetProgramReleaseCallback(
    _program: Ref<Program>,
    _notify: ObjectCallback,
    _user_data: UserData,
) -> Result<()> {
    Err(error!(CL_INVALID_OPERATION, "program-scope global destructors are not supported"))
}

#[apply(entry)]
fn clEnqueueNativeKernel(
    _queue: Ref<Queue>,
    _function: Option<unsafe extern "C" fn(*mut c_void)>,
    _arguments: *mut c_void,
    _size: usize,
    _objects: List<Handle>,
    _args_mem_loc: *mut *const c_void,
    _events: EventParameters,
) -> Result<()> {
    Err(error!(
        CL_INVALID_OPERATION,
        "CL_DEVICE_EXECUTION_CAPABILITIES lacks CL_EXEC_NATIVE_KERNEL"
    ))
}

fn reject_unsupported_call() -> cl_int {
    let error =
        error!(CL_INVALID_OPERATION, "the extension that defines this function is not supported");
    error.log_failure("an EGL, Direct3D or device fission function")
}

/// Defines stubs for the dispatch slots of unsupported extensions, one per parameter count.
/// The parameter types are inferred from the slot.
macro_rules! define_stubs {
    ($(fn $name:ident($($type:ident)*) -> cl_int;)*) => {$(
        pub extern "C" fn $name<$($type),*>($(_: $type),*) -> cl_int {
            reject_unsupported_call()
        }
    )*};
    ($(fn $name:ident($($type:ident)*) -> Handle;)*) => {$(
        pub unsafe extern "C" fn $name<$($type),*>($(_: $type,)* code: *mut cl_int) -> Handle {
            // SAFETY: the caller passes null or a valid `errcode_ret`.
            unsafe { return_created(Err::<Handle, _>(reject_unsupported_call()), code) }
        }
    )*};
}

define_stubs! {

    fn reject_call_5(A B C D E) -> cl_int;
    fn reject_call_6(A B C D E F) -> cl_int;
    fn reject_call_7(A B C D E F G) -> cl_int;
    fn reject_call_8(A B C D E F G H) -> cl_int;
}

define_stubs! {

    fn reject_create_4(A B C) -> Handle;
    fn reject_create_5(A B C D) -> Handle;
    fn reject_create_6(A B C D E) -> Handle;
}
