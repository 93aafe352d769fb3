//! An object's storage on each device of its context, and which replicas are up to date.
//!
//! A replica is allocated when its device first needs it. Contents migrate whole, through the host.

use super::Context;
use crate::device::Device;
use crate::error::Result;
use crate::layout::Pitches;
use crate::os::Pages;
use crate::scheduler::CommandContext;
use crate::transfer::{self, TransferEndpoint};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Replicas<T> {
    /// By the device's index in the context.
    replicas: Box<[OnceCell<T>]>,
    /// The index of the device that the object was created on.
    home_index: usize,
    /// A bit for each replica that is up to date. It changes under [`Context::lock_migrations`].
    valid_mask: AtomicU64,
}

impl<T> Replicas<T> {
    /// Without an `original`, the home device's replica is created on demand too.
    pub fn new(context: &Context, home: &Device, original: Option<T>) -> Replicas<T> {
        let home_index = context.get_device_index(home);
        let mut replicas: Box<[_]> = context.devices().iter().map(|_| OnceCell::new()).collect();
        replicas[home_index] = original.map_or_else(OnceCell::new, OnceCell::with_value);
        Replicas { replicas, home_index, valid_mask: AtomicU64::new(1 << home_index) }
    }

    pub fn get_home_device(&self, context: &Context) -> &'static Device {
        context.devices()[self.home_index]
    }

    pub fn get_original(&self) -> Option<&T> {
        self.replicas[self.home_index].get()
    }

    /// The replica on `device`, which may be out of date.
    pub fn get_or_create(
        &self,
        context: &Context,
        device: &Device,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        self.replicas[context.get_device_index(device)].get_or_try_init(create)
    }

    /// Updates the existing replica on `device`. If `writes`, it invalidates the others.
    pub fn migrate_to_device(
        &self,
        context: &Context,
        device: &Device,
        writes: bool,
        extent: [u64; 3],
        to_endpoint: impl Fn(&T) -> TransferEndpoint,
    ) -> Result<()> {
        if !context.has_multiple_devices() {
            return Ok(());
        }
        let (index, valid_mask) = (context.get_device_index(device), self.valid_mask.load(Relaxed));
        if valid_mask & 1 << index == 0 {
            let pages = Pages::new(extent.iter().product())?;
            let host = TransferEndpoint::Host(pages.start(), Pitches::packed(extent));
            let open_replica = |index: usize| {
                let replica = self.replicas[index].get().expect("the device has a replica");
                let scheduler = context.get_scheduler(context.devices()[index]);
                (CommandContext::new(scheduler), to_endpoint(replica))
            };
            let (mut commands, source) = open_replica(valid_mask.trailing_zeros() as usize);
            transfer::copy_region(&mut commands, &source, &host, extent).and(commands.wait())?;
            let (mut commands, destination) = open_replica(index);
            transfer::copy_region(&mut commands, &host, &destination, extent)
                .and(commands.submit())?;
        }
        self.valid_mask.store(if writes { 0 } else { valid_mask } | 1 << index, Relaxed);
        Ok(())
    }
}
