//! Buffers and sub-buffers.

use super::deferred_allocation::DeferredAllocation;
use super::host_mapping::HostMapping;
use super::registry::Registration;
use super::replicas::Replicas;
use super::svm::MappedRanges;
use super::{Context, InitialContents, MapStep};
use crate::callback::{Callback, DestructorCallbacks};
use crate::device::Device;
use crate::error::Result;
use crate::host::HostPtr;
use crate::layout::Pitches;
use crate::os;
use crate::scheduler::{CommandContext, ReleasedMemory, Scheduler, TransferDirection};
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{AllocationRef, MemoryUsage};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// Shaders may assume this buffer alignment, so only host memory that has it is used in place.
const IN_PLACE_ALIGNMENT: u64 = 16;

/// A buffer, a sub-buffer or an SVM allocation.
pub struct Buffer {
    // Fields drop in order: the memory before the callbacks, and the context last.
    pub(super) registrations: Mutex<Vec<BufferRegistration>>,
    storage: Arc<BufferStorage>,
    offset: u64,
    size: u64,
    destructor_callbacks: DestructorCallbacks,
    parent: Option<Arc<Buffer>>,
    pub(crate) context: Arc<Context>,
}

/// An entry among the addressed buffers of the device with this index, or the SVM allocations.
type BufferRegistration = (Option<usize>, Registration<Weak<Buffer>>);

/// The memory that a buffer and its sub-buffers share.
pub(super) struct BufferStorage {
    size: u64,
    replicas: Replicas<AllocationRef>,
    /// Until the original is allocated.
    deferred_allocation: Mutex<Option<DeferredAllocation>>,
    /// Whether all devices access the original, through its host mapping.
    pub is_aliased: bool,
    pub host_mapping: OnceCell<HostMapping>,
    prefers_pinned_mapping: AtomicBool,
    /// Only for an SVM allocation whose host mapping is a separate copy.
    pub mapped_ranges: Option<MappedRanges>,
    released_memory: OnceCell<ReleasedMemory>,
}

impl BufferStorage {
    pub fn new(
        context: &Context,
        home: &Device,
        allocation: Option<AllocationRef>,
        size: u64,
    ) -> Self {
        BufferStorage {
            size,
            replicas: Replicas::new(context, home, allocation),
            deferred_allocation: Mutex::default(),
            is_aliased: false,
            host_mapping: OnceCell::new(),
            prefers_pinned_mapping: AtomicBool::new(false),
            mapped_ranges: None,
            released_memory: OnceCell::new(),
        }
    }

    /// The original's address on the host, if it is persistently mapped.
    fn get_host_pointer(&self) -> Option<HostPtr> {
        self.replicas.get_original()?.get_host_pointer()
    }
}

impl Buffer {
    /// With `InitialContents::Use` of an SVM pointer, the result is a view of that allocation.
    pub fn new(
        context: &Arc<Context>,
        size: u64,
        contents: InitialContents,
    ) -> Result<Arc<Buffer>> {
        os::ensure_not_forked()?;
        let scheduler =
            context.choose_home(|device| size <= device.properties().max_allocation_bytes);
        scheduler.limit_released_memory(size);
        if let InitialContents::Undefined = contents
            && let deferred @ Some(_) = DeferredAllocation::new(context, scheduler, size)
        {
            let mut storage = BufferStorage::new(context, scheduler.device, None, size);
            *storage.deferred_allocation.get_mut() = deferred;
            return Ok(Buffer::from_storage(context, storage));
        }
        let (host_mapping, mut imported) = (OnceCell::new(), None);
        if let InitialContents::Use(pointer) = contents {
            if let Some((svm, offset)) = context.find_svm_allocation(pointer.address())
                && offset + size <= svm.size
            {
                return Ok(svm.sub_buffer(offset, size));
            }
            host_mapping.get_or_init(|| HostMapping::Existing(pointer));
            imported = try_import(context, scheduler, pointer, size);
        }
        let allocation = match imported {
            Some(allocation) => allocation,
            None => {
                let allocation = scheduler.allocate(MemoryUsage::Device, size)?;
                initialize_memory(context, scheduler, &allocation, size, contents.get_pointer())?;
                allocation
            }
        };
        let storage = BufferStorage::new(context, scheduler.device, Some(allocation), size);
        Ok(Buffer::from_storage(context, BufferStorage { host_mapping, ..storage }))
    }

    /// Wraps memory of `device` that is shared with another driver.
    pub(crate) fn from_allocation(
        context: &Arc<Context>,
        device: &Device,
        allocation: AllocationRef,
        size: u64,
    ) -> Arc<Buffer> {
        Buffer::from_storage(context, BufferStorage::new(context, device, Some(allocation), size))
    }

    pub(super) fn from_storage(context: &Arc<Context>, storage: BufferStorage) -> Arc<Buffer> {
        Arc::new(Buffer {
            registrations: Mutex::default(),
            offset: 0,
            size: storage.size,
            storage: Arc::new(storage),
            destructor_callbacks: DestructorCallbacks::default(),
            parent: None,
            context: context.clone(),
        })
    }

    /// The result retains this buffer.
    pub fn sub_buffer(self: &Arc<Self>, offset: u64, size: u64) -> Arc<Buffer> {
        Arc::new(Buffer {
            registrations: Mutex::default(),
            storage: self.storage.clone(),
            offset: self.offset + offset,
            size,
            destructor_callbacks: DestructorCallbacks::default(),
            parent: Some(self.clone()),
            context: self.context.clone(),
        })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Implements `CL_MEM_ALLOC_HOST_PTR`: a map returns pinned memory, whatever the size.
    pub fn prefer_pinned_mapping(&self) {
        self.storage.prefers_pinned_mapping.store(true, Relaxed);
    }

    /// Declares that the application has released the buffer, so only commands still retain it.
    pub fn mark_released(&self) {
        if self.parent.is_none() {
            let home = self.storage.replicas.get_home_device(&self.context);
            let scheduler = self.context.get_scheduler(home);
            self.storage.released_memory.get_or_init(|| ReleasedMemory::new(scheduler, self.size));
        }
    }

    /// The address of the first byte in a map. It never changes.
    pub fn host_address(&self) -> Result<HostPtr> {
        Ok(self.get_host_mapping()?.get_pointer().add(self.offset))
    }

    /// The address that kernels on `device` use, for `cl_ext_buffer_device_address`.
    pub fn device_address(self: &Arc<Self>, device: &Device) -> Result<u64> {
        if let Some(parent) = &self.parent {
            return Ok(parent.device_address(device)? + self.offset - parent.offset);
        }
        let address = self.get_allocation(device)?.get_device_address();
        let address = address.wrapping_add(self.context.get_svm_address_offset(device));
        let device_index = Some(self.context.get_device_index(device));
        let mut registrations = self.registrations.lock();
        if !registrations.iter().any(|registration| registration.0 == device_index) {
            let registry = self.context.get_addressed_buffers(device);
            registrations
                .push((device_index, registry.insert(address, self.size, Arc::downgrade(self))));
        }
        Ok(address)
    }

    /// Calls `callback` when the buffer is dropped, the latest first.
    pub fn add_destructor_callback(&self, callback: Callback) {
        self.destructor_callbacks.push(callback);
    }

    /// Waits for the commands that may access it. Any recorded kernel may, through a pointer.
    pub fn wait_idle(&self) -> Result<()> {
        os::ensure_not_forked()?;
        self.context.deferred_commands.wait_for_users_of(self);
        self.context
            .devices()
            .iter()
            .try_for_each(|device| self.context.get_scheduler(device).wait_idle())
    }

    pub(crate) fn overlaps(&self, other: &Buffer) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
            && self.offset < other.offset + other.size
            && other.offset < self.offset + self.size
    }

    /// Its offset in the result of [`Self::get_allocation`].
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// The root buffer's memory on `device`, which may be out of date.
    pub(crate) fn get_allocation(&self, device: &Device) -> Result<&AllocationRef> {
        let storage = &*self.storage;
        storage.replicas.get_or_create(&self.context, device, || {
            let scheduler = self.context.get_scheduler(device);
            let mut deferred = storage.deferred_allocation.lock();
            if let Some(pending) = &mut *deferred {
                let allocation = pending.allocate(&self.context, scheduler, storage.size);
                return allocation.inspect(|_| *deferred = None);
            }
            match storage.get_host_pointer() {
                Some(pointer) if storage.is_aliased => {
                    scheduler.gpu.import_host_memory(pointer, storage.size)
                }
                _ => scheduler.allocate(MemoryUsage::Device, storage.size),
            }
        })
    }

    /// Like [`Self::get_allocation`], but the result is up to date.
    pub(crate) fn migrate_to_device(
        &self,
        device: &Device,
        writes: bool,
    ) -> Result<&AllocationRef> {
        let (allocation, extent) = (self.get_allocation(device)?, [self.storage.size, 1, 1]);
        if !self.storage.is_aliased {
            let to_endpoint = |replica: &AllocationRef| {
                TransferEndpoint::Device(replica.clone(), Pitches::packed(extent))
            };
            self.storage.replicas.migrate_to_device(
                &self.context,
                device,
                writes,
                extent,
                to_endpoint,
            )?;
        }
        Ok(allocation)
    }

    pub(crate) fn get_endpoint(
        &self,
        device: &Device,
        offset: u64,
        pitches: Pitches,
        writes: bool,
    ) -> Result<TransferEndpoint> {
        let allocation = self.migrate_to_device(device, writes)?;
        Ok(TransferEndpoint::Device(allocation.offset_by(self.offset + offset), pitches))
    }

    /// Whether it has no memory yet.
    pub(crate) fn is_deferred(&self) -> bool {
        self.storage.replicas.get_original().is_none()
    }

    /// Copies `size` bytes between `host` and `offset` on the host alone, if the allocation is still
    /// deferred and the command need not wait. Returns whether it did.
    pub(crate) fn try_transfer_on_host(
        &self,
        commands: &mut CommandContext,
        direction: TransferDirection,
        host: HostPtr,
        (offset, size): (u64, u64),
    ) -> Result<bool> {
        if !commands.can_access_from_host(&[]) {
            return Ok(false);
        }
        commands.wait_for_host_writes(host.address()..host.address() + size);
        let mut deferred = self.storage.deferred_allocation.lock();
        let Some(pending) = deferred.as_mut().filter(|pending| pending.can_transfer(size)) else {
            return Ok(false);
        };
        pending.transfer(direction, host, self.offset + offset, size);
        drop(deferred);
        commands.wait_for_host_access(&[]).map(|()| true)
    }

    /// Whether a pointer to `offset` in this SVM allocation currently refers to the host's copy.
    pub(crate) fn is_svm_mapped_at(&self, offset: u64) -> bool {
        self.storage.mapped_ranges.as_ref().is_some_and(|ranges| ranges.contains(offset))
    }

    pub(crate) fn has_pinned_mapping(&self) -> bool {
        matches!(self.storage.host_mapping.get(), Some(HostMapping::Pinned { .. }))
    }

    /// Executes `step` for the region at `offset`.
    pub(crate) fn execute_map_step(
        &self,
        commands: &mut CommandContext,
        step: MapStep,
        (offset, pitches): (u64, Pitches),
        extent: [u64; 3],
    ) -> Result<()> {
        let start = self.offset + offset;
        if let Some(ranges) = &self.storage.mapped_ranges {
            ranges.apply_step(step, start..start + pitches.get_byte_span(extent));
        }
        let get_storage =
            |device: &Device, writes| self.get_endpoint(device, offset, pitches, writes);
        self.get_host_mapping()?.execute_step(commands, step, (start, pitches), extent, get_storage)
    }

    fn get_host_mapping(&self) -> Result<&HostMapping> {
        let storage = &*self.storage;
        storage.host_mapping.get_or_try_init(|| match storage.get_host_pointer() {
            Some(start) if !self.context.has_multiple_devices() => Ok(HostMapping::Existing(start)),
            _ => HostMapping::new(
                &self.context,
                storage.size,
                storage.prefers_pinned_mapping.load(Relaxed),
            ),
        })
    }
}

/// Uses the application's memory as storage, if the device accesses it at full speed.
fn try_import(
    context: &Context,
    scheduler: &Scheduler,
    pointer: HostPtr,
    size: u64,
) -> Option<AllocationRef> {
    let is_eligible = scheduler.device.properties().unified_memory
        && !context.has_multiple_devices()
        && pointer.address().is_multiple_of(IN_PLACE_ALIGNMENT);
    is_eligible.then(|| scheduler.gpu.import_host_memory(pointer, size).ok())?
}

/// No pending work uses a new allocation, so the host writes it without waiting.
pub(super) fn initialize_memory(
    context: &Context,
    scheduler: &'static Scheduler,
    allocation: &AllocationRef,
    size: u64,
    contents: Option<HostPtr>,
) -> Result<()> {
    let (commands, extent) = (&mut CommandContext::new(scheduler), [size, 1, 1]);
    let pitches = Pitches::packed(extent);
    let destination = &TransferEndpoint::Device(allocation.clone(), pitches);
    let mapping = allocation
        .get_host_pointer()
        .or_else(|| contents.and_then(|_| allocation.get_bar_pointer()));
    match (contents, mapping) {
        (Some(source), Some(mapping)) => {
            transfer::copy_in_parallel((source, pitches), (mapping, pitches), extent)?
        }
        (Some(source), None) => transfer::copy_region(
            commands,
            &TransferEndpoint::Host(source, pitches),
            destination,
            extent,
        )?,
        (None, _) if !context.should_zero_memory() => {}
        (None, Some(mapping)) => mapping.fill(size, &[0]),
        (None, None) => {
            return transfer::fill_range(commands, destination, size.next_multiple_of(4), &[0]);
        }
    }
    commands.submit()
}
