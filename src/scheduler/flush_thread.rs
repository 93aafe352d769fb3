//! The thread that submits and retires batches when the application neither flushes nor waits.
//!
//! While there is work it runs on a timer, so that an enqueue never pays for waking it. After an
//! idle period it sleeps until a batch is opened.

use super::Scheduler;
use super::batch::BatchId;
use super::submit::SchedulerState;
use crate::error::Result;
use crate::os;
use crate::vulkan::MAX_TIMELINES;
use smallvec::SmallVec;
use std::time::Duration;

const TICK_INTERVAL: Duration = Duration::from_micros(250);
/// How long a tick waits for a long-running batch.
const BATCH_TIMEOUT: Duration = Duration::from_millis(2);
const IDLE_TICKS_BEFORE_SLEEP: u32 = 40;

/// A stream's open batch and its oldest submitted batch, at one tick.
#[derive(Clone, Copy, Default, PartialEq)]
struct StreamSnapshot {
    open: Option<BatchId>,
    oldest: Option<BatchId>,
}

type Snapshot = [StreamSnapshot; MAX_TIMELINES];

impl Scheduler {
    pub(super) fn start_flush_thread(&'static self, state: &mut SchedulerState) -> Result<()> {
        if !state.has_flush_thread {
            os::spawn_thread("vulcl-flush", || self.run_flush_thread())?;
            state.has_flush_thread = true;
        }
        Ok(())
    }

    fn run_flush_thread(&'static self) {
        let (mut snapshot, mut batch_count, mut idle_ticks) = (Snapshot::default(), 0, 0);
        loop {
            std::thread::sleep(TICK_INTERVAL);
            let Some(shutdown_guard) = os::acquire_shutdown_guard() else { return };
            snapshot = self.advance_stale_batches(snapshot);
            drop(shutdown_guard);

            let mut state = self.state.lock();
            let is_idle = snapshot == Snapshot::default() && state.batch_count == batch_count;
            idle_ticks = if is_idle { idle_ticks + 1 } else { 0 };
            batch_count = state.batch_count;
            if idle_ticks > IDLE_TICKS_BEFORE_SLEEP {
                self.batch_opened.wait_while(&mut state, |state| state.batch_count == batch_count);
            }
            drop(state);
            if !is_idle {
                self.hold_clock();
            }
        }
    }

    /// Acts only on batches that were already in the `previous` snapshot, so that it does not
    /// compete with an active application thread.
    fn advance_stale_batches(&self, previous: Snapshot) -> Snapshot {
        let (mut state, mut current) = (self.state.lock(), Snapshot::default());
        let mut stale_targets = SmallVec::<_, MAX_TIMELINES>::new();
        for (index, stream) in self.streams.iter().enumerate() {
            let oldest = state.streams[index].submitted_batches.front();
            current[index] = StreamSnapshot {
                open: state.streams[index].open_batch.as_ref().map(|batch| batch.id),
                oldest: oldest.map(|batch| batch.id),
            };
            let stale = oldest.filter(|batch| Some(batch.id) == previous[index].oldest);
            stale_targets
                .extend(stale.map(|batch| stream.timeline.with_value(batch.timeline_value)));
            if current[index].open == previous[index].open {
                self.submit_open_batch(&mut state, index);
            }
        }
        drop(state);
        let busy_stream_count = current.iter().filter(|stream| stream.oldest.is_some()).count();
        if busy_stream_count > 0 && previous != Snapshot::default() {
            if stale_targets.len() == busy_stream_count {
                self.sleep_until(&stale_targets, BATCH_TIMEOUT);
            }
            self.retire_finished_batches();
        }
        current
    }
}
