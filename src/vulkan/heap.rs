//! Suballocates blocks, and caches a bounded number of empty blocks for reuse.

use super::block::{Block, MemoryUsage};
use super::{DeviceKind, Gpu, ResourceAccess};
use crate::error::{Error, Result};
use crate::host::HostPtr;
use crate::os::{self, get_page_size};
use crate::worker::WorkerPool;
use ash::vk;
use offset_allocator::{Allocator, ext::min_allocator_size};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The granularity and minimum alignment of allocations.
const UNIT_BYTES: u64 = 256;
/// A larger allocation gets a dedicated block.
const MAX_SUBALLOCATION_BYTES: u64 = 32 << 20;
/// The largest tile of a host copy.
pub const MAX_TILE_BYTES: u64 = 2 << 20;
const MIN_BLOCK_BYTES: u64 = 1 << 20;
const MAX_SHARED_BLOCK_BYTES: u64 = 128 << 20;
const MAX_ALLOCATIONS_PER_BLOCK: u32 = 8192;

static TRIM_THREAD: WorkerPool = WorkerPool::new("vulcl-free", 1);

#[derive(Default)]
pub struct Heap {
    pools: Mutex<Vec<Pool>>,
    /// Held while blocks are freed, so that a failed allocation can wait for their memory.
    trim_lock: Mutex<()>,
    staging_lock: Mutex<()>,
    /// The number of Vulkan allocations, including imports.
    pub(super) block_count: AtomicU32,
    /// The total of the live [`super::MemoryReservation`] values.
    pub(super) reserved_bytes: AtomicU64,
}

struct Pool {
    usage: MemoryUsage,
    block: Arc<Block>,
    size: u64,
    allocator: Allocator,
    is_dedicated: bool,
    used_bytes: u64,
}

struct Allocation {
    block: Arc<Block>,
    /// Its node and size in the block's pool. An imported block has no pool.
    suballocation: Option<(offset_allocator::Allocation, u64)>,
}

/// A counted reference to an offset in an allocation. Allocations never move.
#[derive(Clone)]
pub struct AllocationRef {
    allocation: Arc<Allocation>,
    /// From the start of the block.
    pub(super) offset: u64,
}

impl AllocationRef {
    /// A reference into a block that belongs to no pool.
    pub(super) fn from_block(block: Block, offset: u64) -> AllocationRef {
        let allocation = Allocation { block: Arc::new(block), suballocation: None };
        AllocationRef { allocation: Arc::new(allocation), offset }
    }

    pub fn offset_by(&self, bytes: u64) -> AllocationRef {
        AllocationRef { allocation: self.allocation.clone(), offset: self.offset + bytes }
    }

    pub fn get_device_address(&self) -> u64 {
        self.allocation.block.device_address + self.offset
    }

    /// The host mapping, if the memory is persistently mapped.
    pub fn get_host_pointer(&self) -> Option<HostPtr> {
        Some(self.allocation.block.host_pointer?.add(self.offset))
    }

    /// The host mapping of memory whose [`MemoryUsage`] is always mapped.
    pub fn get_mapped_pointer(&self) -> HostPtr {
        self.get_host_pointer().expect("Host, Upload and Download memory is mapped")
    }

    /// Makes `size` bytes of [`MemoryUsage::Download`] memory that the device has written visible
    /// to the host.
    pub fn invalidate_host_cache(&self, size: u64) -> Result<()> {
        // `nonCoherentAtomSize` is at most one unit.
        self.allocation.block.invalidate_host_cache(self.offset, size.next_multiple_of(UNIT_BYTES))
    }

    /// The pointer that applications use for an SVM allocation.
    pub fn get_svm_pointer(&self) -> Option<HostPtr> {
        self.allocation.block.get_svm_pointer(self.offset)
    }

    /// The mapping of host-visible device-local memory. Writes are fast, and reads are slow.
    pub fn get_bar_pointer(&self) -> Option<HostPtr> {
        Some(self.allocation.block.get_bar_pointer()?.add(self.offset))
    }

    /// Whether the offset and `size` are multiples of 4, as Vulkan's fill and update require.
    pub fn is_word_aligned(&self, size: u64) -> bool {
        (self.offset | size).is_multiple_of(4)
    }

    /// An access to `size` bytes, starting `offset` bytes from this reference.
    pub fn access_range(&self, offset: u64, size: u64, writes: bool) -> ResourceAccess {
        let start = self.offset + offset;
        ResourceAccess { range: start..start + size, ..self.access_all(writes) }
    }

    /// An access to the whole allocation.
    pub fn access_all(&self, writes: bool) -> ResourceAccess {
        let allocation = Some(Arc::as_ptr(&self.allocation) as usize);
        ResourceAccess { allocation, range: 0..u64::MAX, writes }
    }

    pub(super) fn get_block(&self) -> &Block {
        &self.allocation.block
    }

    pub(super) fn get_buffer(&self) -> vk::Buffer {
        self.allocation.block.buffer
    }

    pub(super) fn get_memory(&self) -> vk::DeviceMemory {
        self.allocation.block.memory
    }
}

impl Gpu {
    /// `alignment` is a power of two.
    pub fn allocate(
        &'static self,
        usage: MemoryUsage,
        size: u64,
        alignment: u64,
    ) -> Result<AllocationRef> {
        let padded_size = size.max(1).saturating_add(alignment.saturating_sub(UNIT_BYTES));
        if padded_size > self.adapter.properties.max_allocation_bytes + (1 << 20) {
            return Err(Error::OutOfDeviceMemory);
        }
        os::ensure_not_forked()?;
        let padded_size = padded_size.next_multiple_of(UNIT_BYTES);
        // Threads that stage one copy would otherwise each create a block.
        let _growth_guard = (usage == MemoryUsage::Host && size <= MAX_TILE_BYTES)
            .then(|| self.heap.staging_lock.lock());
        let (mut pools, mut used_bytes) = (self.heap.pools.lock(), 0);
        for pool in pools.iter_mut().filter(|pool| pool.usage == usage) {
            if let Some(allocation) = pool.try_allocate(padded_size, alignment) {
                return Ok(allocation);
            }
            used_bytes += pool.used_bytes;
        }
        drop(pools);

        // A nearly full heap may still fit the minimum size.
        let [preferred_size, min_size] = choose_block_sizes(usage, padded_size, used_bytes);
        let create_pool =
            |size| Pool::new(self, usage, size, padded_size > MAX_SUBALLOCATION_BYTES);
        let mut pool = match create_pool(preferred_size) {
            Err(_) if min_size < preferred_size => create_pool(min_size),
            result => result,
        }?;
        let allocation = pool.try_allocate(padded_size, alignment);
        self.heap.pools.lock().push(pool);
        Ok(allocation.expect("a new pool fits the allocation that it was sized for"))
    }

    /// Makes host memory accessible to the device. It must outlive the result.
    pub fn import_host_memory(&'static self, pointer: HostPtr, size: u64) -> Result<AllocationRef> {
        // Each import is a Vulkan allocation. Half of the limit is reserved for ordinary blocks.
        let max_count = self.adapter.physical.core.limits.max_memory_allocation_count / 2;
        if self.heap.block_count.load(Relaxed) >= max_count {
            return Err(Error::OutOfDeviceMemory);
        }
        let offset = pointer.address() % get_page_size();
        let block_size = (offset + size).next_multiple_of(get_page_size());
        let block = Block::import_pages(self, pointer.sub(offset), block_size)?;
        Ok(AllocationRef::from_block(block, offset))
    }

    /// Frees empty blocks, oldest first, until at most `max_cached_bytes` of them remain. Returns
    /// whether it freed any.
    pub fn trim_heap(&self, max_cached_bytes: u64) -> bool {
        let (_trim_guard, mut pools) = (self.heap.trim_lock.lock(), self.heap.pools.lock());
        let mut cached_bytes = count_cached_bytes(&pools);
        let should_free = |pool: &mut Pool| {
            let is_excess = pool.used_bytes == 0 && cached_bytes > max_cached_bytes;
            cached_bytes -= if is_excess { pool.size } else { 0 };
            is_excess
        };
        let freed_pools: Vec<Pool> = pools.extract_if(.., should_free).collect();
        drop(pools);
        !freed_pools.is_empty()
    }

    /// Calls `allocate`, and again if it fails and there were empty blocks to free.
    pub(super) fn retry_after_trim<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        let can_retry =
            |error: &Error| !matches!(error, Error::InvalidHandle(_)) && self.trim_heap(0);
        allocate().or_else(|error| if can_retry(&error) { allocate() } else { Err(error) })
    }

    /// The limit on memory that the driver holds although the application no longer uses it.
    pub fn get_cache_budget(&self) -> u64 {
        let properties = &self.adapter.properties;
        match properties.kind {
            DeviceKind::DiscreteGpu => {
                (properties.global_memory_bytes / 32).clamp(128 << 20, 1 << 30)
            }
            _ => 128 << 20,
        }
    }
}

fn count_cached_bytes(pools: &[Pool]) -> u64 {
    pools.iter().filter(|pool| pool.used_bytes == 0).map(|pool| pool.size).sum()
}

/// The preferred and the minimum size of a block for an allocation of `size` bytes. Shared blocks
/// grow with `used_bytes`, the total for this `usage`.
fn choose_block_sizes(usage: MemoryUsage, size: u64, used_bytes: u64) -> [u64; 2] {
    if size > MAX_SUBALLOCATION_BYTES {
        return [size.next_multiple_of(get_page_size()); 2];
    }
    let lower_bound = match usage {
        MemoryUsage::Device | MemoryUsage::Images(_) | MemoryUsage::LinearImages(_)
            if used_bytes == 0 =>
        {
            16 << 20
        }
        _ => MIN_BLOCK_BYTES,
    };
    // Small allocations exhaust a block's nodes before its bytes.
    let target_size = used_bytes.min(size * u64::from(MAX_ALLOCATIONS_PER_BLOCK)).max(2 * size);
    [
        target_size.next_power_of_two().clamp(lower_bound, MAX_SHARED_BLOCK_BYTES),
        size.next_power_of_two().max(MIN_BLOCK_BYTES),
    ]
}

impl Pool {
    fn new(gpu: &'static Gpu, usage: MemoryUsage, size: u64, is_dedicated: bool) -> Result<Pool> {
        let block = Arc::new(Block::new(gpu, usage, size)?);
        let unit_count = min_allocator_size((size / UNIT_BYTES) as u32);
        let node_count = if is_dedicated { 8 } else { MAX_ALLOCATIONS_PER_BLOCK };
        let allocator = Allocator::with_max_allocs(unit_count, node_count);
        Ok(Pool { usage, block, size, allocator, is_dedicated, used_bytes: 0 })
    }

    fn try_allocate(&mut self, size: u64, alignment: u64) -> Option<AllocationRef> {
        let is_similar_size = (self.size / 4 * 3..=self.size).contains(&size);
        if self.is_dedicated && (self.used_bytes > 0 || !is_similar_size) {
            return None;
        }
        let node = self.allocator.allocate((size / UNIT_BYTES) as u32)?;
        self.used_bytes += size;
        let block = self.block.clone();
        let address =
            block.device_address + block.start_offset + u64::from(node.offset) * UNIT_BYTES;
        let offset = address.next_multiple_of(alignment) - block.device_address;
        let allocation = Arc::new(Allocation { block, suballocation: Some((node, size)) });
        Some(AllocationRef { allocation, offset })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some((node, size)) = self.suballocation.filter(|_| os::is_running()) else { return };
        let gpu = self.block.gpu;
        let mut pools = gpu.heap.pools.lock();
        let pool = pools.iter_mut().find(|pool| Arc::ptr_eq(&pool.block, &self.block));
        let pool = pool.expect("a pool outlives its allocations");
        pool.allocator.free(node);
        pool.used_bytes -= size;
        let budget = gpu.get_cache_budget();
        if pool.used_bytes > 0 || count_cached_bytes(&pools) <= budget {
            return;
        }
        drop(pools);
        // A discrete GPU takes 20 ms to free a GiB. Unified memory is freed synchronously, because
        // it counts toward the process's resident size.
        let trim = move || _ = gpu.trim_heap(budget);
        if gpu.adapter.properties.unified_memory { trim() } else { TRIM_THREAD.post_task(trim) }
    }
}
