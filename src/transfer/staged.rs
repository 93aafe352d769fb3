//! Copies between the device and host memory that it cannot access.
//!
//! Unless [`bar`] applies, a small copy goes through one staging allocation. A large copy is split
//! into tiles that several threads stage, so that `memcpy` overlaps the device's DMA.

use super::parallel::{copy_in_parallel, for_each_tile, offset_region};
use super::{
    HostRegion, MAX_BATCHED_TRANSFER_BYTES, TransferEndpoint, bar, count_bytes, on_device,
};
use crate::error::Result;
use crate::host::copy_rows;
use crate::layout::{Pitches, fit_tile_extent, split_into_tiles};
use crate::scheduler::{CommandContext, TransferDirection};
use crate::vulkan::{AllocationRef, MemoryUsage};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A write of up to this size is stored in the command buffer.
const MAX_INLINE_BYTES: u64 = 4096;

pub fn upload(
    commands: &mut CommandContext,
    source: HostRegion,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    commands.wait_for_host_writes(source.0.get_address_range(source.1, extent));
    let access = destination.get_access(extent, true);
    if bar::try_write(commands, source, destination, extent, access.as_slice())? {
        return Ok(());
    }
    if count_bytes(extent) <= MAX_BATCHED_TRANSFER_BYTES {
        return upload_tile(commands, source, destination, extent);
    }
    commands.start_host_timer()?;
    let adapter = commands.scheduler.gpu.adapter;
    if matches!(destination, TransferEndpoint::Texture(..))
        && adapter.policy().has_resizable_bar
        && !adapter.properties.unified_memory
    {
        return upload_texture_through_bar(commands, source, destination, extent);
    }
    let result = for_each_tile(extent, limit_staged_tile(extent), |origin, extent| {
        let commands =
            &mut fork_for_tile(commands, destination, extent, TransferDirection::ToDevice);
        upload_tile(
            commands,
            offset_region(source, origin),
            &destination.offset_by(origin),
            extent,
        )?;
        commands.submit()
    });
    result.and(commands.complete_after_conflicts(access.as_slice()))
}

/// The tile size of a staged copy of `extent`. Allocating staging memory takes twenty times as long
/// as filling it, so tiles grow with the amount that the process has copied.
fn limit_staged_tile(extent: [u64; 3]) -> u64 {
    static STAGED_BYTES: AtomicU64 = AtomicU64::new(0);
    let size = count_bytes(extent);
    (STAGED_BYTES.fetch_add(size, Relaxed) + size) / 256
}

fn fork_for_tile(
    commands: &CommandContext,
    endpoint: &TransferEndpoint,
    extent: [u64; 3],
    direction: TransferDirection,
) -> CommandContext<'static> {
    let supports_dma = on_device::supports_dma(endpoint, extent);
    commands.fork_transfer(direction).filter(|_| supports_dma).unwrap_or_else(|| commands.fork())
}

/// A device swizzles a texture slowly from host memory, so the staging memory is device-local.
fn upload_texture_through_bar(
    commands: &mut CommandContext,
    source: HostRegion,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    let tile_extent = fit_tile_extent(extent, on_device::MAX_SCRATCH_BYTES);
    split_into_tiles(extent, tile_extent).try_for_each(|(origin, extent)| {
        let (source, destination) = (offset_region(source, origin), &destination.offset_by(origin));
        let (size, pitches) = (count_bytes(extent), Pitches::packed(extent));
        let staging = commands.scheduler.allocate(MemoryUsage::Device, size)?;
        let Some(pointer) = staging.get_bar_pointer() else {
            return upload_tile(commands, source, destination, extent);
        };
        copy_in_parallel(source, (pointer, pitches), extent)?;
        let staged = TransferEndpoint::Device(staging.clone(), pitches);
        on_device::record_copy(commands, &staged, destination, extent)?;
        commands.retain_staging(staging, size)?;
        commands.submit()
    })
}

fn upload_tile(
    commands: &mut CommandContext,
    source: HostRegion,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    if let (TransferEndpoint::Device(allocation, _), [size @ ..=MAX_INLINE_BYTES, 1, 1]) =
        (destination, extent)
        && allocation.is_word_aligned(size)
    {
        return commands.record(&[allocation.access_range(0, size, true)], |recording| {
            source.0.with_bytes(size, |bytes| recording.encoder.update_buffer(allocation, bytes));
            recording.allocations.push(allocation.clone());
        });
    }
    let (staging, pitches) = (
        commands.scheduler.allocate(MemoryUsage::Host, count_bytes(extent))?,
        Pitches::packed(extent),
    );
    copy_rows(source, (staging.get_mapped_pointer(), pitches), extent);
    let staged = TransferEndpoint::Device(staging.clone(), pitches);
    on_device::record_copy(commands, &staged, destination, extent)?;
    commands.retain_staging(staging, count_bytes(extent))
}

pub fn download(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: HostRegion,
    extent: [u64; 3],
) -> Result<()> {
    let (access, size) = (source.get_access(extent, false), count_bytes(extent));
    if bar::try_read(commands, source, destination.0, extent, access.as_slice())? {
        return Ok(());
    }
    if size <= MAX_BATCHED_TRANSFER_BYTES {
        let staging = copy_to_staging(commands, source, extent)?;
        commands.add_completion_callback((staging.clone(), size), move || {
            copy_from_staging(&staging, destination, extent)
        })?;
        commands.record_pending_host_write(destination.0.get_address_range(destination.1, extent));
        return Ok(());
    }
    commands.wait_for_host_access(access.as_slice())?;
    for_each_tile(extent, limit_staged_tile(extent), |origin, extent| {
        let commands = &mut fork_for_tile(commands, source, extent, TransferDirection::ToHost);
        let staging = copy_to_staging(commands, &source.offset_by(origin), extent)?;
        commands.wait()?;
        copy_from_staging(&staging, offset_region(destination, origin), extent)
    })
}

fn copy_to_staging(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<AllocationRef> {
    let usage = match commands.device.adapter.has_coherent_cache {
        true => MemoryUsage::Host,
        false => MemoryUsage::Download,
    };
    let staging = commands.scheduler.allocate(usage, count_bytes(extent))?;
    let destination = TransferEndpoint::Device(staging.clone(), Pitches::packed(extent));
    on_device::record_copy(commands, source, &destination, extent).map(|()| staging)
}

fn copy_from_staging(
    staging: &AllocationRef,
    destination: HostRegion,
    extent: [u64; 3],
) -> Result<()> {
    staging.invalidate_host_cache(count_bytes(extent))?;
    copy_rows((staging.get_mapped_pointer(), Pitches::packed(extent)), destination, extent);
    Ok(())
}
