//! Allocation with recovery: reclaims the memory that only pending work retains.

use super::Scheduler;
use crate::error::{Error, Result};
use crate::vulkan::{AllocationRef, MemoryUsage};
use std::sync::atomic::Ordering::Relaxed;

/// Accounts for an object that the application has released, until its last command drops it.
pub struct ReleasedMemory {
    scheduler: &'static Scheduler,
    size: u64,
}

impl ReleasedMemory {
    pub fn new(scheduler: &'static Scheduler, size: u64) -> ReleasedMemory {
        scheduler.released_bytes.fetch_add(size, Relaxed);
        ReleasedMemory { scheduler, size }
    }
}

impl Drop for ReleasedMemory {
    fn drop(&mut self) {
        self.scheduler.released_bytes.fetch_sub(self.size, Relaxed);
    }
}

impl Scheduler {
    /// Calls `allocate`. If that fails, frees all reclaimable memory and calls it again.
    pub fn retry_after_reclaim<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate().or_else(|_| {
            self.wait_idle()?;
            drop(self.release_lock.write());
            self.gpu.trim_heap(0);
            allocate().or_else(|error| match error {
                Error::OutOfDeviceMemory if self.clock_hold.disable() => allocate(),
                error => Err(error),
            })
        })
    }

    pub fn allocate(&self, usage: MemoryUsage, size: u64) -> Result<AllocationRef> {
        self.retry_after_reclaim(|| self.gpu.allocate(usage, size, 1))
    }

    /// Allocates memory that holds `bytes`, for a kernel to read.
    pub fn allocate_constants(&self, bytes: &[u8]) -> Result<AllocationRef> {
        let size = bytes.len() as u64;
        let allocation = self.gpu.allocate(MemoryUsage::Upload, size, 1);
        let allocation = allocation.or_else(|_| self.allocate(MemoryUsage::Host, size))?;
        allocation.get_mapped_pointer().write(bytes);
        Ok(allocation)
    }

    /// Precedes the creation of an object of `size` bytes. It waits for pending work while that
    /// retains too much released memory, which bounds a loop that replaces one buffer by another.
    pub fn limit_released_memory(&self, size: u64) {
        let limit = self.gpu.get_cache_budget().max(size);
        while self.released_bytes.load(Relaxed) > limit {
            let state = self.state.lock();
            let oldest =
                state.streams.iter().filter_map(|stream| stream.find_oldest_batch_id()).min();
            drop(state);
            let Some(oldest) = oldest else { return };
            self.wait_for_batch(oldest);
        }
    }
}
