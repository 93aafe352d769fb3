//! The core entry points of shared virtual memory.

use super::{
    check_context_has_svm, check_device_has_svm, make_svm_copy_command, make_svm_fill_command,
};
use crate::command_buffer::{Recorder, SyncPointParameters, recordable};
use crate::context::Context;
use crate::ffi::*;
use crate::memory::{
    HostAccess, HostDestination, HostSource, Mapping, MigrationFlags, Pattern, Region,
};
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use std::sync::Arc;
use vulcl::{Command, Device, SvmKind};

pub fn get_capabilities(device: &Device) -> cl_device_svm_capabilities {
    match (device.properties().coarse_grain_svm, device.properties().fine_grain_svm) {
        (true, true) => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        (true, false) => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        (false, _) => 0,
    }
}

pub extern "C" fn clSVMAlloc(
    context: Handle,
    flags: cl_svm_mem_flags,
    size: usize,
    align: cl_uint,
) -> *mut c_void {
    let allocate = || {
        let context = Ref::<Context>::from_handle(context, "context")?;
        check_context_has_svm(&context)?;
        let access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
        let has_fine = context.has_device_with(|device| device.fine_grain_svm);
        let supported = access | if has_fine { CL_MEM_SVM_FINE_GRAIN_BUFFER } else { 0 };
        ensure!(
            flags & !supported == 0 && (flags & access).count_ones() <= 1,
            CL_INVALID_VALUE,
            "flags {flags:#x} is invalid or unsupported"
        );
        let fine = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
        context.allocate_svm(
            (size, align),
            if fine { SvmKind::Fine } else { SvmKind::Coarse },
            None,
        )
    };
    call_guarded("clSVMAlloc", allocate).unwrap_or(std::ptr::null_mut())
}

pub extern "C" fn clSVMFree(context: Handle, pointer: *mut c_void) {
    let _ = call_guarded("clSVMFree", || {
        Ref::<Context>::from_handle(context, "context")?.remove_allocation(pointer.addr()).map(drop)
    });
}

type FreeCallback = Option<unsafe extern "C" fn(Handle, cl_uint, *mut *mut c_void, *mut c_void)>;

#[apply(entry)]
fn clEnqueueSVMFree(
    queue: Ref<Queue>,
    count: cl_uint,
    pointers: *mut *mut c_void,
    callback: FreeCallback,
    user_data: UserData,
    events: EventParameters,
) -> Result<()> {
    check_device_has_svm(&queue)?;
    // SAFETY: the array is null or has `count` entries.
    let list = unsafe { List::from_c((count, pointers.cast_const()), "svm_pointers")? };
    let pointers = list.to_slice(error_code!(CL_INVALID_VALUE))?.iter().copied();
    let (pointers, retained_queue): (Vec<_>, _) =
        (pointers.map(UserData::new).collect(), queue.clone());
    let free = move || {
        let mut pointers: Vec<_> = pointers.iter().map(|pointer| pointer.as_ptr()).collect();
        match callback {
            // SAFETY: the application registered the callback for these arguments.
            Some(free) => unsafe {
                free(retained_queue.handle(), count, pointers.as_mut_ptr(), user_data.as_ptr())
            },
            None => pointers
                .iter()
                .for_each(|&pointer| clSVMFree(retained_queue.context.handle(), pointer)),
        }
    };
    queue.enqueue(CL_COMMAND_SVM_FREE, Command::Call(Arc::new(free)), events)
}

#[apply(entry)]
fn clEnqueueSVMMemcpy(
    queue: Ref<Queue>,
    blocking: bool,
    dst_ptr: HostDestination,
    src_ptr: HostSource,
    size: usize,
    events: EventParameters,
) -> Result<()> {
    let command = make_svm_copy_command(&queue, dst_ptr, src_ptr, size)?;
    queue.enqueue_blocking(CL_COMMAND_SVM_MEMCPY, command, events, blocking)
}

#[apply(entry)]
fn clCommandSVMMemcpyKHR(
    recorder: Recorder,
    dst_ptr: HostDestination,
    src_ptr: HostSource,
    size: usize,
    sync: SyncPointParameters,
) -> Result<()> {
    recorder.record_command(sync, |queue| make_svm_copy_command(queue, dst_ptr, src_ptr, size))
}

#[apply(recordable)]
#[command_type = CL_COMMAND_SVM_MEMFILL]
#[recorded_by = clCommandSVMMemFillKHR]
fn clEnqueueSVMMemFill(
    queue: &Queue,
    svm_ptr: HostDestination,
    pattern: Pattern,
    size: usize,
) -> Result<Command> {
    make_svm_fill_command(queue, svm_ptr, pattern, size)
}

#[apply(entry)]
fn clEnqueueSVMMap(
    queue: Ref<Queue>,
    blocking: bool,
    flags: HostAccess,
    pointer: *mut c_void,
    size: usize,
    events: EventParameters,
) -> Result<()> {
    check_device_has_svm(&queue)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    let (allocation, offset) = queue.context.find_allocation(pointer.addr(), size)?;
    let (buffer, range) = (allocation.buffer.clone(), offset..offset + size as u64);
    let command = Command::Map { buffer, range: range.clone(), step: flags.to_map_step() };
    queue.enqueue_blocking(CL_COMMAND_SVM_MAP, command, events, blocking)?;
    let mapping = Mapping {
        region: Region::Bytes(range),
        unmap_step: flags.to_unmap_step(),
        _write_lock: None,
    };
    allocation.mappings.insert(pointer, mapping);
    Ok(())
}

#[apply(entry)]
fn clEnqueueSVMUnmap(
    queue: Ref<Queue>,
    pointer: *mut c_void,
    events: EventParameters,
) -> Result<()> {
    check_device_has_svm(&queue)?;
    let (allocation, _) = queue.context.find_allocation(pointer.addr(), 0)?;
    allocation.mappings.remove_with(pointer, |region, step| {
        let Region::Bytes(range) = region else { unreachable!("SVM mappings are byte ranges") };
        let command = Command::Map { buffer: allocation.buffer.clone(), range, step };
        queue.enqueue(CL_COMMAND_SVM_UNMAP, command, events)
    })
}

#[apply(entry)]
fn clEnqueueSVMMigrateMem(
    queue: Ref<Queue>,
    count: cl_uint,
    pointers: *mut *const c_void,
    sizes: *const usize,
    _flags: MigrationFlags,
    events: EventParameters,
) -> Result<()> {
    check_device_has_svm(&queue)?;
    // SAFETY: each array is null or has `count` entries.
    let (pointers, sizes) = unsafe {
        (try_make_slice(pointers, count as usize), try_make_slice(sizes, count as usize))
    };
    let pointers = pointers.unwrap_or_default();
    ensure!(
        !pointers.is_empty(),
        CL_INVALID_VALUE,
        "svm_pointers is NULL, or num_svm_pointers {count} is 0"
    );
    for (index, pointer) in pointers.iter().enumerate() {
        queue.context.find_allocation(pointer.addr(), sizes.map_or(0, |sizes| sizes[index]))?;
    }
    queue.enqueue(CL_COMMAND_SVM_MIGRATE_MEM, Command::Marker, events)
}
