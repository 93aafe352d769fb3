//! Measures the start and end of a profiled command, and of work that the driver times for itself.

use super::CommandContext;
use super::batch::{Batch, CompletionStep};
use super::event::{Event, TimestampKind};
use crate::error::Result;
use crate::os;
use std::sync::Arc;

/// Which clock, if any, is timing a command.
#[derive(Clone, Copy)]
pub enum CommandTimer<'a> {
    Disabled,
    NotStarted(&'a Arc<Event>),
    Device(&'a Arc<Event>),
    Host(&'a Arc<Event>),
}

impl<'a> CommandTimer<'a> {
    pub fn new(event: &'a Arc<Event>) -> CommandTimer<'a> {
        if !event.is_timed() {
            return CommandTimer::Disabled;
        }
        event.mark_submitted();
        CommandTimer::NotStarted(event)
    }

    /// Precedes the command's device work in `batch`.
    pub fn start_on_device(&mut self, batch: &mut Batch) -> Result<()> {
        if let CommandTimer::NotStarted(event) = *self {
            batch.recording.encoder.insert_full_barrier();
            batch.write_timestamp(event, TimestampKind::Start)?;
            *self = CommandTimer::Device(event);
        }
        Ok(())
    }
}

/// The event that receives the next start timestamp of [`CommandContext::measure_device_time`].
#[derive(Default)]
pub struct Stopwatch(Option<Arc<Event>>);

impl Stopwatch {
    pub fn start_on_device(&mut self, batch: &mut Batch) -> Result<()> {
        self.0
            .take()
            .map_or(Ok(()), |event| CommandTimer::NotStarted(&event).start_on_device(batch))
    }
}

impl CommandContext<'_> {
    pub fn can_measure_device_time(&self) -> bool {
        self.secondary.is_none() && self.device.adapter.timestamp_bits > 0
    }

    /// Calls `report` with the nanoseconds that the device takes for the work of `record`, unless
    /// that fails. It requires [`Self::can_measure_device_time`].
    pub fn measure_device_time(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<()>,
        report: impl FnOnce(u64) + Send + 'static,
    ) -> Result<()> {
        let event = Event::new(None, false, None);
        self.stopwatch = Stopwatch(Some(event.clone()));
        let result = record(self);
        if result.is_err() | self.stopwatch.0.take().is_some() {
            return result;
        }
        let mut state = self.scheduler.state.lock();
        let batch = self.scheduler.prepare_batch(&mut state, self.stream, &[], None)?;
        batch.write_timestamp(&event, TimestampKind::End)?;
        batch.completion_steps.push(CompletionStep::RunCallback(Box::new(move || {
            report(event.get_duration());
            Ok(())
        })));
        Ok(())
    }

    /// Precedes work that the timestamps of the command's stream cannot enclose.
    pub fn start_host_timer(&mut self) -> Result<()> {
        if let CommandTimer::NotStarted(event) = self.timer {
            self.scheduler.drain_stream(self.stream)?;
            event.set_timestamp(TimestampKind::Start, os::now());
            self.timer = CommandTimer::Host(event);
        }
        Ok(())
    }

    /// Follows the last of the command's work.
    pub fn stop_timer(&mut self) -> Result<()> {
        if matches!(self.timer, CommandTimer::NotStarted(_)) && !self.can_access_from_host(&[]) {
            self.record(&[], |_| ())?;
        }
        match self.timer {
            CommandTimer::Disabled => Ok(()),
            CommandTimer::Device(event) => {
                let mut state = self.scheduler.state.lock();
                let batch = self.scheduler.prepare_batch(&mut state, self.stream, &[], None)?;
                batch.write_timestamp(event, TimestampKind::End)
            }
            CommandTimer::NotStarted(event) | CommandTimer::Host(event) => {
                if !self.has_finished_on_host {
                    self.scheduler.drain_stream(self.stream)?;
                }
                event.set_timestamp(TimestampKind::End, os::now());
                Ok(())
            }
        }
    }
}
