//! Reserves device memory for allocations that are made later, with `VK_EXT_memory_budget`.

use super::Gpu;
use crate::error::{Error, Result};
use ash::vk;
use std::sync::atomic::Ordering::Relaxed;

/// Covers the alignment and page tables of one allocation.
const OVERHEAD_BYTES: u64 = 4 << 20;
/// This fraction of device memory is never reserved, because the budget is only an estimate.
const MARGIN_DIVISOR: u64 = 16;

/// Device memory that no allocation takes until this is dropped.
pub struct MemoryReservation {
    gpu: &'static Gpu,
    size: u64,
}

impl Gpu {
    /// `None` unless an allocation of `size` bytes is well within the budget.
    pub fn reserve_memory(&'static self, size: u64) -> Option<MemoryReservation> {
        let (size, reserved_bytes) = (size + OVERHEAD_BYTES, &self.heap.reserved_bytes);
        let margin = self.adapter.properties.global_memory_bytes / MARGIN_DIVISOR;
        let limit = self.query_available_bytes()?.checked_sub(margin + size)?;
        self.ensure_address_space(reserved_bytes.load(Relaxed) + size).ok()?;
        let add_size = |reserved| (reserved <= limit).then_some(reserved + size);
        reserved_bytes.try_update(Relaxed, Relaxed, add_size).ok()?;
        Some(MemoryReservation { gpu: self, size })
    }

    /// Fails if `size` more bytes of device-local memory would include reserved ones.
    pub(super) fn ensure_unreserved(&self, size: u64) -> Result<()> {
        let reserved_bytes = self.heap.reserved_bytes.load(Relaxed);
        let fits =
            reserved_bytes == 0 || self.query_available_bytes() >= Some(reserved_bytes + size);
        fits.then_some(()).ok_or(Error::OutOfDeviceMemory)
    }

    /// The unused budget of the largest device-local heap.
    fn query_available_bytes(&self) -> Option<u64> {
        let physical = &self.adapter.physical;
        physical.has_extension(ash::ext::memory_budget::NAME).then_some(())?;
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
        // SAFETY: the device has the extension.
        unsafe {
            physical
                .instance
                .get_physical_device_memory_properties2(physical.handle, &mut properties)
        };
        let heaps = physical.memory.0.memory_heaps_as_slice().iter().enumerate();
        let (index, _) = heaps
            .filter(|(_, heap)| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .max_by_key(|(_, heap)| heap.size)?;
        Some(budget.heap_budget[index].saturating_sub(budget.heap_usage[index]))
    }
}

impl Drop for MemoryReservation {
    fn drop(&mut self) {
        self.gpu.heap.reserved_bytes.fetch_sub(self.size, Relaxed);
    }
}
