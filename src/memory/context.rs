//! A context: its devices, and the objects that kernels can access by address or handle.

use super::pending_users::PendingUsers;
use super::registry::AddressRegistry;
use super::{Buffer, Image};
use crate::callback::{Callback, DestructorCallbacks, ErrorCallback};
use crate::device::Device;
use crate::error::Result;
use crate::scheduler::Scheduler;
use crate::vulkan::AllocationRef;
use crate::{settings, trace};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

/// The number of contexts that the process has created.
static CONTEXT_COUNT: AtomicU64 = AtomicU64::new(0);

pub struct Context {
    devices: Vec<&'static Device>,
    /// These three have one element for each device.
    schedulers: Vec<&'static Scheduler>,
    svm_address_offsets: Vec<u64>,
    addressed_buffers: Vec<AddressRegistry<Weak<Buffer>>>,
    pub(crate) svm_allocations: AddressRegistry<Weak<Buffer>>,
    /// Mapped memory that the device can access by DMA.
    pub(crate) pinned_mappings: AddressRegistry<AllocationRef>,
    /// The images whose handles the application has obtained.
    pub(crate) exported_images: AddressRegistry<Weak<Image>>,
    pub(crate) error_callback: OnceLock<ErrorCallback>,
    pub(crate) deferred_commands: PendingUsers,
    migration_lock: ReentrantMutex<()>,
    destructor_callbacks: DestructorCallbacks,
}

impl Context {
    /// `devices` is not empty, and has no duplicates.
    pub fn new(devices: &[&'static Device]) -> Result<Arc<Context>> {
        let (mut schedulers, mut svm_address_offsets) = (Vec::new(), Vec::new());
        for &device in devices {
            let scheduler = Scheduler::for_device(device)?;
            Scheduler::register_shutdown_hook();
            svm_address_offsets.push(scheduler.gpu.get_svm_address_offset()?);
            schedulers.push(scheduler);
            trace::set_device_track_name(device.index(), &device.properties().name);
        }
        CONTEXT_COUNT.fetch_add(1, Relaxed);
        Ok(Arc::new(Context {
            devices: devices.to_vec(),
            schedulers,
            svm_address_offsets,
            addressed_buffers: devices.iter().map(|_| AddressRegistry::default()).collect(),
            svm_allocations: AddressRegistry::default(),
            pinned_mappings: AddressRegistry::default(),
            exported_images: AddressRegistry::default(),
            error_callback: OnceLock::new(),
            deferred_commands: PendingUsers::default(),
            migration_lock: ReentrantMutex::new(()),
            destructor_callbacks: DestructorCallbacks::default(),
        }))
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    /// Calls `callback` after the context and all its objects are dropped, the latest first.
    pub fn add_destructor_callback(&self, callback: Callback) {
        self.destructor_callbacks.push(callback);
    }

    /// Sets the receiver of errors that no call returns. Later calls have no effect.
    pub fn set_error_callback(&self, callback: ErrorCallback) {
        let _ = self.error_callback.set(callback);
    }

    /// The live SVM allocation that contains `address`, and the offset in it.
    pub fn find_svm_allocation(&self, address: u64) -> Option<(Arc<Buffer>, u64)> {
        let (buffer, offset) = self.svm_allocations.find(address)?;
        Some((buffer.upgrade()?, offset))
    }

    /// The live buffer whose [`Buffer::device_address`] range contains `address`, and the offset.
    pub fn find_buffer_by_address(
        &self,
        device: &Device,
        address: u64,
    ) -> Option<(Arc<Buffer>, u64)> {
        let (buffer, offset) = self.get_addressed_buffers(device).find(address)?;
        Some((buffer.upgrade()?, offset))
    }

    /// The buffers whose address on `device` the application or a checked kernel has obtained.
    pub(crate) fn get_addressed_buffers(&self, device: &Device) -> &AddressRegistry<Weak<Buffer>> {
        &self.addressed_buffers[self.get_device_index(device)]
    }

    pub(crate) fn get_device_index(&self, device: &Device) -> usize {
        self.devices
            .iter()
            .position(|own| *own == device)
            .expect("the device belongs to the context")
    }

    /// The scheduler of the first device that `supports` a new object, or else of the first device.
    pub(crate) fn choose_home(&self, supports: impl Fn(&Device) -> bool) -> &'static Scheduler {
        self.schedulers[self.devices.iter().position(|device| supports(device)).unwrap_or(0)]
    }

    pub(crate) fn get_scheduler(&self, device: &Device) -> &'static Scheduler {
        self.schedulers[self.get_device_index(device)]
    }

    pub(crate) fn get_svm_address_offset(&self, device: &Device) -> u64 {
        self.svm_address_offsets[self.get_device_index(device)]
    }

    pub(crate) fn has_multiple_devices(&self) -> bool {
        self.devices.len() > 1
    }

    /// Keeps objects on a device from their migration until the command that uses them is recorded.
    pub(crate) fn lock_migrations(&self) -> Option<ReentrantMutexGuard<'_, ()>> {
        self.has_multiple_devices().then(|| self.migration_lock.lock())
    }

    /// New memory is zeroed if another context may have used it, and in checked mode.
    pub(crate) fn should_zero_memory(&self) -> bool {
        CONTEXT_COUNT.load(Relaxed) > 1 || settings::get().check
    }
}
