//! Orders the host's memory accesses with the device's.

use super::CommandContext;
use super::submit::DependencyKind;
use crate::error::Result;
use crate::vulkan::ResourceAccess;
use std::ops::Range;

impl CommandContext<'_> {
    /// Whether the host can make `accesses` for this command without waiting.
    pub fn can_access_from_host(&self, accesses: &[ResourceAccess]) -> bool {
        let (scheduler, state) = (self.scheduler, self.scheduler.state.lock());
        self.secondary.is_none()
            && scheduler.is_retired(state.streams[self.stream].newest_batch_id)
            && scheduler.find_conflicts(&state, self.stream, accesses).is_empty()
    }

    /// Waits for the command's predecessors and for all work that conflicts with `accesses`.
    pub fn wait_for_host_access(&mut self, accesses: &[ResourceAccess]) -> Result<()> {
        self.complete_after_conflicts(accesses)?;
        self.scheduler.drain_stream(self.stream)?;
        self.start_host_timer()?;
        self.has_finished_on_host = true;
        Ok(())
    }

    /// Makes the command complete after the work on other streams that conflicts with `accesses`.
    pub fn complete_after_conflicts(&mut self, accesses: &[ResourceAccess]) -> Result<()> {
        let (scheduler, mut state) = (self.scheduler, self.scheduler.state.lock());
        self.has_finished_on_host = false;
        scheduler.depend_on_conflicts(
            &mut state,
            self.stream,
            accesses,
            DependencyKind::Retirement,
        )?;
        self.last_batch = state.streams[self.stream].newest_batch_id;
        Ok(())
    }

    /// Records that the host addresses in `range` are final only when this command completes.
    pub fn record_pending_host_write(&self, range: Range<u64>) {
        let mut state = self.scheduler.state.lock();
        let batch = state.streams[self.stream].newest_batch_id;
        if !self.scheduler.is_retired(batch) {
            state.pending_host_writes.push_back((batch, range));
        }
    }

    /// Waits until the host addresses in `range` are final.
    pub fn wait_for_host_writes(&self, range: Range<u64>) {
        loop {
            let state = self.scheduler.state.lock();
            let latest = state.pending_host_writes.iter().rfind(|(batch, written)| {
                written.start < range.end
                    && range.start < written.end
                    && !self.scheduler.is_retired(*batch)
            });
            let Some(&(batch, _)) = latest else { return };
            drop(state);
            self.scheduler.wait_for_batch(batch);
        }
    }
}
