//! `cl_khr_semaphore` and `cl_khr_external_semaphore`, with opaque fds and sync fds.

use super::{check_none_failed, import_fd};
use crate::context::Context;
use crate::device;
use crate::ffi::*;
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use std::os::fd::IntoRawFd;
use std::sync::Arc;
use vulcl::interop::{self, SemaphoreError};
use vulcl::{Device, Event, SemaphoreHandleType};

const HANDLE_TYPES: [(cl_uint, SemaphoreHandleType); 2] = [
    (CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, SemaphoreHandleType::OpaqueFd),
    (CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, SemaphoreHandleType::SyncFd),
];

pub struct Semaphore {
    runtime: interop::Semaphore,
    context: Ref<Context>,
    properties: PropertyList,
    export_type: Option<cl_uint>,
}

impl_object!(Semaphore, "semaphore", CL_INVALID_SEMAPHORE_KHR);
impl_retain_release!(Semaphore, clRetainSemaphoreKHR, clReleaseSemaphoreKHR);

impl From<SemaphoreError> for Error {
    fn from(error: SemaphoreError) -> Error {
        match error {
            SemaphoreError::Unsignaled => error!(CL_INVALID_OPERATION, "{error}"),
            SemaphoreError::Runtime(error) => error.into(),
        }
    }
}

/// The types that `device` can both import and export.
pub fn get_handle_types(device: &Device) -> Vec<cl_uint> {
    let supported = &device.properties().external_handles.semaphore_types;
    HANDLE_TYPES.iter().filter(|pair| supported.contains(&pair.1)).map(|pair| pair.0).collect()
}

/// Returns the handle type `name` if `device` supports it.
fn find_handle_type(device: &Device, name: u64) -> Option<SemaphoreHandleType> {
    let supported = &device.properties().external_handles.semaphore_types;
    let handle_type = HANDLE_TYPES.iter().find(|pair| u64::from(pair.0) == name)?.1;
    supported.contains(&handle_type).then_some(handle_type)
}

fn resolve_device(context: &Context, properties: &PropertyList) -> Result<&'static Device> {
    match (properties.find(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into()), context.devices()) {
        (Some(&[handle]), devices) => device::resolve_device(handle as Handle, devices),
        (Some(handles), _) => Err(error!(
            CL_INVALID_DEVICE,
            "CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR has {} devices, expected 1",
            handles.len()
        )),
        (None, &[device]) => Ok(device),
        (None, devices) => Err(error!(
            CL_INVALID_PROPERTY,
            "sema_props lacks CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR, but context has {} devices",
            devices.len()
        )),
    }
}

fn import_payload(
    semaphore: &interop::Semaphore,
    handle_type: SemaphoreHandleType,
    fd: u64,
) -> Result<()> {
    // A sync fd of -1 is one that has already signaled.
    if handle_type == SemaphoreHandleType::SyncFd && fd as i32 == -1 {
        return Ok(semaphore.import(handle_type, None)?);
    }
    import_fd(fd, |fd| Ok(semaphore.import(handle_type, Some(fd))?))
}

#[apply(entry)]
fn clCreateSemaphoreWithPropertiesKHR(
    context: Ref<Context>,
    properties: PropertyList,
) -> Result<Ref<Semaphore>> {
    let [opaque_fd, sync_fd] = HANDLE_TYPES.map(|pair| u64::from(pair.0));
    let (type_name, export_name) =
        (CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR);
    let names =
        [type_name, opaque_fd, sync_fd, export_name, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into()];
    let [semaphore_type, opaque_handle, sync_handle, ..] =
        properties.parse_values(names, error_code!(CL_INVALID_PROPERTY))?;
    let semaphore_type = semaphore_type
        .ok_or_else(|| error!(CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR"))?;
    ensure!(
        semaphore_type == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_INVALID_PROPERTY,
        "CL_SEMAPHORE_TYPE_KHR is {semaphore_type:#x}, expected CL_SEMAPHORE_TYPE_BINARY_KHR"
    );
    let device = resolve_device(&context, &properties)?;
    let import = match (opaque_handle, sync_handle) {
        (Some(_), Some(_)) => {
            return Err(error!(
                CL_INVALID_PROPERTY,
                "sema_props has two external semaphore handles"
            ));
        }
        (opaque, sync) => opaque.map(|fd| (opaque_fd, fd)).or(sync.map(|fd| (sync_fd, fd))),
    };
    let export_types = properties.find(export_name).unwrap_or_default();
    let runtime = match (import, export_types) {
        (None, []) => interop::Semaphore::new(device),
        (None, &[name]) => {
            let handle_type = find_handle_type(device, name).ok_or_else(|| {
                error!(CL_INVALID_PROPERTY, "the device cannot export the handle type {name:#x}")
            })?;
            interop::Semaphore::new_exportable(device, handle_type)?
        }
        (None, _) => {
            let count = export_types.len();
            return Err(error!(
                CL_INVALID_VALUE,
                "CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR has {count} types, expected 1"
            ));
        }
        (Some((name, fd)), []) => {
            let handle_type = find_handle_type(device, name).ok_or_else(|| {
                error!(CL_INVALID_DEVICE, "the device cannot import the handle type {name:#x}")
            })?;
            let semaphore = interop::Semaphore::new(device);
            import_payload(&semaphore, handle_type, fd).map(|()| semaphore)?
        }
        (Some(_), _) => {
            return Err(error!(
                CL_INVALID_OPERATION,
                "sema_props has both a handle to import and types to export"
            ));
        }
    };
    let export_type = export_types.first().map(|&name| name as cl_uint);
    Ok(Ref::new(Semaphore { runtime, context, properties, export_type }))
}

#[apply(entry)]
fn clReImportSemaphoreSyncFdKHR(
    sema_object: Ref<Semaphore>,
    reimport_props: PropertyList,
    fd: cl_int,
) -> Result<()> {
    ensure!(
        sema_object.properties.find(CL_SEMAPHORE_HANDLE_SYNC_FD_KHR.into()).is_some(),
        CL_INVALID_SEMAPHORE_KHR,
        "sema_object {:?} was not created from a sync fd",
        sema_object.handle()
    );
    reimport_props.parse_values([], error_code!(CL_INVALID_VALUE))?;
    import_payload(&sema_object.runtime, SemaphoreHandleType::SyncFd, fd as u64)
}

#[apply(entry)]
fn clGetSemaphoreHandleForTypeKHR(
    sema_object: Ref<Semaphore>,
    device: Handle,
    handle_type: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    device::resolve_device(device, &[sema_object.runtime.device])?;
    ensure!(
        sema_object.export_type == Some(handle_type),
        CL_INVALID_VALUE,
        "handle_type {handle_type:#x} is not in CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR of sema_object"
    );
    // A query of the size alone exports nothing.
    let Some(output) = info.reserve_output::<cl_int>(1)? else { return Ok(()) };
    let fd = sema_object.runtime.export()?.map_or(-1, IntoRawFd::into_raw_fd);
    // SAFETY: `reserve_output` checked the capacity.
    unsafe { output.write_unaligned(fd) };
    Ok(())
}

#[apply(entry)]
fn clGetSemaphoreInfoKHR(
    sema_object: Ref<Semaphore>,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let Semaphore { runtime, context, properties, export_type } = &*sema_object;
    match param_name {
        CL_SEMAPHORE_CONTEXT_KHR => info.write_value::<cl_context>(context.handle()),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => {
            info.write_value::<cl_uint>(sema_object.reference_count())
        }
        CL_SEMAPHORE_PROPERTIES_KHR => info.write_slice::<cl_properties>(properties.as_slice()),
        CL_SEMAPHORE_TYPE_KHR => info.write_value::<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => info.write_value::<cl_ulong>(runtime.is_signaled().into()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => {
            info.write_value::<cl_device_id>(device::get_handle(runtime.device))
        }
        CL_SEMAPHORE_EXPORTABLE_KHR => info.write_bool(export_type.is_some()),
        _ if u64::from(param_name) == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            info.write_slice::<cl_uint>(export_type.as_slice())
        }
        _ => info.reject_query(param_name),
    }
}

fn enqueue_operation<E: Into<Error>>(
    queue: Ref<Queue>,
    command_type: cl_command_type,
    sema_objects: List<Handle>,
    events: EventParameters,
    enqueue: impl FnOnce(
        &vulcl::Queue,
        &[&interop::Semaphore],
        &[Arc<Event>],
    ) -> vulcl::Result<Arc<Event>, E>,
) -> Result<()> {
    let semaphores = sema_objects.to_objects::<Semaphore>()?;
    for semaphore in &semaphores {
        queue.context.check_same_context(&semaphore.context, "a semaphore in sema_objects")?;
        ensure!(
            semaphore.runtime.device == queue.device,
            CL_INVALID_COMMAND_QUEUE,
            "command_queue and {:?} in sema_objects belong to different devices",
            semaphore.handle()
        );
    }
    let semaphores: Vec<_> = semaphores.iter().map(|semaphore| &semaphore.runtime).collect();
    queue.enqueue_with(command_type, events, |queue, wait_list| {
        check_none_failed(wait_list)?;
        enqueue(queue, &semaphores, wait_list).map_err(Into::into)
    })
}

#[apply(entry)]
fn clEnqueueWaitSemaphoresKHR(
    queue: Ref<Queue>,
    sema_objects: List<Handle>,
    _payloads: *const cl_ulong,
    events: EventParameters,
) -> Result<()> {
    let enqueue = interop::Semaphore::enqueue_wait;
    enqueue_operation(queue, CL_COMMAND_SEMAPHORE_WAIT_KHR, sema_objects, events, enqueue)
}

#[apply(entry)]
fn clEnqueueSignalSemaphoresKHR(
    queue: Ref<Queue>,
    sema_objects: List<Handle>,
    _payloads: *const cl_ulong,
    events: EventParameters,
) -> Result<()> {
    let enqueue = interop::Semaphore::enqueue_signal;
    enqueue_operation(queue, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, sema_objects, events, enqueue)
}
