//! Shared virtual memory: a buffer with host pages at the address that kernels use for it.

use super::buffer::{BufferStorage, initialize_memory};
use super::host_mapping::HostMapping;
use super::{Buffer, Context, MapStep};
use crate::error::{Error, Result};
use crate::os;
use crate::vulkan::{DeviceKind, MemoryUsage};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// When the host may access an SVM or USM allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SvmKind {
    /// Never: only kernels and copy commands access it.
    Device,
    /// Between a map and an unmap.
    Coarse,
    /// At any time: fine-grained SVM, and host and shared USM.
    Fine,
}

impl Buffer {
    /// An SVM or USM allocation at [`Self::host_address`], aligned to 128 and to `alignment` (a
    /// power of two, or zero). The context does not own it: it is freed when the last reference,
    /// including those of commands, is dropped.
    pub fn allocate_svm(
        context: &Arc<Context>,
        size: u64,
        alignment: u64,
        kind: SvmKind,
    ) -> Result<Arc<Buffer>> {
        os::ensure_not_forked()?;
        let device = context.devices()[0];
        let scheduler = context.get_scheduler(device);
        let has_host_addresses = context.get_svm_address_offset(device) == 0
            && device.properties().kind == DeviceKind::Cpu;
        let usage = match kind {
            _ if has_host_addresses => MemoryUsage::Device,
            // With unified memory one copy serves both sides, and a map copies nothing.
            _ if device.properties().unified_memory && device.properties().fine_grain_svm => {
                MemoryUsage::SvmFine
            }
            SvmKind::Fine => MemoryUsage::SvmFine,
            SvmKind::Device | SvmKind::Coarse => MemoryUsage::SvmCoarse,
        };
        // The extra byte keeps a one-past-the-end pointer out of the next allocation.
        let allocation = scheduler
            .retry_after_reclaim(|| scheduler.gpu.allocate(usage, size + 1, alignment.max(1)))?;
        initialize_memory(context, scheduler, &allocation, size, None)?;
        let pointer = allocation.get_svm_pointer().ok_or(Error::OutOfDeviceMemory)?;
        let has_host_copy = usage == MemoryUsage::SvmCoarse;
        if has_host_copy && context.should_zero_memory() && kind == SvmKind::Coarse {
            pointer.fill(size, &[0]);
        }
        let mut storage = BufferStorage::new(context, device, Some(allocation), size);
        storage.is_aliased = !has_host_copy
            && context.devices().iter().all(|device| device.properties().fine_grain_svm);
        storage.host_mapping = HostMapping::Existing(pointer).into();
        storage.mapped_ranges = has_host_copy.then(MappedRanges::default);
        let buffer = Buffer::from_storage(context, storage);
        let registration =
            context.svm_allocations.insert(pointer.address(), size, Arc::downgrade(&buffer));
        buffer.registrations.lock().push((None, registration));
        Ok(buffer)
    }
}

/// The ranges of an allocation in which a pointer currently refers to the host's copy, as the ends
/// of the maps at each start offset.
#[derive(Default)]
pub struct MappedRanges(Mutex<BTreeMap<u64, Vec<u64>>>);

impl MappedRanges {
    pub fn contains(&self, offset: u64) -> bool {
        self.0.lock().range(..=offset).rev().any(|(_, ends)| ends.iter().any(|&end| offset < end))
    }

    pub fn apply_step(&self, step: MapStep, range: Range<u64>) {
        let mut ranges = self.0.lock();
        let ends = ranges.entry(range.start).or_default();
        if matches!(step, MapStep::Map | MapStep::MapDiscarding) {
            ends.push(range.end);
        } else if ends.len() > 1 {
            ends.swap_remove(ends.iter().position(|&end| end == range.end).unwrap_or(0));
        } else {
            ranges.remove(&range.start);
        }
    }
}
