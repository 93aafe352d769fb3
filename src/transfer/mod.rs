//! Copies and fills between host memory, device memory and textures.
//!
//! An extent is bytes per row, rows and slices. The layers of a 1D array are its rows.

mod bar;
mod fill;
mod on_device;
mod parallel;
mod staged;

pub use fill::{fill_range, fill_region};
pub use parallel::copy_in_parallel;

use crate::error::Result;
use crate::host::HostPtr;
use crate::layout::Pitches;
use crate::scheduler::CommandContext;
use crate::vulkan::{AllocationRef, ResourceAccess, Texture};
use smallvec::SmallVec;
use std::sync::Arc;

/// A copy between host and device of up to this size shares a batch with the commands around it.
pub const MAX_BATCHED_TRANSFER_BYTES: u64 = 1 << 20;

/// The first byte of a region in host memory, and the region's pitches.
type HostRegion = (HostPtr, Pitches);

/// The source or destination of a transfer.
#[derive(Clone)]
pub enum TransferEndpoint {
    /// Memory that the device cannot access.
    Host(HostPtr, Pitches),
    Device(AllocationRef, Pitches),
    /// The origin is in pixels.
    Texture(Arc<Texture>, [u64; 3]),
}

impl TransferEndpoint {
    fn offset_by(&self, position: [u64; 3]) -> TransferEndpoint {
        match self {
            Self::Host(start, pitches) => {
                Self::Host(start.add(pitches.get_offset(position)), *pitches)
            }
            Self::Device(start, pitches) => {
                Self::Device(start.offset_by(pitches.get_offset(position)), *pitches)
            }
            Self::Texture(texture, [x, y, z]) => {
                let pixel_offset = position[0] / texture.shape.format.pixel_bytes();
                Self::Texture(texture.clone(), [x + pixel_offset, y + position[1], z + position[2]])
            }
        }
    }

    /// The region's address on the host, if it is host memory or persistently mapped.
    fn get_host_region(&self) -> Option<HostRegion> {
        match self {
            Self::Host(start, pitches) => Some((*start, *pitches)),
            Self::Device(start, pitches) => Some((start.get_host_pointer()?, *pitches)),
            Self::Texture(texture, origin) => texture.get_host_region(*origin),
        }
    }

    /// The access to `extent` of it, unless it is host memory.
    fn get_access(&self, extent: [u64; 3], writes: bool) -> Option<ResourceAccess> {
        match self {
            Self::Host(..) => None,
            Self::Device(start, pitches) => {
                Some(start.access_range(0, pitches.get_byte_span(extent), writes))
            }
            Self::Texture(texture, _) => Some(texture.access_all(writes)),
        }
    }
}

/// The accesses of a copy to device memory and textures.
fn list_accesses(
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> SmallVec<ResourceAccess, 2> {
    source
        .get_access(extent, false)
        .into_iter()
        .chain(destination.get_access(extent, true))
        .collect()
}

fn count_bytes(extent: [u64; 3]) -> u64 {
    extent.iter().product()
}

pub fn copy_region(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    use TransferEndpoint::Host;
    if extent.contains(&0) {
        return Ok(());
    }
    if let (Some(from), Some(to)) = (source.get_host_region(), destination.get_host_region()) {
        let accesses = list_accesses(source, destination, extent);
        if from == to {
            return order_in_place_copy(commands, source, &accesses, to, extent);
        }
        let is_small = count_bytes(extent) <= MAX_BATCHED_TRANSFER_BYTES;
        let copies_on_host = match (source, destination) {
            (Host(..), Host(..)) => true,
            (Host(..), _) | (_, Host(..)) => !is_small || commands.can_access_from_host(&accesses),
            // A CPU driver copies on one thread.
            _ => {
                commands.device.adapter.policy().tunes_for_cpu
                    && !is_small
                    && commands.can_access_from_host(&accesses)
            }
        };
        if copies_on_host {
            if !is_small {
                log::debug!("the host copies {} bytes without staging", count_bytes(extent));
            }
            commands.wait_for_host_access(&accesses)?;
            return copy_in_parallel(from, to, extent);
        }
    }
    match (source, destination) {
        (Host(start, pitches), _) => {
            staged::upload(commands, (*start, *pitches), destination, extent)
        }
        (_, Host(start, pitches)) => staged::download(commands, source, (*start, *pitches), extent),
        _ if bar::try_copy_pinned(commands, source, destination, extent)? => Ok(()),
        _ => on_device::copy_with_dma_if_large(commands, source, destination, extent),
    }
}

/// Source and destination are the same bytes, as in a map of unified memory, so nothing is copied.
fn order_in_place_copy(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    accesses: &[ResourceAccess],
    (start, pitches): HostRegion,
    extent: [u64; 3],
) -> Result<()> {
    let addresses = start.get_address_range(pitches, extent);
    commands.complete_after_conflicts(accesses)?;
    match source {
        TransferEndpoint::Host(..) => commands.wait_for_host_writes(addresses),
        _ => commands.record_pending_host_write(addresses),
    }
    Ok(())
}
