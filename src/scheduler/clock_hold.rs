//! Keeps an NVIDIA GPU at its full clock while the application uses it.
//!
//! For Vulkan, the driver boosts the clock for 3.4 s after a device is created. It then lowers the
//! clock, to as little as a sixth, until the GPU is busy about half of the time. That slows every
//! application that alternates between host and device work. Any CUDA context prevents it, so an
//! empty one exists from shortly before the boost ends until the device has long been idle.

use super::Scheduler;
use crate::device::CudaContext;
use crate::{os, settings};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// From the creation of the device. A shorter process never loads CUDA.
const START_DELAY: Duration = Duration::from_secs(2);
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct ClockHold {
    /// The earliest host time at which work starts a hold, or `u64::MAX` if none does.
    start_time: AtomicU64,
    has_thread: AtomicBool,
    /// Whether the device has had work since that thread last woke up.
    has_activity: AtomicBool,
    context: Mutex<Option<CudaContext>>,
}

impl ClockHold {
    pub fn new(is_needed: bool) -> ClockHold {
        let start_time = os::now() + START_DELAY.as_nanos() as u64;
        let is_enabled = is_needed && settings::get().holds_clock;
        ClockHold {
            start_time: if is_enabled { start_time } else { u64::MAX }.into(),
            has_thread: false.into(),
            has_activity: false.into(),
            context: Mutex::new(None),
        }
    }

    /// Frees the context's device memory, permanently. Returns whether there was a context.
    pub fn disable(&self) -> bool {
        let mut context = self.context.lock();
        self.start_time.store(u64::MAX, Relaxed);
        context.take().is_some()
    }

    fn is_due(&self) -> bool {
        os::now() >= self.start_time.load(Relaxed)
    }

    /// Returns when the device has been idle for `idle_timeout`, or for up to twice as long.
    fn hold_until_idle(&self, device_uuid: [u8; 16], idle_timeout: Duration) {
        if let (Some(_guard), mut context) = (os::acquire_shutdown_guard(), self.context.lock())
            && self.is_due()
        {
            match CudaContext::new(device_uuid) {
                Ok(created) => {
                    log::debug!("holding the GPU's clock with a CUDA context");
                    *context = Some(created);
                }
                Err(message) => {
                    log::debug!("cannot hold the GPU's clock: {message}");
                    return self.start_time.store(u64::MAX, Relaxed);
                }
            }
        }
        while self.has_activity.swap(false, Relaxed) {
            std::thread::sleep(idle_timeout);
        }
        let _guard = os::acquire_shutdown_guard();
        if self.context.lock().take().is_some() {
            log::debug!("released the clock of the idle GPU");
        }
    }
}

impl Scheduler {
    /// Called periodically while the device has work.
    pub(super) fn hold_clock(&'static self) {
        let hold = &self.clock_hold;
        hold.has_activity.store(true, Relaxed);
        if hold.is_due() && !hold.has_thread.swap(true, Relaxed) {
            // A simulated GPU has no clock, so its tests need not wait.
            let is_simulated = self.gpu.adapter.policy().simulates_discrete;
            let idle_timeout = if is_simulated { IDLE_TIMEOUT / 50 } else { IDLE_TIMEOUT };
            // Without the thread, the clock is never held.
            _ = os::spawn_thread("vulcl-clock", move || {
                hold.hold_until_idle(self.device.properties().device_uuid, idle_timeout);
                hold.has_thread.store(false, Relaxed);
            });
        }
    }
}
