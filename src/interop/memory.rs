//! Buffers and images on memory that another API exported as a file descriptor.

use super::{SharedStorage, make_command, transfer_ownership};
use crate::device::Device;
use crate::error::Result;
use crate::layout::{ImageShape, Pitches};
use crate::memory::{Buffer, Context, Image};
use crate::queue::Command;
use crate::scheduler::{CommandContext, Scheduler};
use crate::vulkan::{ExternalHandle, ExternalResource, MemoryHandleType, Owner, Texture};
use std::os::fd::BorrowedFd;
use std::sync::Arc;

/// It is imported on one device. The other devices of its context use copies, as for any object.
pub struct ExternalMemory {
    pub storage: SharedStorage,
    resource: ExternalResource,
    scheduler: &'static Scheduler,
}

impl ExternalMemory {
    /// Imports a duplicate of `fd`.
    pub fn import_buffer(
        context: &Arc<Context>,
        device: &'static Device,
        (handle_type, fd): (MemoryHandleType, BorrowedFd),
        size: u64,
    ) -> Result<ExternalMemory> {
        let handle = ExternalHandle::Import(handle_type, fd);
        let allocation = device.gpu()?.allocate_external(size, handle)?;
        let buffer = Buffer::from_allocation(context, device, allocation.clone(), size);
        let resource = ExternalResource::Buffer(allocation);
        let (storage, scheduler) = (SharedStorage::Buffer(buffer), context.get_scheduler(device));
        Ok(ExternalMemory { storage, resource, scheduler })
    }

    /// Imports a duplicate of `fd` as an image with linear tiling. Without `pitches`, it has those
    /// of a linear Vulkan image.
    pub fn import_image(
        context: &Arc<Context>,
        device: &'static Device,
        source @ (handle_type, fd): (MemoryHandleType, BorrowedFd),
        shape: ImageShape,
        pitches: Option<Pitches>,
    ) -> Result<ExternalMemory> {
        if let Some(texture) =
            Texture::import_linear(device.gpu()?, shape, handle_type, fd, pitches)?
        {
            let texture = Arc::new(texture);
            let image = Image::from_texture(context, device, texture.clone());
            let resource = ExternalResource::Texture(texture);
            let (storage, scheduler) = (SharedStorage::Image(image), context.get_scheduler(device));
            return Ok(ExternalMemory { storage, resource, scheduler });
        }
        log::debug!("Vulkan has no linear image of {shape:?} and {pitches:?}: kernels use a copy");
        let pitches = pitches.unwrap_or(shape.tight_pitches(shape.size));
        let size = shape.to_row_pitches(pitches).get_byte_span(shape.to_byte_extent(shape.size));
        let memory = ExternalMemory::import_buffer(context, device, source, size)?;
        let SharedStorage::Buffer(buffer) = &memory.storage else { unreachable!() };
        let storage = SharedStorage::Image(Image::from_buffer(buffer, shape, pitches)?);
        Ok(ExternalMemory { storage, ..memory })
    }

    pub fn make_acquire_command(objects: Vec<Arc<ExternalMemory>>) -> Command {
        Self::make_transfer_command(objects, Owner::Device)
    }

    pub fn make_release_command(objects: Vec<Arc<ExternalMemory>>) -> Command {
        Self::make_transfer_command(objects, Owner::External)
    }

    fn make_transfer_command(objects: Vec<Arc<ExternalMemory>>, owner: Owner) -> Command {
        make_command(move |commands| {
            objects.iter().try_for_each(|object| object.transfer_to(commands, owner))
        })
    }

    fn transfer_to(&self, commands: &mut CommandContext, owner: Owner) -> Result<()> {
        let is_other_device = commands.device != self.scheduler.device;
        if is_other_device {
            commands.wait_for_host_access(&[])?;
        }

        self.storage.get_endpoint(self.scheduler.device, true)?;
        if is_other_device {
            let commands = &mut CommandContext::new(self.scheduler);
            return transfer_ownership(commands, &self.resource, owner).and(commands.wait());
        }
        transfer_ownership(commands, &self.resource, owner)
    }
}
