//! `cl_khr_external_memory`, with opaque fds and dma-bufs.

use super::{SharedOrigin, SharedState, Transition, check_none_failed, import_fd};
use crate::context::Context;
use crate::device;
use crate::ffi::*;
use crate::memory::{Memory, MemoryFlags, Storage};
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use vulcl::interop::ExternalMemory;
use vulcl::{Device, ImageShape, MemoryHandleType, Pitches};

const HANDLE_TYPES: [(cl_uint, MemoryHandleType); 2] = [
    (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, MemoryHandleType::OpaqueFd),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, MemoryHandleType::DmaBuf),
];

/// The properties of this extension.
pub const PROPERTY_NAMES: [u64; 3] =
    [HANDLE_TYPES[0].0 as u64, HANDLE_TYPES[1].0 as u64, CL_MEM_DEVICE_HANDLE_LIST_KHR];

pub fn get_handle_types(device: &Device) -> Vec<cl_uint> {
    let supported = &device.properties().external_handles.memory_types;
    HANDLE_TYPES.iter().filter(|pair| supported.contains(&pair.1)).map(|pair| pair.0).collect()
}

/// A validated request to import memory.
pub struct MemoryImport {
    handle_type: MemoryHandleType,
    fd: u64,
    devices: Vec<&'static Device>,
}

impl MemoryImport {
    /// Returns `None` if `properties` has no external memory handle.
    pub fn parse(
        context: &Context,
        properties: &PropertyList,
        flags: MemoryFlags,
    ) -> Result<Option<MemoryImport>> {
        let mut handles = HANDLE_TYPES.iter().filter_map(|&(name, handle_type)| {
            Some((handle_type, *properties.find(name.into())?.first()?))
        });
        let device_list = properties.find(CL_MEM_DEVICE_HANDLE_LIST_KHR);
        let Some((handle_type, fd)) = handles.next() else {
            ensure!(
                device_list.is_none(),
                CL_INVALID_PROPERTY,
                "properties has CL_MEM_DEVICE_HANDLE_LIST_KHR, but no external memory handle"
            );
            return Ok(None);
        };
        ensure!(
            handles.next().is_none(),
            CL_INVALID_PROPERTY,
            "properties has two external memory handles"
        );
        ensure!(
            !flags.intersects(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR),
            CL_INVALID_VALUE,
            "flags {:#x} has a CL_MEM_*_HOST_PTR bit, but the memory is external",
            flags.0
        );
        let handles: Vec<_> =
            device_list.unwrap_or_default().iter().map(|&word| word as Handle).collect();
        let devices = device::resolve_devices(&handles, context.devices())?;
        for properties in devices.iter().map(|device| device.properties()) {
            ensure!(
                properties.external_handles.memory_types.contains(&handle_type),
                CL_INVALID_DEVICE,
                "device '{}' cannot import the handle type {handle_type:?}",
                properties.name
            );
        }
        Ok(Some(MemoryImport { handle_type, fd, devices }))
    }

    pub fn create_buffer(
        self,
        context: Ref<Context>,
        flags: MemoryFlags,
        size: u64,
    ) -> Result<Memory> {
        self.create_memory(context, flags, |context, device, handle| {
            ExternalMemory::import_buffer(context, device, handle, size)
        })
    }

    pub fn create_image(
        self,
        context: Ref<Context>,
        flags: MemoryFlags,
        shape: ImageShape,
        pitches: Option<Pitches>,
    ) -> Result<Memory> {
        self.create_memory(context, flags, |context, device, handle| {
            ExternalMemory::import_image(context, device, handle, shape, pitches)
        })
    }

    fn create_memory(
        self,
        context: Ref<Context>,
        flags: MemoryFlags,
        import: impl FnOnce(
            &Arc<vulcl::Context>,
            &'static Device,
            (MemoryHandleType, BorrowedFd),
        ) -> vulcl::Result<ExternalMemory>,
    ) -> Result<Memory> {
        let memory = import_fd(self.fd, |fd| {
            import(&context.runtime, self.devices[0], (self.handle_type, fd))
                .map_err(Error::from_allocation)
        })?;
        let storage = Storage::from(memory.storage.clone());
        let state = SharedState::new(SharedOrigin::External(Arc::new(memory), self.devices));
        Ok(Memory::new_shared(context, flags, storage, state))
    }
}

fn enqueue_transition(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
    transition: Transition,
) -> Result<()> {
    let mut objects = Vec::new();
    for memory in mem_objects.to_optional_objects::<Memory>()? {
        let Some(SharedState { origin: SharedOrigin::External(object, devices), .. }) =
            memory.shared.as_deref()
        else {
            let handle = memory.handle();
            return Err(error!(
                CL_INVALID_MEM_OBJECT,
                "mem_objects has {handle:?}, which is not external memory"
            ));
        };
        ensure!(
            devices.contains(&queue.device),
            CL_INVALID_COMMAND_QUEUE,
            "the device of command_queue is not associated with {:?} in mem_objects",
            memory.handle()
        );
        queue.context.check_same_context(&memory.context, "an object in mem_objects")?;

        objects.push(object.clone());
    }
    let (command_type, command) = match transition {
        Transition::Acquire => (
            CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
            ExternalMemory::make_acquire_command(objects),
        ),
        Transition::Release => (
            CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
            ExternalMemory::make_release_command(objects),
        ),
    };
    queue.enqueue_with(command_type, events, |queue, wait_list| {
        check_none_failed(wait_list)?;
        Ok(queue.enqueue(command, wait_list, false)?)
    })
}

#[apply(entry)]
fn clEnqueueAcquireExternalMemObjectsKHR(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
) -> Result<()> {
    enqueue_transition(queue, mem_objects, events, Transition::Acquire)
}

#[apply(entry)]
fn clEnqueueReleaseExternalMemObjectsKHR(
    queue: Ref<Queue>,
    mem_objects: List<Handle>,
    events: EventParameters,
) -> Result<()> {
    enqueue_transition(queue, mem_objects, events, Transition::Release)
}
