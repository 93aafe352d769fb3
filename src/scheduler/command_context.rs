//! Records the work of one command on one stream.
//!
//! `timer` adds profiling to [`CommandContext`], and `host_access` adds work that the host does.

use super::Scheduler;
use super::batch::{Batch, BatchId, CompletionStep, Recording, RetainedResource};
use super::duration::DurationEstimate;
use super::event::Event;
use super::submit::{DependencyKind, SchedulerState};
use super::timer::{CommandTimer, Stopwatch};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::vulkan::{AllocationRef, ResourceAccess, SemaphoreValue};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub enum TransferDirection {
    ToDevice,
    ToHost,
}

/// It holds no lock between calls.
pub struct CommandContext<'a> {
    pub device: &'static Device,
    pub scheduler: &'static Scheduler,
    /// Whether the calling thread is going to wait for the command.
    pub is_blocking: bool,
    /// The measured duration of the command, if it is a launch.
    pub launch_duration: Option<DurationEstimate>,
    pub(super) stream: usize,
    /// The recording of an OpenCL command buffer, which replaces the stream.
    pub(super) secondary: Option<&'a Mutex<Recording>>,
    pub(super) timer: CommandTimer<'a>,
    /// Times a part of the command for the driver.
    pub(super) stopwatch: Stopwatch,
    /// Whether its predecessors and all that it has recorded are known to be complete.
    pub(super) has_finished_on_host: bool,
    /// The first batch that it recorded into, and the last that it recorded into or depends on.
    first_batch: Option<BatchId>,
    pub(super) last_batch: BatchId,
}

impl<'a> CommandContext<'a> {
    /// For the driver's own work, which has no event.
    pub fn new(scheduler: &'static Scheduler) -> CommandContext<'a> {
        CommandContext::on_stream(scheduler, scheduler.current_stream.load(Relaxed))
    }

    /// For the command of `event`. It prefers the stream of the first pending one of `related`.
    pub fn for_event<'b>(
        scheduler: &'static Scheduler,
        event: &'a Arc<Event>,
        related: impl Iterator<Item = &'b Event>,
    ) -> CommandContext<'a> {
        let mut stream = 0;
        if scheduler.compute_stream_count > 1 {
            stream = scheduler.choose_stream(&scheduler.state.lock(), related);
            scheduler.current_stream.store(stream, Relaxed);
        }
        let timer = CommandTimer::new(event);
        CommandContext { timer, ..CommandContext::on_stream(scheduler, stream) }
    }

    /// For commands that are recorded into `recording`, and executed later.
    pub fn for_secondary(
        scheduler: &'static Scheduler,
        recording: &'a Mutex<Recording>,
    ) -> CommandContext<'a> {
        CommandContext { secondary: Some(recording), ..CommandContext::new(scheduler) }
    }

    fn on_stream(scheduler: &'static Scheduler, stream: usize) -> CommandContext<'a> {
        CommandContext {
            device: scheduler.device,
            scheduler,
            is_blocking: false,
            launch_duration: None,
            stream,
            secondary: None,
            timer: CommandTimer::Disabled,
            stopwatch: Stopwatch::default(),
            has_finished_on_host: false,
            first_batch: None,
            last_batch: BatchId::default(),
        }
    }

    /// A context for a part of this command's work, on the same stream and without an event.
    pub fn fork(&self) -> CommandContext<'static> {
        CommandContext::on_stream(self.scheduler, self.stream)
    }

    /// Like [`Self::fork`], but on a transfer stream, which accepts only buffer copies. The caller
    /// submits it, then calls [`Self::complete_after_conflicts`] with its accesses.
    ///
    /// Returns `None` without a transfer stream, and if the work must stay between this command's
    /// timestamps or in its secondary recording.
    pub fn fork_transfer(&self, direction: TransferDirection) -> Option<CommandContext<'static>> {
        let mut streams = self.scheduler.compute_stream_count..self.scheduler.streams.len();
        let stream = match direction {
            TransferDirection::ToDevice => streams.next(),
            TransferDirection::ToHost => streams.next_back(),
        }?;
        let is_movable = self.secondary.is_none()
            && self.stream < self.scheduler.compute_stream_count
            && matches!(self.timer, CommandTimer::Disabled | CommandTimer::Host(_));
        is_movable.then(|| CommandContext::on_stream(self.scheduler, stream))
    }

    /// Orders the command after `event`, which must satisfy [`Event::is_ordered_before`].
    pub fn depend_on_event(&mut self, event: &Event) -> Result<()> {
        let scheduler = self.scheduler;
        match event.get_pending_batch(scheduler).filter(|batch| batch.stream() != self.stream) {
            Some(batch) => {
                let state = &mut scheduler.state.lock();
                scheduler.add_dependency(state, self.stream, batch, DependencyKind::Execution)
            }
            None => Ok(()),
        }
    }

    /// Records device work that makes `accesses`, after all earlier work that conflicts with them.
    /// `encode` runs under the scheduler's lock.
    pub fn record(
        &mut self,
        accesses: &[ResourceAccess],
        encode: impl FnOnce(&mut Recording),
    ) -> Result<()> {
        self.record_part(accesses, true, encode)
    }

    /// Like [`Self::record`], for one of several parts that may run concurrently.
    pub fn record_part(
        &mut self,
        accesses: &[ResourceAccess],
        is_first_part: bool,
        encode: impl FnOnce(&mut Recording),
    ) -> Result<()> {
        let encode = |recording: &mut Recording| {
            if is_first_part {
                recording.encoder.insert_barrier_if_needed(accesses);
            }
            recording.encoder.track_accesses(accesses);
            encode(recording);
        };
        if let Some(recording) = self.secondary {
            encode(&mut recording.lock());
            return Ok(());
        }
        if self.scheduler.gpu.adapter.timestamp_bits == 0 {
            self.start_host_timer()?;
        }
        let mut state = self.scheduler.state.lock();
        let batch = self.scheduler.prepare_batch(
            &mut state,
            self.stream,
            accesses,
            self.launch_duration.as_ref(),
        )?;
        self.track_batch(batch.id);
        self.timer.start_on_device(batch)?;
        self.stopwatch.start_on_device(batch)?;
        encode(&mut batch.recording);
        Ok(())
    }

    /// Submits work that makes the Vulkan driver compile a pipeline, in a batch of its own.
    pub fn submit_compilation(&self, encode: impl FnOnce(&mut Recording)) -> Result<()> {
        let (scheduler, mut state) = (self.scheduler, self.scheduler.state.lock());
        scheduler.submit_open_batch(&mut state, self.stream);
        let batch = scheduler.prepare_batch(&mut state, self.stream, &[], None)?;
        batch.is_compilation = true;
        encode(&mut batch.recording);
        let id = batch.id;
        scheduler.submit_open_batch(&mut state, self.stream);
        state.check_errors_since(id)
    }

    /// Makes later work that conflicts with `access` wait for an external semaphore, whose signal
    /// operation must have been submitted. The work of the open batch waits too.
    pub fn wait_for_semaphore(
        &mut self,
        semaphore: SemaphoreValue,
        access: ResourceAccess,
    ) -> Result<()> {
        self.with_prepared_batch(access, |batch| batch.external_waits.push(semaphore))
    }

    /// Signals an external semaphore after earlier work that conflicts with `access`.
    pub fn signal_semaphore(
        &mut self,
        semaphore: SemaphoreValue,
        access: ResourceAccess,
    ) -> Result<()> {
        self.with_prepared_batch(access, |batch| batch.external_signals.push(semaphore))
    }

    /// Makes the command complete after an external semaphore is signaled. A transfer stream waits,
    /// if there is one, so that the compute engine stays with the API that signals.
    pub fn complete_after_semaphore(
        &mut self,
        semaphore: SemaphoreValue,
        access: ResourceAccess,
    ) -> Result<()> {
        let mut waiter =
            self.fork_transfer(TransferDirection::ToHost).unwrap_or_else(|| self.fork());
        waiter.wait_for_semaphore(semaphore, access.clone())?;
        waiter.submit()?;
        self.complete_after_conflicts(&[access])
    }

    /// Submits the work of the commands before this one, which a wait then does not delay.
    pub fn submit_predecessors(&self) {
        self.scheduler.submit_open_batch(&mut self.scheduler.state.lock(), self.stream);
    }

    fn with_prepared_batch(
        &mut self,
        access: ResourceAccess,
        action: impl FnOnce(&mut Batch),
    ) -> Result<()> {
        let mut state = self.scheduler.state.lock();
        let batch = self.scheduler.prepare_batch(&mut state, self.stream, &[access], None)?;
        self.track_batch(batch.id);
        action(batch);
        Ok(())
    }

    /// Retains `allocations` and `resource` until the work recorded so far has completed.
    pub fn retain(
        &self,
        allocations: impl IntoIterator<Item = AllocationRef>,
        resource: RetainedResource,
    ) {
        self.with_last_recording(|recording| {
            recording.allocations.extend(allocations);
            recording.resources.push(resource.clone());
        });
    }

    /// Like [`Recording::retain_staging`], for the work recorded so far.
    pub fn retain_staging(&mut self, allocation: AllocationRef, size: u64) -> Result<()> {
        match self.secondary {
            Some(recording) => recording.lock().retain_staging(allocation, size),
            None => {
                self.with_open_batch(|batch| batch.recording.retain_staging(allocation, size))?
            }
        }
        Ok(())
    }

    /// Retains `staging`, and calls `callback` after the work recorded so far and before the
    /// command's event completes.
    pub fn add_completion_callback(
        &mut self,
        (staging, size): (AllocationRef, u64),
        callback: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.with_open_batch(|batch| {
            batch.recording.retain_staging(staging, size);
            batch.completion_steps.push(CompletionStep::RunCallback(Box::new(callback)));
        })
    }

    fn track_batch(&mut self, batch: BatchId) {
        self.first_batch.get_or_insert(batch);
        (self.last_batch, self.has_finished_on_host) = (batch, false);
    }

    fn with_open_batch(&mut self, action: impl FnOnce(&mut Batch)) -> Result<()> {
        let mut state = self.scheduler.state.lock();
        let batch = self.scheduler.open_batch(&mut state, self.stream)?;
        self.track_batch(batch.id);
        action(batch);
        Ok(())
    }

    /// Unlike [`Self::with_open_batch`], this cannot fail. It does nothing if the stream is idle.
    fn with_last_recording(&self, action: impl FnOnce(&mut Recording)) {
        if let Some(recording) = self.secondary {
            action(&mut recording.lock());
        } else if let Some(batch) =
            self.scheduler.state.lock().streams[self.stream].find_newest_batch()
        {
            action(&mut batch.recording);
        }
    }

    /// Submits the work that it has recorded.
    pub fn submit(&self) -> Result<()> {
        let Some(first_batch) = self.first_batch else { return Ok(()) };
        let mut state = self.scheduler.state.lock();
        self.scheduler.submit_open_batch(&mut state, self.stream);
        let result = state.check_errors_since(first_batch);
        drop(state);
        self.apply_backpressure();
        result
    }

    /// Waits for the command's work so far.
    pub fn wait(&self) -> Result<()> {
        self.scheduler.wait_for_batch(self.last_batch);
        self.check_errors(&self.scheduler.state.lock())
    }

    fn check_errors(&self, state: &SchedulerState) -> Result<()> {
        match self.first_batch {
            Some(first_batch) => state.check_errors_since(first_batch),
            None => state.ensure_not_lost(),
        }
    }

    fn apply_backpressure(&self) {
        let get_batch = || self.scheduler.state.lock().streams[self.stream].check_backpressure();
        while let Some(batch) = get_batch() {
            self.scheduler.wait_for_batch(batch);
        }
    }

    /// Schedules the completion of `event` after the command's work, and retains `command` until
    /// then. Returns `result`, or else the error of a submission that the work was part of.
    pub fn finish_command(
        self,
        event: &Arc<Event>,
        command: Box<dyn Send>,
        result: Result<()>,
    ) -> Result<()> {
        let (scheduler, mut state) = (self.scheduler, self.scheduler.state.lock());
        if result == Err(Error::DeviceLost) {
            scheduler.mark_device_lost(&mut state);
        }
        let result = result.and(self.check_errors(&state));
        let stream = &mut state.streams[self.stream];
        let newest_batch_id = stream.newest_batch_id;
        let Some(batch) = stream.find_newest_batch().filter(|_| !self.has_finished_on_host) else {
            drop(state);
            if !self.has_finished_on_host {
                // Another thread may still be retiring the newest batch.
                scheduler.wait_for_batch(newest_batch_id);
            }
            event.complete(result.clone());
            return result;
        };
        event.mark_recorded(batch.id, &result);
        batch.completion_steps.push(CompletionStep::CompleteEvent(event.clone(), result.clone()));
        batch.commands.push(command);
        stream.command_count += 1;
        stream.last_event_address = Arc::as_ptr(event).addr();
        if stream.is_open_batch_full() {
            scheduler.submit_open_batch(&mut state, self.stream);
        }
        let has_backpressure = state.streams[self.stream].check_backpressure().is_some();
        drop(state);
        if has_backpressure {
            self.apply_backpressure();
        }
        result
    }
}
