//! The host memory that a map of a buffer or image returns.

use super::registry::Registration;
use super::{Context, MapStep};
use crate::device::Device;
use crate::error::Result;
use crate::host::HostPtr;
use crate::layout::Pitches;
use crate::os::Pages;
use crate::scheduler::CommandContext;
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{AllocationRef, MemoryUsage};

/// A smaller object is faster without pinning, because the host then accesses device memory
/// directly.
const MIN_PINNED_BYTES: u64 = 64 << 10;
/// Pinning costs memory and time for the whole object, however little of it is mapped. So a larger
/// object is pinned only on request.
const MAX_IMPLICITLY_PINNED_BYTES: u64 = 64 << 20;

pub enum HostMapping {
    /// The application's memory, or the object's own storage.
    Existing(HostPtr),
    /// A copy that the device accesses by DMA, also when a read or write names its address.
    Pinned {
        _registration: Registration<AllocationRef>,
        allocation: AllocationRef,
    },
    Pageable(Pages),
}

impl HostMapping {
    pub fn new(context: &Context, size: u64, prefers_pinned: bool) -> Result<HostMapping> {
        let gpu = context.get_scheduler(context.devices()[0]).gpu;
        let should_pin = size >= MIN_PINNED_BYTES
            && (prefers_pinned || size <= MAX_IMPLICITLY_PINNED_BYTES)
            && gpu.adapter.has_coherent_cache
            && !context.has_multiple_devices();
        let Some(Ok(allocation)) = should_pin.then(|| gpu.allocate(MemoryUsage::Host, size, 1))
        else {
            return Pages::new(size).map(HostMapping::Pageable);
        };
        let start = allocation.get_mapped_pointer();
        if context.should_zero_memory() {
            start.fill(size, &[0]);
        }
        let _registration =
            context.pinned_mappings.insert(start.address(), size, allocation.clone());
        Ok(HostMapping::Pinned { _registration, allocation })
    }

    pub fn get_pointer(&self) -> HostPtr {
        match self {
            HostMapping::Existing(start) => *start,
            HostMapping::Pinned { allocation, .. } => allocation.get_mapped_pointer(),
            HostMapping::Pageable(pages) => pages.start(),
        }
    }

    /// Executes `step` for the region at `offset`. The second argument of `get_storage` is whether
    /// the object's storage will be written.
    pub fn execute_step(
        &self,
        commands: &mut CommandContext,
        step: MapStep,
        (offset, pitches): (u64, Pitches),
        extent: [u64; 3],
        get_storage: impl FnOnce(&Device, bool) -> Result<TransferEndpoint>,
    ) -> Result<()> {
        let mapping = match self {
            HostMapping::Pinned { allocation, .. } => {
                TransferEndpoint::Device(allocation.offset_by(offset), pitches)
            }
            _ => TransferEndpoint::Host(self.get_pointer().add(offset), pitches),
        };
        let device = commands.device;
        match step {
            MapStep::Map => {
                transfer::copy_region(commands, &get_storage(device, false)?, &mapping, extent)
            }
            MapStep::UnmapWritten => {
                transfer::copy_region(commands, &mapping, &get_storage(device, true)?, extent)
            }
            MapStep::MapDiscarding | MapStep::Unmap => Ok(()),
        }
    }
}
