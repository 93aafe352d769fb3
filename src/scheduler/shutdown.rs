//! Drains the devices at process exit.

use super::stream::StreamState;
use super::{SCHEDULERS, Scheduler};
use crate::os;
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long the exit waits for each batch ahead of a pending compilation.
const BATCH_TIMEOUT: Duration = Duration::from_secs(5);

impl Scheduler {
    /// Must be called on each thread that creates a context.
    pub fn register_shutdown_hook() {
        os::register_shutdown_hook(|deadline| {
            for scheduler in SCHEDULERS.iter().filter_map(OnceCell::get) {
                scheduler.drain_until(deadline);
                scheduler.wait_for_compilations();
            }
        });
    }

    fn drain_until(&self, deadline: Instant) {
        for (index, stream) in self.streams.iter().enumerate() {
            let Some(mut state) = self.state.try_lock_until(deadline) else { return };
            self.submit_open_batch(&mut state, index);
            let StreamState { submitted_value, drained_value, .. } = state.streams[index];
            drop(state);
            let timeout = deadline.saturating_duration_since(Instant::now());
            let target = stream.timeline.with_value(submitted_value);
            // The second phase avoids Vulkan if it can: when the application has a Vulkan instance
            // of its own, a layer's exit handler may already have run.
            if drained_value < submitted_value
                && self.gpu.wait_for_any(&[target], timeout) == Ok(true)
                && let Some(mut state) = self.state.try_lock_until(deadline)
            {
                state.streams[index].drained_value = submitted_value;
            }
        }
    }

    /// A driver that compiles on its queue thread crashes if the exit handlers destroy its compiler
    /// meanwhile. So the exit waits past its deadline, while the queue progresses toward a
    /// compilation. A queue that is stuck in a kernel never starts one.
    fn wait_for_compilations(&self) {
        static HAS_TIMED_OUT: AtomicBool = AtomicBool::new(false);
        while !HAS_TIMED_OUT.load(Relaxed)
            && let Some(state) = self.state.try_lock_for(BATCH_TIMEOUT)
        {
            let streams = self.streams.iter().zip(&state.streams);
            let streams = streams.filter(|(_, state)| state.drained_value < state.submitted_value);
            let running_batches = streams.flat_map(|(stream, state)| {
                let value = stream.timeline.poll_value().unwrap_or(u64::MAX);
                state.submitted_batches.iter().filter(move |batch| batch.timeline_value > value)
            });
            let running_batches: Vec<_> = running_batches.collect();
            let Some(oldest) = running_batches.iter().min_by_key(|batch| batch.id) else { return };
            if !running_batches.iter().any(|batch| batch.is_compilation) {
                return;
            }
            let target =
                self.streams[oldest.id.stream()].timeline.with_value(oldest.timeline_value);
            let timeout =
                if oldest.is_compilation { os::COMPILATION_TIMEOUT } else { BATCH_TIMEOUT };
            drop(state);
            HAS_TIMED_OUT.store(self.gpu.wait_for_any(&[target], timeout) != Ok(true), Relaxed);
        }
    }
}
