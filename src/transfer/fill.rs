//! Fills. Where `vkCmdFillBuffer` does not apply, one tile is filled and copied over the rest.

use super::{TransferEndpoint, copy_region, count_bytes, on_device};
use crate::error::Result;
use crate::layout::{Pitches, fit_tile_extent, split_into_tiles};
use crate::scheduler::CommandContext;
use crate::vulkan::{AllocationRef, MemoryUsage};

const TILE_BYTES: u64 = 16 << 10;

/// Fills `size` consecutive bytes. The length of `pattern` is a power of two that divides `size`.
pub fn fill_range(
    commands: &mut CommandContext,
    destination: &TransferEndpoint,
    size: u64,
    pattern: &[u8],
) -> Result<()> {
    match destination {
        _ if size == 0 => Ok(()),
        TransferEndpoint::Host(start, _) => {
            commands.wait_for_host_access(&[]).map(|()| start.fill(size, pattern))
        }
        TransferEndpoint::Device(allocation, _) => match to_word(pattern) {
            Some(word) if allocation.is_word_aligned(size) => {
                commands.record(&[allocation.access_range(0, size, true)], |recording| {
                    recording.encoder.fill_buffer(allocation, size, word);
                    recording.allocations.push(allocation.clone());
                })
            }
            _ => fill_by_tiles(commands, allocation, size, pattern),
        },
        TransferEndpoint::Texture(..) => fill_region(commands, destination, [size, 1, 1], pattern),
    }
}

/// Fills a region of a texture or of device memory with one pixel.
pub fn fill_region(
    commands: &mut CommandContext,
    destination: &TransferEndpoint,
    extent: [u64; 3],
    pixel: &[u8],
) -> Result<()> {
    let tile_extent = fit_tile_extent(extent, on_device::MAX_SCRATCH_BYTES);
    let scratch = on_device::allocate_scratch(commands, tile_extent)?;
    fill_range(commands, &scratch, count_bytes(tile_extent), pixel)?;
    split_into_tiles(extent, tile_extent).try_for_each(|(origin, extent)| {
        on_device::record_copy(commands, &scratch, &destination.offset_by(origin), extent)
    })
}

/// The 32-bit word whose repetition equals that of `pattern`, if there is one.
fn to_word(pattern: &[u8]) -> Option<u32> {
    let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
    pattern.chunks(4).all(|chunk| word.starts_with(chunk)).then(|| u32::from_ne_bytes(word))
}

fn fill_by_tiles(
    commands: &mut CommandContext,
    destination: &AllocationRef,
    size: u64,
    pattern: &[u8],
) -> Result<()> {
    let tile_bytes = size.min(TILE_BYTES);
    let staging = commands.scheduler.allocate(MemoryUsage::Host, tile_bytes)?;
    staging.get_mapped_pointer().fill(tile_bytes, pattern);
    let repeat_tile =
        |tile: &AllocationRef| TransferEndpoint::Device(tile.clone(), Pitches { row: 0, slice: 0 });
    let tiles_at = |offset| {
        TransferEndpoint::Device(
            destination.offset_by(offset),
            Pitches { row: tile_bytes, slice: 0 },
        )
    };
    on_device::record_copy(commands, &repeat_tile(&staging), &tiles_at(0), [tile_bytes, 1, 1])?;
    let (tile_count, remainder) = (size / tile_bytes, size % tile_bytes);
    let first_tile = repeat_tile(destination);
    copy_region(commands, &first_tile, &tiles_at(tile_bytes), [tile_bytes, tile_count - 1, 1])?;
    copy_region(commands, &first_tile, &tiles_at(size - remainder), [remainder, 1, 1])
}
