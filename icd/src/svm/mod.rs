//! Shared virtual memory: allocations with one address on the host and the devices. The core SVM
//! API and Intel's unified shared memory both use them.

pub mod core_api;
pub mod usm;

use crate::buffer::{check_buffer_range, make_copy_command};
use crate::context::Context;
use crate::ffi::*;
use crate::memory::{HostDestination, HostPointer, HostSource, Mappings, Pattern};
use crate::queue::Queue;
use opencl_sys::*;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use usm::UsmInfo;
use vulcl::{Buffer, Command, SvmKind};

/// The SVM allocations of a context.
#[derive(Default)]
pub struct SvmAllocations(Mutex<HashMap<usize, Arc<SvmAllocation>>>);

struct SvmAllocation {
    buffer: Arc<Buffer>,
    /// `None` for an allocation from `clSVMAlloc`.
    usm_info: Option<UsmInfo>,
    mappings: Mappings,
}

impl SvmAllocations {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Context {
    fn allocate_svm(
        &self,
        (size, align): (usize, cl_uint),
        kind: SvmKind,
        usm_info: Option<UsmInfo>,
    ) -> Result<Handle> {
        self.check_allocation_size(size as u64)?;
        let is_valid = align == 0 || align.is_power_of_two();
        ensure!(is_valid, CL_INVALID_VALUE, "alignment {align} is not a power of two");
        let buffer = Buffer::allocate_svm(&self.runtime, size as u64, align.into(), kind)?;
        let address = buffer.host_address()?.as_ptr();
        let allocation = SvmAllocation { buffer, usm_info, mappings: Mappings::default() };
        self.svm_allocations.0.lock().insert(address.addr(), Arc::new(allocation));
        Ok(address.cast())
    }

    /// The memory is freed once the result is dropped and the commands that use it complete.
    fn remove_allocation(&self, address: usize) -> Result<Option<Arc<SvmAllocation>>> {
        let allocation = self.svm_allocations.0.lock().remove(&address);
        ensure!(
            address == 0 || allocation.is_some(),
            CL_INVALID_VALUE,
            "pointer {address:#x} is not the start of an SVM allocation in context"
        );
        Ok(allocation)
    }

    /// Returns the allocation that contains `size` bytes at `address`, and their offset in it.
    fn find_allocation(&self, address: usize, size: usize) -> Result<(Arc<SvmAllocation>, u64)> {
        let found = self.runtime.find_svm_allocation(address as u64).and_then(|(_, offset)| {
            Some((self.svm_allocations.0.lock().get(&(address - offset as usize))?.clone(), offset))
        });
        let (allocation, offset) = found.ok_or_else(|| {
            error!(CL_INVALID_VALUE, "pointer {address:#x} is not in an SVM allocation")
        })?;
        check_buffer_range(&allocation.buffer, offset, size as u64)?;
        Ok((allocation, offset))
    }
}

pub fn check_context_has_svm(context: &Context) -> Result<()> {
    let has_svm = context.has_device_with(|device| device.coarse_grain_svm);
    ensure!(
        has_svm,
        CL_INVALID_OPERATION,
        "CL_DEVICE_SVM_CAPABILITIES is 0 for every device in context"
    );
    Ok(())
}

fn check_device_has_svm(queue: &Queue) -> Result<()> {
    let has_svm = queue.device.properties().coarse_grain_svm;
    ensure!(
        has_svm,
        CL_INVALID_OPERATION,
        "CL_DEVICE_SVM_CAPABILITIES is 0 for the device of command_queue"
    );
    Ok(())
}

/// Checks that the range is ordinary host memory, or lies within one SVM allocation.
fn resolve_pointer<P>(
    queue: &Queue,
    pointer: &HostPointer<P>,
    size: u64,
) -> Result<vulcl::LinearMemory> {
    check_device_has_svm(queue)?;
    if let Some((buffer, offset)) = queue.context.runtime.find_svm_allocation(pointer.address()) {
        check_buffer_range(&buffer, offset, size)?;
    }
    pointer.to_memory(size)
}

fn make_svm_copy_command(
    queue: &Queue,
    dst_ptr: HostDestination,
    src_ptr: HostSource,
    size: usize,
) -> Result<Command> {
    let size = size as u64;
    let distance = src_ptr.address().abs_diff(dst_ptr.address());
    ensure!(
        distance >= size,
        CL_MEM_COPY_OVERLAP,
        "src_ptr and dst_ptr are {distance} bytes apart, but size is {size}"
    );
    Ok(make_copy_command(
        (resolve_pointer(queue, &src_ptr, size)?, 0),
        (resolve_pointer(queue, &dst_ptr, size)?, 0),
        size,
    ))
}

fn make_svm_fill_command(
    queue: &Queue,
    dst_ptr: HostDestination,
    pattern: Pattern,
    size: usize,
) -> Result<Command> {
    pattern.into_fill_command(
        resolve_pointer(queue, &dst_ptr, size as u64)?,
        dst_ptr.address(),
        0..size as u64,
    )
}
