//! A stream's batches, and the limits on its pending work.

use super::access_history::AccessHistory;
use super::batch::{Batch, BatchId};
use super::event::Event;
use super::gate::Gates;
use crate::error::Result;
use crate::os;
use crate::vulkan::{Gpu, MAX_TIMELINES, QueueAssignment, Timeline};
use std::collections::VecDeque;
use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Release},
};

/// The commands in a full batch, by the number of submitted batches. An idle stream starts sooner.
const COMMANDS_PER_BATCH: [usize; 7] = [16, 32, 32, 64, 128, 256, 512];
/// An idle stream starts after this time at the latest, if the application keeps enqueuing. That
/// matters when it alternates between queues, so that each batch fills slowly.
const MAX_IDLE_BATCH_AGE_NS: u64 = 20_000;
/// Above any of these limits, the recording thread waits for the oldest batch.
const MAX_PENDING_BATCHES: usize = 256;
const MAX_PENDING_COMMANDS: usize = 8192;
const MAX_PENDING_STAGING_BYTES: u64 = 48 << 20;
const MAX_PENDING_COMPILATIONS: usize = 8;

/// The part of a stream that needs no lock.
pub struct Stream {
    pub timeline: Timeline,
    retired_batch_id: AtomicU64,
}

impl Stream {
    pub fn new(gpu: &'static Gpu, queue: QueueAssignment) -> Result<Stream> {
        Ok(Stream { timeline: Timeline::new(gpu, queue)?, retired_batch_id: AtomicU64::new(0) })
    }

    /// The last batch whose events have all completed.
    pub fn get_retired_batch_id(&self) -> BatchId {
        BatchId(self.retired_batch_id.load(Acquire))
    }

    pub fn set_retired_batch_id(&self, id: BatchId) {
        self.retired_batch_id.store(id.0, Release);
    }
}

#[derive(Default)]
pub struct StreamState {
    pub open_batch: Option<Batch>,
    pub submitted_batches: VecDeque<Batch>,
    pub free_batches: Vec<Batch>,
    pub newest_batch_id: BatchId,
    /// The timeline value of the last successful submission.
    pub submitted_value: u64,
    /// The timeline value that shutdown has waited for.
    pub drained_value: u64,
    /// By stream: the timeline value that the next submission waits for, or zero.
    pub next_waits: [u64; MAX_TIMELINES],
    /// By stream: the latest batch that this stream executes after, and that it retires after.
    pub execution_dependencies: [BatchId; MAX_TIMELINES],
    pub retirement_dependencies: [BatchId; MAX_TIMELINES],
    pub gates: Gates,
    pub access_history: AccessHistory,
    /// The address of the last command's event. It is only compared.
    pub last_event_address: usize,
    /// The totals of the batches that are not retired. The last two count from submission.
    pub command_count: usize,
    pub staging_bytes: u64,
    pub compilation_count: usize,
    /// Host times of the last flush and of the last retirement of a timed batch.
    pub flush_time: u64,
    pub retire_time: u64,
}

impl StreamState {
    /// The batch that finishes last, unless all have finished.
    pub fn find_newest_batch(&mut self) -> Option<&mut Batch> {
        self.open_batch.as_mut().or(self.submitted_batches.back_mut())
    }

    pub fn find_oldest_batch_id(&self) -> Option<BatchId> {
        self.submitted_batches.front().or(self.open_batch.as_ref()).map(|batch| batch.id)
    }

    /// The timeline value at which submitted batch `id` has finished. Zero if it is known to have.
    pub fn get_timeline_value(&self, id: BatchId) -> u64 {
        let index = self.submitted_batches.binary_search_by_key(&id, |batch| batch.id);
        index.map_or(0, |index| self.submitted_batches[index].timeline_value)
    }

    /// Whether `event` belongs to the last command on this stream.
    pub fn ends_with(&self, event: &Event) -> bool {
        self.last_event_address == std::ptr::from_ref(event).addr()
    }

    pub fn is_open_batch_full(&self) -> bool {
        self.open_batch.as_ref().is_some_and(|batch| {
            let get_age_ns = || os::now() - batch.open_time;
            has_enough_commands(batch.commands.len(), self.submitted_batches.len(), get_age_ns)
                || batch.recording.duration.exceeds_budget()
                || batch.recording.staging_bytes > MAX_PENDING_STAGING_BYTES / 8
        })
    }

    /// The oldest batch, if the pending work exceeds a limit.
    pub fn check_backpressure(&self) -> Option<BatchId> {
        let exceeds_limit = self.submitted_batches.len() > MAX_PENDING_BATCHES
            || self.command_count > MAX_PENDING_COMMANDS
            || self.staging_bytes > MAX_PENDING_STAGING_BYTES
            || self.compilation_count > MAX_PENDING_COMPILATIONS;
        self.submitted_batches.front().filter(|_| exceeds_limit).map(|batch| batch.id)
    }
}

fn has_enough_commands(
    command_count: usize,
    submitted_count: usize,
    get_age_ns: impl FnOnce() -> u64,
) -> bool {
    command_count >= COMMANDS_PER_BATCH[submitted_count.min(COMMANDS_PER_BATCH.len() - 1)]
        || submitted_count == 0 && get_age_ns() > MAX_IDLE_BATCH_AGE_NS
}

#[test]
fn only_an_idle_stream_starts_before_its_batch_is_full() {
    let count_commands = |submitted_count, interval_ns| {
        (1..).find(|&count| {
            has_enough_commands(count, submitted_count, || (count as u64 - 1) * interval_ns)
        })
    };
    assert_eq!(count_commands(0, 1000), Some(16));
    assert_eq!(count_commands(0, 12_000), Some(3));
    assert_eq!(count_commands(1, 12_000), Some(32));
}
