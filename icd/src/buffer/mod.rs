//! Buffers and sub-buffers.

mod transfer;

pub use transfer::*;

use crate::context::Context;
use crate::ffi::*;
use crate::interop::external_memory::{self, MemoryImport};
use crate::memory::{Memory, MemoryFlags, Storage};
use opencl_sys::*;
use std::ops::Range;
use vulcl::Buffer;

/// Returns `offset..offset + size` if that is in bounds.
pub fn check_buffer_range(buffer: &Buffer, offset: u64, size: u64) -> Result<Range<u64>> {
    let buffer_size = buffer.size();
    ensure!(
        offset <= buffer_size && size <= buffer_size - offset,
        CL_INVALID_VALUE,
        "offset {offset} plus size {size} exceeds the buffer size {buffer_size}"
    );
    Ok(offset..offset + size)
}

/// # Safety
/// As for [`MemoryFlags::to_initial_contents`].
unsafe fn create_buffer(
    context: Ref<Context>,
    properties: PropertyList,
    flags: MemoryFlags,
    size: u64,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let names =
        [&external_memory::PROPERTY_NAMES[..], &[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT]].concat();
    properties.check_names(&names, error_code!(CL_INVALID_PROPERTY))?;
    let [has_device_address] = properties.get_values([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT]);
    ensure!(
        matches!(has_device_address, None | Some(0 | 1)),
        CL_INVALID_PROPERTY,
        "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is {}, expected CL_TRUE or CL_FALSE",
        has_device_address.unwrap_or(0)
    );
    let (has_device_address, import) =
        (has_device_address == Some(1), MemoryImport::parse(&context, &properties, flags)?);
    context.check_allocation_size(size)?;
    // SAFETY: guaranteed by the caller.
    let contents = unsafe { flags.to_initial_contents(host_ptr)? };
    if let Some(import) = import {
        let memory = import.create_buffer(context, flags, size)?;
        return Ok(Ref::new(Memory { properties, has_device_address, ..memory }));
    }
    if let Some((allocation, offset)) = context.runtime.find_svm_allocation(host_ptr.addr() as u64)
    {
        let fits = size <= allocation.size() - offset;
        ensure!(
            fits,
            CL_INVALID_BUFFER_SIZE,
            "size {size} exceeds the SVM allocation at host_ptr {host_ptr:?}"
        );
    }
    let buffer = Buffer::new(&context.runtime, size, contents).map_err(Error::from_allocation)?;
    if flags.intersects(CL_MEM_ALLOC_HOST_PTR) {
        buffer.prefer_pinned_mapping();
    }
    let memory = Memory::new(context, flags, Storage::Buffer(buffer), host_ptr);
    Ok(Ref::new(Memory { properties, has_device_address, ..memory }))
}

#[apply(entry)]
fn clCreateBuffer(
    context: Ref<Context>,
    flags: MemoryFlags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: OpenCL requires the same of the application.
    unsafe { create_buffer(context, PropertyList::default(), flags, size as u64, host_ptr) }
}

#[apply(entry)]
fn clCreateBufferWithProperties(
    context: Ref<Context>,
    properties: PropertyList,
    flags: MemoryFlags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    // SAFETY: OpenCL requires the same of the application.
    unsafe { create_buffer(context, properties, flags, size as u64, host_ptr) }
}

#[apply(entry)]
fn clCreateSubBuffer(
    parent: Ref<Memory>,
    flags: MemoryFlags,
    create_type: cl_buffer_create_type,
    region: *const c_void,
) -> Result<Ref<Memory>> {
    let parent_buffer = parent.as_buffer()?;
    ensure!(
        parent.parent.is_none(),
        CL_INVALID_MEM_OBJECT,
        "buffer {:?} is a sub-buffer",
        parent.handle()
    );
    let flags = flags.inherit_from(parent.flags)?;
    ensure!(
        create_type == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type is {create_type:#x}, expected CL_BUFFER_CREATE_TYPE_REGION"
    );
    ensure!(!region.is_null(), CL_INVALID_VALUE, "buffer_create_info is NULL");
    // SAFETY: for this create type, the pointer is a `cl_buffer_region`.
    let region = unsafe { region.cast::<cl_buffer_region>().read_unaligned() };
    let (offset, size) = (region.origin as u64, region.size as u64);
    check_buffer_range(parent_buffer, offset, size)?;
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "buffer_create_info->size is 0");
    let alignment = vulcl::Properties::BUFFER_ALIGNMENT;
    ensure!(
        offset.is_multiple_of(alignment),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "buffer_create_info->origin {offset} is not a multiple of {alignment}"
    );
    let storage = Storage::Buffer(parent_buffer.sub_buffer(offset, size));
    let host_ptr = parent.host_pointer.as_ptr().wrapping_byte_add(region.origin);
    let memory = Memory::new(parent.context.clone(), flags, storage, host_ptr);
    Ok(Ref::new(Memory {
        offset,
        has_device_address: parent.has_device_address,
        ..memory.with_parent(Some(parent))
    }))
}
