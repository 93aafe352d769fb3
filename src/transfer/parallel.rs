//! Splits large host copies among threads.

use super::{HostRegion, MAX_BATCHED_TRANSFER_BYTES, count_bytes};
use crate::error::Result;
use crate::host::copy_rows;
use crate::layout::{fit_tile_extent, split_into_tiles};
use crate::vulkan::MAX_TILE_BYTES;
use crate::worker::get_processor_count;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::atomic::{Ordering::SeqCst, fence};

const MIN_TILE_BYTES: u64 = 256 << 10;
/// Enough to saturate the bus.
const MAX_THREADS: usize = 8;

pub fn copy_in_parallel(
    source: HostRegion,
    destination: HostRegion,
    extent: [u64; 3],
) -> Result<()> {
    for_each_tile(extent, u64::MAX, |origin, extent| {
        copy_rows(offset_region(source, origin), offset_region(destination, origin), extent);
        // Writes to device memory may still be in this core's write-combining buffers.
        fence(SeqCst);
        Ok(())
    })
}

pub fn offset_region((start, pitches): HostRegion, origin: [u64; 3]) -> HostRegion {
    (start.add(pitches.get_offset(origin)), pitches)
}

/// Calls `process_tile` with the origin and extent of each tile, on several threads if `extent` is
/// large. Where that costs little, a tile has at most `max_tile_bytes`.
pub fn for_each_tile(
    extent: [u64; 3],
    max_tile_bytes: u64,
    process_tile: impl Fn([u64; 3], [u64; 3]) -> Result<()> + Sync,
) -> Result<()> {
    static COPY_THREADS: Lazy<Option<ThreadPool>> = Lazy::new(|| {
        let count = get_processor_count().min(MAX_THREADS) - 1;
        let builder =
            ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "vulcl-copy".into());
        (count > 0).then(|| builder.build().ok())?
    });
    let size = count_bytes(extent);
    if size <= MAX_BATCHED_TRANSFER_BYTES {
        return process_tile([0; 3], extent);
    }
    let tile_bytes = (size / MAX_THREADS as u64)
        .min(max_tile_bytes)
        .next_power_of_two()
        .clamp(MIN_TILE_BYTES, MAX_TILE_BYTES);
    let tiles = Mutex::new(split_into_tiles(extent, fit_tile_extent(extent, tile_bytes)));
    let result = Mutex::new(Ok(()));
    let process_tiles = || {
        let mut remaining = std::iter::from_fn(|| tiles.lock().next());
        if let Err(error) = remaining.try_for_each(|(origin, extent)| process_tile(origin, extent))
        {
            *result.lock() = Err(error);
        }
    };
    match &*COPY_THREADS {
        Some(pool) => pool.in_place_scope(|scope| {
            let task_count = pool.current_num_threads().min((size / tile_bytes) as usize);
            (0..task_count).for_each(|_| scope.spawn(|_| process_tiles()));
            process_tiles();
        }),
        None => process_tiles(),
    }
    result.into_inner()
}
