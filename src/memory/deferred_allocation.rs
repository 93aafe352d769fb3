//! Defers the allocation of a large buffer until a command needs its memory on the device.
//!
//! A discrete GPU takes 20 ms to allocate a GiB. Applications create buffers that they never use,
//! or only to see how many fit, with a few bytes written to each. The memory is reserved meanwhile,
//! so a buffer that was created can be used.

use super::Context;
use super::buffer::initialize_memory;
use crate::error::Result;
use crate::host::HostPtr;
use crate::layout::Pitches;
use crate::scheduler::{CommandContext, Scheduler, TransferDirection};
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{AllocationRef, MemoryReservation, MemoryUsage};

/// A smaller buffer shares a block with others, which is cheap.
const MIN_BUFFER_BYTES: u64 = 32 << 20;
/// The limits of the transfers that the host serves.
const MAX_TRANSFER_BYTES: u64 = 4096;
const MAX_WRITE_COUNT: usize = 16;

pub struct DeferredAllocation {
    reservation: Option<MemoryReservation>,
    /// The offset and bytes of each write so far, in order.
    writes: Vec<(u64, Vec<u8>)>,
}

impl DeferredAllocation {
    /// `None` if a buffer of `size` bytes must be allocated now.
    pub fn new(context: &Context, scheduler: &Scheduler, size: u64) -> Option<DeferredAllocation> {
        let is_eligible = size > MIN_BUFFER_BYTES
            && !scheduler.device.properties().unified_memory
            && !context.has_multiple_devices();
        let reservation = is_eligible.then(|| scheduler.gpu.reserve_memory(size))??;
        Some(DeferredAllocation { reservation: Some(reservation), writes: Vec::new() })
    }

    pub fn can_transfer(&self, size: u64) -> bool {
        size <= MAX_TRANSFER_BYTES && self.writes.len() < MAX_WRITE_COUNT
    }

    /// Copies `size` bytes between `host` and the buffer's contents at `offset`.
    pub fn transfer(
        &mut self,
        direction: TransferDirection,
        host: HostPtr,
        offset: u64,
        size: u64,
    ) {
        if let TransferDirection::ToDevice = direction {
            return self.writes.push((offset, host.with_bytes(size, <[u8]>::to_vec)));
        }
        host.fill(size, &[0]);
        for (write_offset, bytes) in &self.writes {
            let start = offset.max(*write_offset);
            let end = (offset + size).min(write_offset + bytes.len() as u64);
            if start < end {
                let overlap = (start - write_offset) as usize..(end - write_offset) as usize;
                host.add(start - offset).write(&bytes[overlap]);
            }
        }
    }

    /// Allocates the buffer's memory, and repeats the writes there.
    pub fn allocate(
        &mut self,
        context: &Context,
        scheduler: &'static Scheduler,
        size: u64,
    ) -> Result<AllocationRef> {
        log::debug!(
            "allocating a deferred buffer of {size} bytes after {} writes",
            self.writes.len()
        );
        self.reservation = None;
        let allocation = scheduler.allocate(MemoryUsage::Device, size)?;
        initialize_memory(context, scheduler, &allocation, size, None)?;
        let commands = &mut CommandContext::new(scheduler);
        for (offset, bytes) in &self.writes {
            let extent = [bytes.len() as u64, 1, 1];
            // An upload has read its source by the time it returns.
            let source =
                TransferEndpoint::Host(HostPtr(bytes.as_ptr() as usize), Pitches::packed(extent));
            let destination =
                TransferEndpoint::Device(allocation.offset_by(*offset), Pitches::packed(extent));
            transfer::copy_region(commands, &source, &destination, extent)?;
        }
        commands.submit().map(|()| allocation)
    }
}
