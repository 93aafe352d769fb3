//! `cl_intel_unified_shared_memory`.

use super::{make_svm_copy_command, make_svm_fill_command};
use crate::context::Context;
use crate::device;
use crate::ffi::*;
use crate::memory::{HostDestination, HostSource, MigrationFlags, Pattern};
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use vulcl::{Command, Device, SvmKind};

/// The properties that `clGetMemAllocInfoINTEL` reports.
#[derive(Clone, Copy)]
pub struct UsmInfo {
    kind: cl_uint,
    device: Option<&'static Device>,
    flags: cl_bitfield,
}

/// Returns the result of a device query, if this extension defines `param_name`.
pub fn query_capabilities(device: &Device, param_name: cl_uint) -> Option<cl_bitfield> {
    let is_supported = match param_name {
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => device.properties().coarse_grain_svm,
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            device.properties().fine_grain_svm
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => false,
        _ => return None,
    };
    let access =
        CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    Some(if is_supported { access } else { 0 })
}

fn allocate_usm(
    context: &Context,
    (kind, device): (cl_uint, Option<&'static Device>),
    properties: &PropertyList,
    size_and_align: (usize, cl_uint),
) -> Result<Handle> {
    const PLACEMENTS: cl_bitfield =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    let svm_kind = if kind == CL_MEM_TYPE_DEVICE_INTEL { SvmKind::Device } else { SvmKind::Fine };
    let supports_kind = |device: &vulcl::Properties| match svm_kind {
        SvmKind::Fine => device.fine_grain_svm,
        _ => device.coarse_grain_svm,
    };
    ensure!(
        device.map_or_else(
            || context.has_device_with(supports_kind),
            |device| supports_kind(device.properties())
        ),
        CL_INVALID_OPERATION,
        "the device does not support allocations of type {kind:#x}"
    );
    let [flags] =
        properties.parse_values([CL_MEM_ALLOC_FLAGS_INTEL], error_code!(CL_INVALID_PROPERTY))?;
    let flags = flags.unwrap_or(0);
    let placements = if kind == CL_MEM_TYPE_SHARED_INTEL { PLACEMENTS } else { 0 };
    ensure!(
        flags & !(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL) == 0
            && flags & PLACEMENTS != PLACEMENTS,
        CL_INVALID_PROPERTY,
        "CL_MEM_ALLOC_FLAGS_INTEL {flags:#x} is invalid for allocations of type {kind:#x}"
    );
    context.allocate_svm(size_and_align, svm_kind, Some(UsmInfo { kind, device, flags }))
}

#[apply(entry)]
fn clHostMemAllocINTEL(
    context: Ref<Context>,
    properties: PropertyList,
    size: usize,
    align: cl_uint,
) -> Result<Handle> {
    allocate_usm(&context, (CL_MEM_TYPE_HOST_INTEL, None), &properties, (size, align))
}

#[apply(entry)]
fn clDeviceMemAllocINTEL(
    context: Ref<Context>,
    device: Handle,
    properties: PropertyList,
    size: usize,
    align: cl_uint,
) -> Result<Handle> {
    let device = device::resolve_device(device, context.devices())?;
    allocate_usm(&context, (CL_MEM_TYPE_DEVICE_INTEL, Some(device)), &properties, (size, align))
}

#[apply(entry)]
fn clSharedMemAllocINTEL(
    context: Ref<Context>,
    device: Handle,
    properties: PropertyList,
    size: usize,
    align: cl_uint,
) -> Result<Handle> {
    let device = (!device.is_null())
        .then(|| device::resolve_device(device, context.devices()))
        .transpose()?;
    allocate_usm(&context, (CL_MEM_TYPE_SHARED_INTEL, device), &properties, (size, align))
}

#[apply(entry)]
fn clMemFreeINTEL(context: Ref<Context>, pointer: *mut c_void) -> Result<()> {
    context.remove_allocation(pointer.addr()).map(drop)
}

#[apply(entry)]
fn clMemBlockingFreeINTEL(context: Ref<Context>, pointer: *mut c_void) -> Result<()> {
    let allocation = context.remove_allocation(pointer.addr())?;
    Ok(allocation.map_or(Ok(()), |allocation| allocation.buffer.wait_idle())?)
}

#[apply(entry)]
fn clGetMemAllocInfoINTEL(
    context: Ref<Context>,
    pointer: *const c_void,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let found = context.find_allocation(pointer.addr(), 0).ok().and_then(|(allocation, offset)| {
        Some((allocation.usm_info?, pointer.addr() - offset as usize, allocation.buffer.size()))
    });
    let unknown = UsmInfo { kind: CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 };
    let (usm_info, base, size) = found.unwrap_or((unknown, 0, 0));
    match param_name {
        CL_MEM_ALLOC_TYPE_INTEL => info.write_value::<cl_uint>(usm_info.kind),
        CL_MEM_ALLOC_BASE_PTR_INTEL => info.write_value::<*const c_void>(pointer.with_addr(base)),
        CL_MEM_ALLOC_SIZE_INTEL => info.write_value::<usize>(size as usize),
        CL_MEM_ALLOC_DEVICE_INTEL => info.write_value::<cl_device_id>(
            usm_info.device.map_or(std::ptr::null_mut(), device::get_handle),
        ),
        _ if param_name == CL_MEM_ALLOC_FLAGS_INTEL as cl_uint => {
            info.write_value::<cl_bitfield>(usm_info.flags)
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clEnqueueMemFillINTEL(
    queue: Ref<Queue>,
    dst_ptr: HostDestination,
    pattern: Pattern,
    size: usize,
    events: EventParameters,
) -> Result<()> {
    let command = make_svm_fill_command(&queue, dst_ptr, pattern, size)?;
    queue.enqueue(CL_COMMAND_MEMFILL_INTEL, command, events)
}

/// The fill command of the extension's first revision.
#[apply(entry)]
fn clEnqueueMemsetINTEL(
    queue: Ref<Queue>,
    dst_ptr: HostDestination,
    value: cl_int,
    size: usize,
    events: EventParameters,
) -> Result<()> {
    let command = make_svm_fill_command(&queue, dst_ptr, Pattern::from_byte(value as u8), size)?;
    queue.enqueue(CL_COMMAND_MEMFILL_INTEL, command, events)
}

#[apply(entry)]
fn clEnqueueMemcpyINTEL(
    queue: Ref<Queue>,
    blocking: bool,
    dst_ptr: HostDestination,
    src_ptr: HostSource,
    size: usize,
    events: EventParameters,
) -> Result<()> {
    let command = make_svm_copy_command(&queue, dst_ptr, src_ptr, size)?;
    queue.enqueue_blocking(CL_COMMAND_MEMCPY_INTEL, command, events, blocking)
}

#[apply(entry)]
fn clEnqueueMigrateMemINTEL(
    queue: Ref<Queue>,
    _pointer: *const c_void,
    _size: usize,
    _flags: MigrationFlags,
    events: EventParameters,
) -> Result<()> {
    queue.enqueue(CL_COMMAND_MIGRATEMEM_INTEL, Command::Marker, events)
}

#[apply(entry)]
fn clEnqueueMemAdviseINTEL(
    queue: Ref<Queue>,
    _pointer: *const c_void,
    _size: usize,
    advice: cl_uint,
    events: EventParameters,
) -> Result<()> {
    ensure!(advice == 0, CL_INVALID_VALUE, "advice {advice:#x} is not supported");
    queue.enqueue(CL_COMMAND_MEMADVISE_INTEL, Command::Marker, events)
}
