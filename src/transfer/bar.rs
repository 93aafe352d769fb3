//! The host's direct accesses to mappable device memory, which need no submission.
//!
//! Each function returns whether it has made the copy. `accesses` are those of the whole copy.

use super::{HostRegion, TransferEndpoint, copy_in_parallel, count_bytes, list_accesses};
use crate::error::Result;
use crate::host::{HostPtr, copy_from_uncached, has_streaming_loads};
use crate::scheduler::CommandContext;
use crate::vulkan::ResourceAccess;

/// A direct read of this size takes half as long as a submission.
const MAX_READ_BYTES: u64 = 8192;
/// A direct write of this size takes as long as a submission. DMA is faster for larger ones.
const MAX_PINNED_WRITE_BYTES: u64 = 256 << 10;

pub fn try_write(
    commands: &mut CommandContext,
    source: HostRegion,
    destination: &TransferEndpoint,
    extent: [u64; 3],
    accesses: &[ResourceAccess],
) -> Result<bool> {
    if let TransferEndpoint::Device(allocation, pitches) = destination
        && commands.can_access_from_host(accesses)
        && let Some(pointer) = allocation.get_bar_pointer()
    {
        commands.wait_for_host_access(accesses)?;
        return copy_in_parallel(source, (pointer, *pitches), extent).map(|()| true);
    }
    Ok(false)
}

pub fn try_read(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: HostPtr,
    extent: [u64; 3],
    accesses: &[ResourceAccess],
) -> Result<bool> {
    if let (TransferEndpoint::Device(allocation, _), [size @ ..=MAX_READ_BYTES, 1, 1]) =
        (source, extent)
        && has_streaming_loads()
        && (commands.is_blocking || commands.can_access_from_host(accesses))
        && let Some(pointer) = allocation.get_bar_pointer()
    {
        commands.wait_for_host_access(accesses)?;
        copy_from_uncached(pointer, destination, size);
        return Ok(true);
    }
    Ok(false)
}

/// For a small copy between pinned memory and device memory, in either direction.
pub fn try_copy_pinned(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<bool> {
    let get_accesses = || list_accesses(source, destination, extent);
    match (source.get_host_region(), destination.get_host_region()) {
        (Some(from), None) if count_bytes(extent) <= MAX_PINNED_WRITE_BYTES => {
            try_write(commands, from, destination, extent, &get_accesses())
        }
        (None, Some((to, _))) => try_read(commands, source, to, extent, &get_accesses()),
        _ => Ok(false),
    }
}
