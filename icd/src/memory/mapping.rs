//! The outstanding mappings of a memory object.
//!
//! Adding or removing one takes logarithmic time, unless many strided regions interleave.

use super::Rectangle;
use crate::ffi::*;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use vulcl::MapStep;

#[derive(Clone)]
pub enum Region {
    Bytes(Range<u64>),
    Pixels { origin: [u64; 3], extent: [u64; 3] },
}

pub struct Mapping {
    pub region: Region,
    pub unmap_step: MapStep,
    pub _write_lock: Option<WriteLock>,
}

#[derive(Default)]
pub struct Mappings {
    table: Mutex<MappingTable>,
    /// Those of this object and of all objects derived from it.
    locked_regions: Arc<Mutex<LockedRegions>>,
}

#[derive(Default)]
struct MappingTable {
    /// Keyed by the mapped address and a sequence number.
    mappings: BTreeMap<(usize, u64), Mapping>,
    next_sequence_number: u64,
}

/// Disjoint regions by size class and start. A region spans fewer than `2 << class` bytes, which
/// bounds how far before an offset an overlapping region of each class can start.
type LockedRegions = BTreeMap<u32, BTreeMap<u64, Rectangle>>;

/// Excludes other mappings for writing from a region until it is dropped.
pub struct WriteLock {
    locked_regions: Arc<Mutex<LockedRegions>>,
    size_class: u32,
    start: u64,
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        self.locked_regions.lock().entry(self.size_class).or_default().remove(&self.start);
    }
}

impl Mappings {
    pub fn len(&self) -> usize {
        self.table.lock().mappings.len()
    }

    /// `bytes` is not empty.
    pub fn lock_for_writing(&self, bytes: Rectangle) -> Result<WriteLock> {
        let Rectangle { start, end, .. } = bytes;
        let mut locked_regions = self.locked_regions.lock();
        let is_locked = locked_regions.iter().any(|(size_class, regions)| {
            let mut candidates = regions.range(start.saturating_sub(2 << size_class)..end);
            candidates.any(|(_, region)| region.overlaps(&bytes))
        });
        ensure!(
            !is_locked,
            CL_INVALID_OPERATION,
            "the region at bytes {start}..{end} overlaps a region that is mapped for writing"
        );
        let size_class = (end - start).ilog2();
        locked_regions.entry(size_class).or_default().insert(start, bytes);
        Ok(WriteLock { locked_regions: self.locked_regions.clone(), size_class, start })
    }

    pub fn insert(&self, mapped_ptr: Handle, mapping: Mapping) {
        let table = &mut *self.table.lock();
        table.mappings.insert((mapped_ptr.addr(), table.next_sequence_number), mapping);
        table.next_sequence_number += 1;
    }

    /// Removes the latest mapping at `mapped_ptr`, unless `unmap` fails.
    pub fn remove_with(
        &self,
        mapped_ptr: Handle,
        unmap: impl FnOnce(Region, MapStep) -> Result<()>,
    ) -> Result<()> {
        let mut table = self.table.lock();
        let keys = (mapped_ptr.addr(), 0)..=(mapped_ptr.addr(), u64::MAX);
        let key = table.mappings.range(keys).next_back().map(|(&key, _)| key);
        let mapping = key.and_then(|key| table.mappings.remove(&key)).ok_or_else(|| {
            error!(CL_INVALID_VALUE, "mapped_ptr {mapped_ptr:?} was not returned by a map command")
        })?;
        drop(table);
        unmap(mapping.region.clone(), mapping.unmap_step)
            .inspect_err(|_| self.insert(mapped_ptr, mapping))
    }
}
