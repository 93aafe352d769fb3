//! Schedules the commands of a device's OpenCL queues on its streams.
//!
//! A stream is a Vulkan queue with a timeline semaphore. Commands are recorded into a stream's
//! open batch, which is submitted when it is full, flushed, waited for or idle. The first thread
//! that sees a batch finished retires it.
//!
//! Invariants:
//! - Conflicting memory accesses execute in recording order: within a stream through barriers,
//!   and across streams through semaphore waits.
//! - A batch depends only on batches that were submitted before it, and never on the host. So
//!   every submitted batch finishes. A [gate] waits for the host, but has a timeout.
//! - A batch retires after the earlier batches of its stream and after its dependencies.
//!
//! The lock order is `release_lock`, `retirement`, `state`, then an event's lock. The resources of
//! a batch are dropped with only the first held.

mod access_history;
mod batch;
mod clock;
mod clock_hold;
mod command_context;
mod duration;
mod event;
mod event_latency;
mod flush_thread;
mod gate;
mod gate_backoff;
mod host_access;
mod prediction;
mod reclaim;
mod retire;
mod shutdown;
mod stream;
mod submit;
mod timer;

pub use batch::Recording;
pub use command_context::{CommandContext, TransferDirection};
pub use duration::DurationEstimate;
pub use event::{Event, EventStatus, ProfilingInfo};
pub use reclaim::ReleasedMemory;
pub use submit::SubmissionError;

use crate::device::{Device, devices};
use crate::error::Result;
use crate::os;
use crate::vulkan::{Gpu, QueueKind};
use crate::worker::WorkerPool;
use batch::BatchId;
use clock_hold::ClockHold;
use gate::GateKernel;
use once_cell::sync::{Lazy, OnceCell};
use parking_lot::{Condvar, Mutex, RwLock};
use retire::Retirement;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use stream::Stream;
use submit::SchedulerState;

/// By device index.
static SCHEDULERS: Lazy<Vec<OnceCell<Scheduler>>> =
    Lazy::new(|| devices().iter().map(|_| OnceCell::new()).collect());

pub struct Scheduler {
    pub device: &'static Device,
    pub gpu: &'static Gpu,
    /// Records the commands that were not ready when they were enqueued.
    pub deferred_commands: WorkerPool,
    /// Runs those of them that block their thread, so that they delay no other queue.
    pub blocking_commands: WorkerPool,
    /// The compute streams, then the transfer streams.
    streams: Vec<Stream>,
    compute_stream_count: usize,
    /// The stream of the latest command. The driver's own work uses it too.
    current_stream: AtomicUsize,
    /// The total of the live [`ReleasedMemory`] values.
    released_bytes: AtomicU64,
    state: Mutex<SchedulerState>,
    retirement: Mutex<Retirement>,
    /// Threads hold a read lock until they have dropped the resources of their retired batches.
    release_lock: RwLock<()>,
    batch_opened: Condvar,
    gate_kernel: GateKernel,
    clock_hold: ClockHold,
}

impl Scheduler {
    /// Opens the device on first use.
    pub fn for_device(device: &'static Device) -> Result<&'static Scheduler> {
        os::ensure_not_forked()?;
        SCHEDULERS[device.index()].get_or_try_init(|| Scheduler::new(device))
    }

    fn new(device: &'static Device) -> Result<Scheduler> {
        let gpu = device.start()?;
        let queues = &gpu.queue_assignments;
        let compute_stream_count =
            queues.iter().filter(|queue| queue.kind == QueueKind::Compute).count();
        Ok(Scheduler {
            device,
            gpu,
            deferred_commands: WorkerPool::new("vulcl-deferred", 1),
            blocking_commands: WorkerPool::new("vulcl-transfer", compute_stream_count),
            streams: queues.iter().map(|&queue| Stream::new(gpu, queue)).collect::<Result<_>>()?,
            compute_stream_count,
            current_stream: AtomicUsize::new(0),
            released_bytes: AtomicU64::new(0),
            state: Mutex::new(SchedulerState::new(queues.len())),
            retirement: Mutex::default(),
            release_lock: RwLock::default(),
            batch_opened: Condvar::new(),
            gate_kernel: GateKernel::default(),
            clock_hold: ClockHold::new(gpu.adapter.policy().lowers_clock),
        })
    }

    /// Whether a command without pending predecessors would start immediately.
    pub fn has_idle_stream(&self) -> bool {
        self.find_idle_stream(&self.state.lock()).is_some()
    }

    fn find_idle_stream(&self, state: &SchedulerState) -> Option<usize> {
        (0..self.compute_stream_count)
            .find(|&stream| self.is_retired(state.streams[stream].newest_batch_id))
    }

    /// Chooses the compute stream for a command that follows `predecessors`.
    ///
    /// A chain of dependent commands stays on one stream, where it needs no semaphore. A command
    /// that starts a chain, or branches off one, takes an idle stream.
    fn choose_stream<'a>(
        &self,
        state: &SchedulerState,
        predecessors: impl Iterator<Item = &'a Event>,
    ) -> usize {
        let mut fallback = None;
        for event in predecessors {
            let Some(stream) = event.get_pending_batch(self).map(BatchId::stream) else { continue };
            if state.streams[stream].ends_with(event) {
                return stream;
            }
            fallback.get_or_insert(stream);
        }
        self.find_idle_stream(state).or(fallback).unwrap_or_else(|| {
            // The stream with the most recent batch is the least likely to run a long kernel.
            let streams = 0..self.compute_stream_count;
            streams.max_by_key(|&stream| state.streams[stream].find_oldest_batch_id()).unwrap_or(0)
        })
    }

    fn is_retired(&self, batch: BatchId) -> bool {
        self.streams[batch.stream()].get_retired_batch_id() >= batch
    }
}
