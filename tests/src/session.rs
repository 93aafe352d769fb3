//! The fixture that most tests use.

use crate::{Context, Device, Kernel, Platform, Queue, Result};

/// A context with an in-order queue, on a platform's first device.
pub struct Session {
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
    pub platform: Platform,
}

impl Session {
    /// Opens the platform under test. Finding no device is an error.
    pub fn new() -> Result<Self> {
        Self::with_platform(Platform::find_under_test()?)
    }

    pub fn with_platform(platform: Platform) -> Result<Self> {
        let device = platform.get_devices()?[0];
        let context = Context::new(&[device])?;
        Ok(Self { queue: context.create_queue(device, 0)?, context, device, platform })
    }

    /// Builds `source` with no options, for its kernel `name`.
    #[track_caller]
    pub fn build_kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        self.context.build_program(source, "")?.create_kernel(name)
    }
}
