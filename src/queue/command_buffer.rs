//! Command buffers of `cl_khr_command_buffer`.

use super::Command;
use crate::device::Device;
use crate::error::Result;
use crate::memory::Context;
use crate::scheduler::{CommandContext, DurationEstimate, Recording};
use crate::vulkan::{Encoder, ResourceAccess};
use parking_lot::Mutex;
use std::sync::Arc;

/// Commands that are recorded once and executed many times, also while an execution is pending.
pub struct CommandBuffer {
    /// `None` if the commands involve the host, and so are recorded again for each execution.
    secondary: Option<Mutex<Recording>>,
    /// For one execution of `secondary`.
    duration: DurationEstimate,
    pub(super) commands: Vec<Command>,
    context: Arc<Context>,
}

impl CommandBuffer {
    /// `commands` take effect in order, which satisfies any sync points between them.
    pub fn new(
        context: &Arc<Context>,
        device: &'static Device,
        commands: Vec<Command>,
    ) -> Result<Arc<CommandBuffer>> {
        let (duration, scheduler) = (DurationEstimate::default(), context.get_scheduler(device));
        let mut buffer =
            CommandBuffer { secondary: None, duration, commands, context: context.clone() };
        if !context.has_multiple_devices() && buffer.commands.iter().all(Command::is_reusable) {
            let mut encoder =
                Encoder::new(scheduler.gpu, scheduler.gpu.queue_assignments[0], true)?;
            encoder.begin_recording()?;
            let recording = Mutex::new(Recording::new(encoder));
            buffer.execute(&mut CommandContext::for_secondary(scheduler, &recording))?;
            recording.lock().encoder.end_recording()?;
            buffer.secondary = Some(recording);
        }
        Ok(Arc::new(buffer))
    }

    pub(super) fn execute(&self, commands: &mut CommandContext) -> Result<()> {
        match &self.secondary {
            Some(secondary) => commands.record(&[ResourceAccess::unknown(true)], |recording| {
                recording.add_estimated_work(&self.duration, 1);
                recording.encoder.execute_secondary(&secondary.lock().encoder)
            }),
            None => self
                .commands
                .iter()
                .try_for_each(|command| command.execute(&self.context, commands)),
        }
    }
}
