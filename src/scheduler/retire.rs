//! Waits for batches, and retires them: completes their events and drops their resources.

use super::Scheduler;
use super::batch::{Batch, BatchId, CompletionStep};
use super::clock::DeviceClock;
use super::duration::BatchDuration;
use super::submit::SchedulerState;
use crate::callback::with_callbacks_deferred;
use crate::error::{Error, Result};
use crate::os;
use crate::vulkan::{DeviceKind, MAX_TIMELINES, SemaphoreValue};
use parking_lot::MutexGuard;
use smallvec::SmallVec;
use std::ops::Range;
use std::time::{Duration, Instant};

/// How long a thread polls a GPU before it sleeps. A sleep can overshoot by half a millisecond.
const SPIN_TIMEOUT: Duration = Duration::from_millis(10);
const SLEEP_TIMEOUT: Duration = Duration::from_secs(1);

/// The state of the thread that is retiring batches.
#[derive(Default)]
pub struct Retirement {
    clock: DeviceClock,
    /// By stream: the launches of the batches being retired, and the host times that enclose them.
    measured_work: [(BatchDuration, Range<u64>); MAX_TIMELINES],
}

impl Scheduler {
    /// Waits for all work so far, on all streams. Only device loss is an error.
    pub fn wait_idle(&self) -> Result<()> {
        (0..self.streams.len()).try_for_each(|stream| self.drain_stream(stream))
    }

    pub(super) fn drain_stream(&self, stream: usize) -> Result<()> {
        let newest_batch = self.state.lock().streams[stream].newest_batch_id;
        self.wait_for_batch(newest_batch);
        os::ensure_not_forked()?;
        self.state.lock().ensure_not_lost()
    }

    /// Returns when `batch` has retired.
    pub(super) fn wait_for_batch(&self, batch: BatchId) {
        if self.is_retired(batch) {
            return;
        }
        let (stream, mut state) = (batch.stream(), self.state.lock());
        self.ensure_submitted(&mut state, batch);
        let target_value = state.streams[stream].get_timeline_value(batch);
        drop(state);
        let target = [self.streams[stream].timeline.with_value(target_value)];

        // A CPU device needs the core that spinning would occupy.
        let may_spin = self.gpu.adapter.properties.kind != DeviceKind::Cpu;
        let start = Instant::now();
        while !self.is_retired(batch) {
            if self.poll_timeline(stream).is_some_and(|value| value >= target_value) {
                self.retire_finished_batches();
                if !self.is_retired(batch) {
                    self.wait_for_dependency(batch);
                }
            } else if may_spin && start.elapsed() < SPIN_TIMEOUT {
                std::hint::spin_loop();
            } else {
                self.sleep_until(&target, SLEEP_TIMEOUT);
            }
        }
    }

    /// Waits for a batch of another stream that keeps `batch` from retiring, if there is one.
    fn wait_for_dependency(&self, batch: BatchId) {
        let state = self.state.lock();
        let oldest = state.streams[batch.stream()].submitted_batches.front();
        let dependency = oldest
            .filter(|oldest| oldest.id <= batch)
            .and_then(|oldest| self.find_pending_dependency(oldest));
        drop(state);
        dependency.into_iter().for_each(|dependency| self.wait_for_batch(dependency));
    }

    fn find_pending_dependency(&self, batch: &Batch) -> Option<BatchId> {
        batch.dependencies.iter().copied().find(|&dependency| !self.is_retired(dependency))
    }

    /// Returns when any of `targets` is reached, or after `timeout`.
    pub(super) fn sleep_until(&self, targets: &[SemaphoreValue], timeout: Duration) {
        if self.gpu.wait_for_any(targets, timeout) == Err(Error::DeviceLost) {
            self.mark_device_lost(&mut self.state.lock());
        }
    }

    /// Returns `None` after a transient error. All work on a lost device counts as finished.
    fn poll_timeline(&self, stream: usize) -> Option<u64> {
        match self.streams[stream].timeline.poll_value() {
            Ok(value) => Some(value),
            Err(Error::DeviceLost) => {
                self.mark_device_lost(&mut self.state.lock());
                Some(u64::MAX)
            }
            Err(_) => None,
        }
    }

    /// Retires the finished batches of all streams.
    pub(super) fn retire_finished_batches(&self) {
        let _release_guard = self.release_lock.read();
        let mut retirement = self.retirement.lock();
        let mut retired_batches = SmallVec::<Batch, 1>::new();
        let mut state = self.state.lock();
        let mut timeline_values = [0; MAX_TIMELINES];
        for (stream, value) in timeline_values.iter_mut().enumerate().take(self.streams.len()) {
            if !state.streams[stream].submitted_batches.is_empty() {
                *value =
                    MutexGuard::unlocked(&mut state, || self.poll_timeline(stream)).unwrap_or(0);
            }
        }
        let idle_times: SmallVec<u64, MAX_TIMELINES> =
            state.streams.iter().map(|stream| stream.retire_time).collect();
        while let Some(mut batch) = self.pop_finished_batch(&mut state, &timeline_values) {
            let stream = batch.id.stream();
            batch.result = batch.result.and(state.ensure_not_lost());
            let has_run = batch.result.is_ok();
            if has_run && batch.is_timed() {
                let (start, end) = (idle_times[stream].max(batch.submit_time), os::now());
                batch.recording.duration.update_estimates(end - start);
                // Batches that are seen finished together share one interval.
                let (work, interval) = &mut retirement.measured_work[stream];
                *interval = if work.is_empty() { start } else { interval.start }..end;
                work.append(&mut batch.measured_launches);
                state.streams[stream].retire_time = end;
            }
            MutexGuard::unlocked(&mut state, || {
                run_completion_steps(&mut batch, &mut retirement.clock)
            });
            if let (true, Err(error)) = (has_run, &batch.result) {
                state.record_error(batch.id, error.clone());
            }
            self.mark_retired(&mut state, &batch);
            retired_batches.push(batch);
        }
        for (work, interval) in &mut retirement.measured_work {
            work.update_estimates(interval.end - interval.start);
            work.clear();
        }
        drop((state, retirement));
        retired_batches.into_iter().for_each(|batch| self.recycle_batch(batch));
    }

    fn pop_finished_batch(&self, state: &mut SchedulerState, values: &[u64]) -> Option<Batch> {
        state.streams.iter_mut().zip(values).find_map(|(stream, &value)| {
            stream.submitted_batches.pop_front_if(|batch| {
                batch.timeline_value <= value && self.find_pending_dependency(batch).is_none()
            })
        })
    }

    fn mark_retired(&self, state: &mut SchedulerState, batch: &Batch) {
        let stream = &mut state.streams[batch.id.stream()];
        stream.command_count -= batch.commands.len();
        stream.staging_bytes -= batch.recording.staging_bytes;
        stream.compilation_count -= usize::from(batch.is_compilation);
        self.streams[batch.id.stream()].set_retired_batch_id(batch.id);
        while state.pending_host_writes.pop_front_if(|write| self.is_retired(write.0)).is_some() {}
    }

    fn recycle_batch(&self, mut batch: Batch) {
        // Vulkan drivers and layers register exit handlers when they first use a feature.
        if batch.timeline_value.is_power_of_two() && batch.has_device_work && os::is_running() {
            os::renew_shutdown_handler();
        }
        with_callbacks_deferred(|| batch.reset());
        self.state.lock().streams[batch.id.stream()].free_batches.push(batch);
    }
}

fn run_completion_steps(batch: &mut Batch, clock: &mut DeviceClock) {
    let (has_run, mut timestamps) = (batch.result.is_ok(), Vec::new());
    if has_run && batch.has_timestamps {
        batch.result = batch.recording.encoder.read_timestamps().map(|times| timestamps = times);
        clock.convert_to_host_time(batch.id.stream(), &mut timestamps, batch.submit_time);
    }
    let mut timestamps = timestamps.into_iter();
    for step in batch.completion_steps.drain(..) {
        match step {
            CompletionStep::RunCallback(callback) if has_run => {
                batch.result = batch.result.clone().and(callback());
            }
            CompletionStep::RunCallback(_) => {}
            CompletionStep::StoreTimestamp(event, kind) => {
                timestamps.next().into_iter().for_each(|time| event.set_timestamp(kind, time));
            }
            CompletionStep::CompleteEvent(event, result) => {
                event.complete(result.and(batch.result.clone()));
            }
        }
    }
}
