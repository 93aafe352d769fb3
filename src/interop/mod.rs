//! Memory and semaphores that are shared with other APIs: Vulkan through file descriptors, and
//! OpenGL.
//!
//! This is the top layer. It enqueues its work as [`crate::queue::Command::External`].

mod gl;
mod memory;
mod semaphore;

pub use gl::{
    GlAliasCache, GlDisplay, GlError, GlObject, GlShareGroup, GlSource, get_gl_image_dim,
};
pub use memory::ExternalMemory;
pub use semaphore::{Semaphore, SemaphoreError};

use crate::device::Device;
use crate::error::Result;
use crate::layout::Pitches;
use crate::memory::{Buffer, Image};
use crate::queue::Command;
use crate::queue::ExternalCommand;
use crate::scheduler::CommandContext;
use crate::transfer::TransferEndpoint;
use crate::vulkan::{ExternalResource, Owner};
use std::sync::Arc;

/// The OpenCL side of a shared object.
#[derive(Clone)]
pub enum SharedStorage {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

impl SharedStorage {
    /// The size in bytes, rows and slices.
    fn extent(&self) -> [u64; 3] {
        match self {
            SharedStorage::Buffer(buffer) => [buffer.size(), 1, 1],
            SharedStorage::Image(image) => image.shape().to_byte_extent(image.shape().size),
        }
    }

    /// Migrates the contents to `device`. With `writes`, the copies on other devices become stale.
    fn get_endpoint(&self, device: &Device, writes: bool) -> Result<TransferEndpoint> {
        match self {
            SharedStorage::Buffer(buffer) => {
                buffer.get_endpoint(device, 0, Pitches::packed(self.extent()), writes)
            }
            SharedStorage::Image(image) => image.get_endpoint(device, [0; 3], writes),
        }
    }
}

/// Records the transfer of `resource` to `owner`.
fn transfer_ownership(
    commands: &mut CommandContext,
    resource: &ExternalResource,
    owner: Owner,
) -> Result<()> {
    commands.record(&[resource.access_all()], |recording| {
        recording.encoder.transfer_ownership(resource, owner)
    })
}

fn make_command(
    execute: impl Fn(&mut CommandContext) -> Result<()> + Send + Sync + 'static,
) -> Command {
    Command::External(ExternalCommand(Arc::new(execute)))
}
