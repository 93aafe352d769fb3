//! Copies that the device executes. Each retains its source and destination.

use super::TransferEndpoint::{self, Device, Texture};
use super::{MAX_BATCHED_TRANSFER_BYTES, count_bytes, list_accesses};
use crate::device::devices;
use crate::dispatch::DriverProgram;
use crate::error::Result;
use crate::layout::{Pitches, fit_tile_extent, split_into_tiles};
use crate::scheduler::{CommandContext, Scheduler, TransferDirection};
use crate::vulkan::{AllocationRef, MemoryUsage, ResourceAccess, record_concurrency};
use once_cell::sync::{Lazy, OnceCell};

/// A copy engine has a cost for each region, so a kernel copies more rows than this.
const MAX_GPU_COPY_REGIONS: u64 = 16;
/// A CPU driver stores about 100 bytes for each region, so a kernel copies more short rows than
/// this.
const MAX_CPU_COPY_REGIONS: u64 = 4096;
const MAX_SHORT_ROW_BYTES: u64 = 1024;
/// A copy engine has a fraction of the bandwidth of device memory, which shows from this size.
const MIN_KERNEL_COPY_BYTES: u64 = 2 << 20;
/// The limit on temporary device memory for one copy.
pub const MAX_SCRATCH_BYTES: u64 = 16 << 20;

/// Whether a transfer stream can copy `extent` of `endpoint`. It runs no kernels, and textures
/// belong to the compute queue family.
pub fn supports_dma(endpoint: &TransferEndpoint, extent: [u64; 3]) -> bool {
    let Device(_, pitches) = endpoint else { return false };
    let ([_, row_count, slice_count], _) = Pitches::merge_rows(extent, [*pitches; 2]);
    row_count * slice_count <= MAX_GPU_COPY_REGIONS
}

/// Like [`record_copy`], but a large copy across the bus runs on a transfer stream, concurrently
/// with the commands that do not conflict with it.
pub fn copy_with_dma_if_large(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    let direction = match (source.get_host_region(), destination.get_host_region()) {
        (Some(_), None) => Some(TransferDirection::ToDevice),
        (None, Some(_)) => Some(TransferDirection::ToHost),
        _ => None,
    };
    let direction = direction.filter(|_| {
        count_bytes(extent) > MAX_BATCHED_TRANSFER_BYTES
            && supports_dma(source, extent)
            && supports_dma(destination, extent)
    });
    let direction = direction.inspect(|_| record_concurrency());
    if let Some(mut dma) = direction.and_then(|direction| commands.fork_transfer(direction)) {
        let result = record_copy(&mut dma, source, destination, extent).and(dma.submit());
        let accesses = list_accesses(source, destination, extent);
        // The application may reuse pinned memory as soon as the command has failed.
        let ordered = commands.complete_after_conflicts(&accesses).inspect_err(|_| _ = dma.wait());
        return result.and(ordered);
    }
    record_copy(commands, source, destination, extent)
}

/// Neither endpoint is [`TransferEndpoint::Host`].
pub fn record_copy(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    let accesses = list_accesses(source, destination, extent);
    match (source, destination) {
        (Device(from, from_pitches), Device(to, to_pitches)) => {
            copy_buffer(commands, [from, to], [*from_pitches, *to_pitches], extent, &accesses)
        }
        (Device(allocation, pitches), Texture(texture, origin))
        | (Texture(texture, origin), Device(allocation, pitches))
            if texture.can_copy_directly(allocation, *pitches) =>
        {
            let is_to_texture = matches!(destination, Texture(..));
            commands.record(&accesses, |recording| {
                let (buffer, pixels) = ((allocation, *pitches), (&**texture, *origin));
                recording.encoder.copy_pixels(buffer, pixels, extent, is_to_texture);
                recording.allocations.push(allocation.clone());
                recording.resources.push(texture.clone());
            })
        }
        (Texture(from, from_origin), Texture(to, to_origin)) if from.shape.dim == to.shape.dim => {
            let pixel_extent = [extent[0] / from.shape.format.pixel_bytes(), extent[1], extent[2]];
            commands.record(&accesses, |recording| {
                recording.encoder.copy_texture(
                    (from, *from_origin),
                    (to, *to_origin),
                    pixel_extent,
                );
                recording.resources.extend([from.clone() as _, to.clone() as _]);
            })
        }
        _ => copy_through_scratch(commands, source, destination, extent),
    }
}

/// Each pair holds the source, then the destination.
fn copy_buffer(
    commands: &mut CommandContext,
    [source, destination]: [&AllocationRef; 2],
    pitches: [Pitches; 2],
    extent: [u64; 3],
    accesses: &[ResourceAccess],
) -> Result<()> {
    let (extent, [from, to]) = Pitches::merge_rows(extent, pitches);
    let allocations = [source.clone(), destination.clone()];
    let [from_address, to_address] = [source, destination].map(AllocationRef::get_device_address);
    let (row_bytes, row_count) = (extent[0], extent[1] * extent[2]);
    let uses_kernel = if commands.device.untested_target().tuning.cpu {
        row_count > MAX_CPU_COPY_REGIONS && row_bytes <= MAX_SHORT_ROW_BYTES
    } else {
        row_count > MAX_GPU_COPY_REGIONS
            || row_bytes >= MIN_KERNEL_COPY_BYTES
                && source.get_host_pointer().or(destination.get_host_pointer()).is_none()
                && (from_address | to_address | row_bytes).is_multiple_of(4)
    };
    if !uses_kernel {
        return commands.record(accesses, |recording| {
            recording.encoder.copy_rows((source, from), (destination, to), extent);
            recording.allocations.extend(allocations);
        });
    }
    let arguments = [from_address, from.row, from.slice, to_address, to.row, to.slice];
    let alignment_bits = arguments.iter().fold(row_bytes, |bits, value| bits | value);
    let (kernel_name, element_bytes) = match alignment_bits.trailing_zeros() {
        4.. => ("copy_uint4", 16),
        2.. => ("copy_uint", 4),
        _ => ("copy_uchar", 1),
    };
    let global_size = [row_bytes / element_bytes, extent[1], extent[2]];
    let program = get_copy_program(commands.scheduler)?;
    program.record_launch(commands, kernel_name, &arguments, global_size, accesses, allocations)
}

fn get_copy_program(scheduler: &'static Scheduler) -> Result<&'static DriverProgram> {
    static PROGRAMS: Lazy<Vec<OnceCell<DriverProgram>>> =
        Lazy::new(|| devices().iter().map(|_| OnceCell::new()).collect());
    let source = include_str!("../../kernels/driver/copy.cl");
    PROGRAMS[scheduler.device.index()].get_or_try_init(|| DriverProgram::new(scheduler, source))
}

/// For what Vulkan cannot copy directly: unaligned rows, and images of different types.
fn copy_through_scratch(
    commands: &mut CommandContext,
    source: &TransferEndpoint,
    destination: &TransferEndpoint,
    extent: [u64; 3],
) -> Result<()> {
    let tile_extent = fit_tile_extent(extent, MAX_SCRATCH_BYTES);
    let scratch = allocate_scratch(commands, tile_extent)?;
    split_into_tiles(extent, tile_extent).try_for_each(|(origin, extent)| {
        record_copy(commands, &source.offset_by(origin), &scratch, extent)?;
        record_copy(commands, &scratch, &destination.offset_by(origin), extent)
    })
}

pub fn allocate_scratch(
    commands: &mut CommandContext,
    extent: [u64; 3],
) -> Result<TransferEndpoint> {
    let size = count_bytes(extent);
    let allocation = commands.scheduler.allocate(MemoryUsage::Device, size)?;
    commands.retain_staging(allocation.clone(), size)?;
    Ok(Device(allocation, Pitches::packed(extent)))
}
