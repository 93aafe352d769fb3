//! Opens and submits batches, and orders them across streams.

use super::Scheduler;
use super::batch::{Batch, BatchId};
use super::duration::DurationEstimate;
use super::event_latency::estimate_nanoseconds;
use super::stream::StreamState;
use crate::error::{Error, Result};
use crate::os;
use crate::vulkan::{Encoder, MAX_TIMELINES, QueueKind, ResourceAccess, Texture};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// A submission costs more than a small kernel, so flushes within this interval share one.
const MIN_FLUSH_INTERVAL_NS: u64 = 20_000;
/// Device loss counts as a failure of every future batch.
const LAST_BATCH: BatchId = BatchId(u64::MAX);

pub struct SchedulerState {
    pub streams: Vec<StreamState>,
    /// The number of batches opened so far.
    pub batch_count: u64,
    /// Host address ranges whose contents are final only after a batch has retired.
    pub pending_host_writes: VecDeque<(BatchId, Range<u64>)>,
    pub has_flush_thread: bool,
    last_error: Option<SubmissionError>,
    /// The textures that a failed batch should have initialized.
    uninitialized_textures: Vec<Arc<Texture>>,
}

/// The latest failure on a device. Different failures compare unequal.
#[derive(Clone, Debug, PartialEq)]
pub struct SubmissionError {
    pub error: Error,
    /// The highest id of a failed batch.
    batch: BatchId,
    failure_count: u64,
}

/// What a stream's later commands must follow.
#[derive(Clone, Copy, PartialEq)]
pub enum DependencyKind {
    /// They execute after the other batch, and complete after it.
    Execution,
    /// They may execute concurrently, but their events complete after it.
    Retirement,
}

impl SchedulerState {
    pub fn new(stream_count: usize) -> SchedulerState {
        SchedulerState {
            streams: (0..stream_count).map(|_| StreamState::default()).collect(),
            batch_count: 0,
            pending_host_writes: VecDeque::new(),
            has_flush_thread: false,
            last_error: None,
            uninitialized_textures: Vec::new(),
        }
    }

    pub fn record_error(&mut self, batch: BatchId, error: Error) {
        log::error!("a submission to the device failed: {error}");
        if self.ensure_not_lost().is_ok() {
            let (batch, failure_count) = match &self.last_error {
                Some(last) => (last.batch.max(batch), last.failure_count + 1),
                None => (batch, 1),
            };
            self.last_error = Some(SubmissionError { error, batch, failure_count });
        }
    }

    /// Fails if `first` or a later batch has failed.
    pub fn check_errors_since(&self, first: BatchId) -> Result<()> {
        match &self.last_error {
            Some(last) if last.batch >= first => Err(last.error.clone()),
            _ => Ok(()),
        }
    }

    pub fn ensure_not_lost(&self) -> Result<()> {
        self.check_errors_since(LAST_BATCH)
    }
}

impl Scheduler {
    pub fn get_last_error(&self) -> Option<SubmissionError> {
        self.state.lock().last_error.clone()
    }

    /// Submits the open batches. Those that are skipped because of a recent flush are submitted by
    /// the flush thread or the next wait.
    pub fn flush(&self) {
        let mut state = self.state.lock();
        for stream in 0..self.streams.len() {
            let StreamState { open_batch, submitted_batches, flush_time, .. } =
                &state.streams[stream];
            if open_batch.is_some()
                && (submitted_batches.is_empty() || os::now() - flush_time > MIN_FLUSH_INTERVAL_NS)
            {
                self.submit_open_batch(&mut state, stream);
                state.streams[stream].flush_time = os::now();
            }
        }
    }

    pub(super) fn mark_device_lost(&self, state: &mut SchedulerState) {
        if state.ensure_not_lost().is_ok() {
            self.gpu.mark_lost();
            state.record_error(LAST_BATCH, Error::DeviceLost);
        }
    }

    /// Returns the open batch of `stream`, opening one if necessary.
    pub(super) fn open_batch<'a>(
        &'static self,
        state: &'a mut SchedulerState,
        stream: usize,
    ) -> Result<&'a mut Batch> {
        state.ensure_not_lost()?;
        if state.streams[stream].open_batch.is_none() {
            self.start_flush_thread(state)?;
            let mut batch = match state.streams[stream].free_batches.pop() {
                Some(batch) => batch,
                None => {
                    Batch::new(Encoder::new(self.gpu, self.streams[stream].timeline.queue, false)?)
                }
            };
            state.batch_count += 1;
            batch.id = BatchId::new(state.batch_count, stream);
            batch.open_time = os::now();
            state.streams[stream].newest_batch_id = batch.id;
            state.streams[stream].open_batch = Some(batch);
            self.batch_opened.notify_one();
        }
        Ok(state.streams[stream].open_batch.as_mut().expect("the stream has an open batch"))
    }

    /// Returns the open batch of `stream`, ready for a command that makes `accesses` and ordered
    /// after the conflicting accesses of all other streams. A kernel also passes its `duration`.
    pub(super) fn prepare_batch<'a>(
        &'static self,
        state: &'a mut SchedulerState,
        stream: usize,
        accesses: &[ResourceAccess],
        duration: Option<&DurationEstimate>,
    ) -> Result<&'a mut Batch> {
        self.depend_on_conflicts(state, stream, accesses, DependencyKind::Execution)?;
        let StreamState { open_batch, submitted_batches, .. } = &mut state.streams[stream];
        let mut follows_observed_event = false;
        if let Some(Batch { event_latency, completion_steps, .. }) = open_batch
            && event_latency.has_observed_event(completion_steps)
        {
            follows_observed_event = true;
            let work_ns = estimate_nanoseconds(duration, accesses);
            if event_latency.should_split(work_ns, submitted_batches.len()) {
                self.submit_open_batch(state, stream);
            }
        }
        let batch = self.open_batch(state, stream)?;
        batch.begin_device_work()?;
        batch.recording.part_count += 1;
        if let Some(duration) = duration.filter(|_| follows_observed_event) {
            batch.measured_launches.add_work(duration, 1);
        }
        if self.streams[stream].timeline.queue.kind == QueueKind::Compute {
            while let Some(texture) = state.uninitialized_textures.pop() {
                let accesses = [texture.access_all(true)];
                self.add_to_history(&mut state.streams[stream], &accesses);
                let recording = &mut self.open_batch(state, stream)?.recording;
                recording.initialize_texture(texture, true);
                recording.encoder.track_accesses(&accesses);
            }
        }
        self.add_to_history(&mut state.streams[stream], accesses);
        self.open_batch(state, stream)
    }

    fn add_to_history(&self, stream: &mut StreamState, accesses: &[ResourceAccess]) {
        if self.streams.len() > 1 {
            let batch = stream.newest_batch_id;
            let retired = self.streams[batch.stream()].get_retired_batch_id();
            for access in accesses {
                stream.access_history.add_access(access, batch, retired);
            }
        }
    }

    /// For each stream but `stream`, the last pending batch that conflicts with `accesses`.
    pub(super) fn find_conflicts(
        &self,
        state: &SchedulerState,
        stream: usize,
        accesses: &[ResourceAccess],
    ) -> SmallVec<BatchId, MAX_TIMELINES> {
        let others = state.streams.iter().enumerate().filter(|&(index, _)| index != stream);
        others
            .filter(|(_, other)| !self.is_retired(other.newest_batch_id))
            .filter_map(|(_, other)| {
                accesses.iter().map(|access| other.access_history.find_conflict(access)).max()
            })
            .filter(|&batch| !self.is_retired(batch))
            .collect()
    }

    pub(super) fn depend_on_conflicts(
        &'static self,
        state: &mut SchedulerState,
        stream: usize,
        accesses: &[ResourceAccess],
        kind: DependencyKind,
    ) -> Result<()> {
        let conflicts = self.find_conflicts(state, stream, accesses);
        conflicts.into_iter().try_for_each(|batch| self.add_dependency(state, stream, batch, kind))
    }

    /// Makes the later commands of `stream` follow `dependency`. Its earlier commands are
    /// submitted first, so that they are not delayed.
    pub(super) fn add_dependency(
        &'static self,
        state: &mut SchedulerState,
        stream: usize,
        dependency: BatchId,
        kind: DependencyKind,
    ) -> Result<()> {
        let (other, own) = (dependency.stream(), &state.streams[stream]);
        let existing = match kind {
            DependencyKind::Execution => own.execution_dependencies[other],
            DependencyKind::Retirement => own.retirement_dependencies[other],
        };
        if other == stream || existing >= dependency {
            return Ok(());
        }
        if own.open_batch.as_ref().is_some_and(|batch| !batch.is_empty()) {
            self.submit_open_batch(state, stream);
        }
        self.ensure_submitted(state, dependency);
        self.open_batch(state, stream)?.dependencies.push(dependency);
        let timeline_value = state.streams[other].get_timeline_value(dependency);
        let own = &mut state.streams[stream];
        own.retirement_dependencies[other] = own.retirement_dependencies[other].max(dependency);
        if kind == DependencyKind::Execution {
            own.execution_dependencies[other] = dependency;
            own.next_waits[other] = own.next_waits[other].max(timeline_value);
        }
        Ok(())
    }

    pub(super) fn ensure_submitted(&self, state: &mut SchedulerState, batch: BatchId) {
        if state.streams[batch.stream()].newest_batch_id == batch {
            self.submit_open_batch(state, batch.stream());
        }
    }

    /// A batch whose submission fails stays in order, and fails its events when it retires.
    pub(super) fn submit_open_batch(&self, state: &mut SchedulerState, stream: usize) {
        let Some(mut batch) = state.streams[stream].open_batch.take() else { return };
        if batch.is_timed() {
            batch.submit_time = os::now();
        }
        let is_idle = state.streams.iter().all(|stream| stream.submitted_batches.is_empty());
        let timeline_value = state
            .ensure_not_lost()
            .and_then(|()| self.submit_to_device(&mut state.streams[stream], &mut batch, is_idle));
        batch.result = timeline_value.clone().map(drop);
        match &batch.result {
            Ok(()) => {}
            Err(Error::DeviceLost) => self.mark_device_lost(state),
            Err(error) => {
                state.record_error(batch.id, error.clone());
                state.uninitialized_textures.append(&mut batch.recording.initialized_textures);
            }
        }
        let stream = &mut state.streams[stream];
        batch.timeline_value = timeline_value.unwrap_or(stream.submitted_value);
        stream.staging_bytes += batch.recording.staging_bytes;
        stream.compilation_count += usize::from(batch.is_compilation);
        stream.submitted_batches.push_back(batch);
    }

    /// Returns the timeline value at which `batch` has finished.
    fn submit_to_device(
        &self,
        stream: &mut StreamState,
        batch: &mut Batch,
        is_idle: bool,
    ) -> Result<u64> {
        let waits = self.streams.iter().zip(stream.next_waits).filter(|&(_, value)| value > 0);
        let waits = waits.map(|(other, value)| other.timeline.with_value(value));
        let waits: SmallVec<_, MAX_TIMELINES> =
            waits.chain(batch.external_waits.iter().copied()).collect();
        let timeline = &self.streams[batch.id.stream()].timeline;
        let launch = batch.take_only_launch().filter(|_| is_idle && waits.is_empty());
        if let Some(value) = self.open_gate(stream, timeline, launch)? {
            return Ok(value);
        }
        if !batch.has_device_work && waits.is_empty() {
            return Ok(stream.submitted_value);
        }
        let mut signals = SmallVec::<_, 1>::from(batch.external_signals.as_slice());
        signals.push(timeline.with_value(stream.submitted_value + 1));
        let encoder = batch.has_device_work.then_some(&mut batch.recording.encoder);
        timeline.submit(encoder, &waits, &signals)?;
        stream.submitted_value += 1;
        stream.next_waits = Default::default();
        let value = stream.submitted_value;
        self.submit_prediction(stream, timeline);
        Ok(value)
    }
}
