//! Contexts and their memory objects: buffers, SVM allocations, images and samplers.

mod buffer;
mod context;
mod deferred_allocation;
mod host_mapping;
mod image;
mod pending_users;
mod registry;
mod replicas;
mod sampler;
mod svm;

pub use buffer::Buffer;
pub use context::Context;
pub use image::Image;
pub(crate) use pending_users::PendingBufferUser;
pub use sampler::{Addressing, Sampler};
pub use svm::SvmKind;

use crate::host::HostPtr;

/// The contents of a new buffer or image.
#[derive(Clone, Copy, Debug)]
pub enum InitialContents {
    Undefined,
    /// `CL_MEM_COPY_HOST_PTR`: the memory is read before the constructor returns.
    Copy(HostPtr),
    /// `CL_MEM_USE_HOST_PTR`.
    Use(HostPtr),
}

impl InitialContents {
    fn get_pointer(self) -> Option<HostPtr> {
        match self {
            InitialContents::Undefined => None,
            InitialContents::Copy(pointer) | InitialContents::Use(pointer) => Some(pointer),
        }
    }
}

/// A map or unmap operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapStep {
    /// Maps for reading, and possibly writing.
    Map,
    /// Maps with `CL_MAP_WRITE_INVALIDATE_REGION`.
    MapDiscarding,
    /// Unmaps a region that was mapped for writing.
    UnmapWritten,
    /// Unmaps a region that was mapped only for reading.
    Unmap,
}
