//! A batch: one submission, the resources that it retains, and the host's work on its completion.

use super::duration::{BatchDuration, DurationEstimate};
use super::event::{Event, TimestampKind};
use super::event_latency::EventLatency;
use super::prediction::Launch;
use crate::error::Result;
use crate::vulkan::{AllocationRef, Encoder, MAX_TIMELINES, Pipeline, SemaphoreValue, Texture};
use smallvec::SmallVec;
use std::sync::Arc;

pub type RetainedResource = Arc<dyn Send + Sync>;

/// Encodes a batch's stream, and increases in the order in which a device's batches are opened.
/// The default is below all others and always counts as retired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId(pub u64);

impl BatchId {
    const STREAM_RADIX: u64 = MAX_TIMELINES.next_power_of_two() as u64;

    pub fn new(sequence_number: u64, stream: usize) -> BatchId {
        BatchId(sequence_number * Self::STREAM_RADIX + stream as u64)
    }

    pub fn stream(self) -> usize {
        (self.0 % Self::STREAM_RADIX) as usize
    }
}

/// A command buffer with the resources that it uses.
pub struct Recording {
    pub encoder: Encoder,
    pub allocations: Vec<AllocationRef>,
    pub resources: Vec<RetainedResource>,
    pub(super) staging_bytes: u64,
    pub(super) duration: BatchDuration,
    /// If the submission fails, a later batch initializes them.
    pub(super) initialized_textures: Vec<Arc<Texture>>,
    /// The number of times that work was recorded into a batch.
    pub(super) part_count: u32,
    first_launch: Option<Launch>,
}

impl Recording {
    pub fn new(encoder: Encoder) -> Recording {
        Recording {
            encoder,
            allocations: Vec::new(),
            resources: Vec::new(),
            staging_bytes: 0,
            duration: BatchDuration::default(),
            initialized_textures: Vec::new(),
            part_count: 0,
            first_launch: None,
        }
    }

    /// Records a dispatch that is a whole part of a command.
    pub fn dispatch(
        &mut self,
        pipeline: &Arc<Pipeline>,
        push_constants: &[u8],
        group_counts: [u32; 3],
    ) {
        self.encoder.dispatch(pipeline, push_constants, group_counts);
        let has_gates = self.encoder.gpu.adapter.policy().gate_poll_count.is_some();
        if has_gates && self.part_count == 1 && !pipeline.has_descriptors() {
            self.first_launch = Some(Launch::new(pipeline, push_constants, group_counts));
        }
    }

    /// Must precede any other use of `texture`. It counts as a write.
    pub fn initialize_texture(&mut self, texture: Arc<Texture>, should_clear: bool) {
        self.encoder.initialize_layout(&texture);
        if should_clear {
            self.encoder.clear_texture(&texture);
        }
        self.initialized_textures.push(texture);
    }

    /// Counts `unit_count` units of work, at least one, toward the batch's duration budget.
    pub fn add_estimated_work(&mut self, estimate: &DurationEstimate, unit_count: u64) {
        if self.encoder.gpu.adapter.has_watchdog {
            self.duration.add_work(estimate, unit_count);
        }
    }

    /// Retains temporary memory, and counts its `size` toward the stream's staging limit.
    pub fn retain_staging(&mut self, allocation: AllocationRef, size: u64) {
        self.allocations.push(allocation);
        self.staging_bytes += size;
    }
}

/// A step that the host takes when a batch has finished.
pub enum CompletionStep {
    /// Skipped if the batch failed. An error fails the batch's later events.
    RunCallback(Box<dyn FnOnce() -> Result<()> + Send>),
    /// Stores the encoder's next timestamp in the event.
    StoreTimestamp(Arc<Event>, TimestampKind),
    CompleteEvent(Arc<Event>, Result<()>),
}

pub struct Batch {
    pub id: BatchId,
    /// The value of the stream's timeline once it has finished. A batch that did not reach the
    /// device has the value of the one before.
    pub timeline_value: u64,
    pub result: Result<()>,
    pub recording: Recording,
    /// Whether the encoder has begun a recording for this batch.
    pub has_device_work: bool,
    /// Whether its only work is to make the Vulkan driver compile a pipeline.
    pub is_compilation: bool,
    /// Batches of other streams that retire before it.
    pub dependencies: SmallVec<BatchId, 2>,
    /// The application's semaphores.
    pub external_waits: Vec<SemaphoreValue>,
    pub external_signals: Vec<SemaphoreValue>,
    pub completion_steps: Vec<CompletionStep>,
    pub event_latency: EventLatency,
    /// The launches that follow observed events. Retirement updates their estimates.
    pub measured_launches: BatchDuration,
    /// They own the OpenCL objects that the batch uses.
    pub commands: Vec<Box<dyn Send>>,
    pub has_timestamps: bool,
    /// Host times. The second is set only if the batch is timed.
    pub open_time: u64,
    pub submit_time: u64,
}

impl Batch {
    pub fn new(encoder: Encoder) -> Batch {
        Batch {
            id: BatchId::default(),
            timeline_value: 0,
            result: Ok(()),
            recording: Recording::new(encoder),
            has_device_work: false,
            is_compilation: false,
            dependencies: SmallVec::new(),
            external_waits: Vec::new(),
            external_signals: Vec::new(),
            completion_steps: Vec::new(),
            event_latency: EventLatency::default(),
            measured_launches: BatchDuration::default(),
            commands: Vec::new(),
            has_timestamps: false,
            open_time: 0,
            submit_time: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_device_work && self.completion_steps.is_empty()
    }

    /// Its device work, if that is one dispatch.
    pub fn take_only_launch(&mut self) -> Option<Launch> {
        let recording = &mut self.recording;
        let is_alone = recording.part_count == 1
            && recording.initialized_textures.is_empty()
            && !self.has_timestamps
            && self.external_signals.is_empty();
        recording.first_launch.take().filter(|_| is_alone)
    }

    pub fn is_timed(&self) -> bool {
        self.has_timestamps
            || !self.recording.duration.is_empty()
            || !self.measured_launches.is_empty()
    }

    /// Prepares the encoder for a command.
    pub fn begin_device_work(&mut self) -> Result<()> {
        if !self.has_device_work {
            self.recording.encoder.begin_recording()?;
            self.has_device_work = true;
        }
        Ok(())
    }

    pub fn write_timestamp(&mut self, event: &Arc<Event>, kind: TimestampKind) -> Result<()> {
        self.recording.encoder.write_timestamp()?;
        self.completion_steps.push(CompletionStep::StoreTimestamp(event.clone(), kind));
        self.has_timestamps = true;
        Ok(())
    }

    /// Memory is dropped before the commands, whose destructor callbacks report it as free.
    pub fn reset(&mut self) {
        let recording = &mut self.recording;
        recording.allocations.clear();
        recording.resources.clear();
        recording.initialized_textures.clear();
        recording.duration.clear();
        (recording.staging_bytes, recording.part_count, recording.first_launch) = (0, 0, None);
        (self.has_device_work, self.is_compilation, self.has_timestamps) = (false, false, false);
        self.event_latency = EventLatency::default();
        self.measured_launches.clear();
        self.dependencies.clear();
        self.external_waits.clear();
        self.external_signals.clear();
        self.commands.clear();
    }
}
