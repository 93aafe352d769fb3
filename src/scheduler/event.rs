//! Events.
//!
//! A command's event is queued on the host, then recorded in a batch, and completes when the
//! device has executed the command. Once it is recorded, later commands of the same device can be
//! recorded without waiting for it.

use super::Scheduler;
use super::batch::BatchId;
use crate::callback::CALLBACK_THREAD;
use crate::error::Result;
use crate::os;
use crate::trace::TraceLabel;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::{
    AtomicBool, AtomicU32, AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

/// The execution states of a command, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventStatus {
    Queued,
    Submitted,
    Running,
    Complete,
}

/// Times in the time base of [`os::now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ProfilingInfo {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

#[derive(Clone, Copy)]
pub enum TimestampKind {
    Start,
    End,
}

pub struct Event {
    /// `None` for a user event.
    scheduler: Option<&'static Scheduler>,
    is_profiled: bool,
    trace_label: Option<Box<TraceLabel>>,
    /// A [`BatchId`], or zero until it is recorded. This and `is_complete` change under the lock.
    batch: AtomicU64,
    is_complete: AtomicBool,
    /// The number of application handles and callbacks.
    observer_count: AtomicU32,
    state: Mutex<EventState>,
    status_changed: Condvar,
}

struct EventState {
    /// A failure may be known before completion.
    result: Result<()>,
    profiling_info: ProfilingInfo,
    listeners: Vec<(EventStatus, StatusListener)>,
}

/// It runs under the scheduler's locks, so it must only post work to another thread.
type StatusListener = Box<dyn FnOnce(Result<()>) + Send>;

impl Event {
    /// An event that is `Submitted` until [`Self::set_user_status`].
    pub fn new_user() -> Arc<Event> {
        Event::new(None, false, None)
    }

    pub(crate) fn new(
        scheduler: Option<&'static Scheduler>,
        is_profiled: bool,
        trace_label: Option<TraceLabel>,
    ) -> Arc<Event> {
        let queued = if is_profiled { os::now() } else { 0 };
        let profiling_info = ProfilingInfo { queued, ..ProfilingInfo::default() };
        let state = EventState { result: Ok(()), profiling_info, listeners: Vec::new() };
        Arc::new(Event {
            scheduler,
            is_profiled,
            trace_label: trace_label.map(Box::new),
            batch: AtomicU64::new(0),
            is_complete: AtomicBool::new(false),
            observer_count: AtomicU32::new(0),
            state: Mutex::new(state),
            status_changed: Condvar::new(),
        })
    }

    /// Completes a user event. Returns false if it was already complete.
    pub fn set_user_status(&self, result: Result<()>) -> bool {
        self.complete(result)
    }

    /// Declares that the application holds the event. Later commands do not noticeably delay an
    /// observed event. Any other completes with the rest of its batch, which is cheaper.
    pub fn add_observer(&self) {
        self.observer_count.fetch_add(1, Relaxed);
    }

    pub fn remove_observer(&self) {
        self.observer_count.fetch_sub(1, Relaxed);
    }

    /// Returns the command's error if it has failed.
    pub fn status(&self) -> Result<EventStatus> {
        if !self.is_complete() {
            os::ensure_not_forked()?;
            // An application that polls needs the command to make progress.
            if let Some(scheduler) = self.scheduler.filter(|_| self.is_recorded()) {
                scheduler.flush();
                scheduler.retire_finished_batches();
            }
        }
        match self.get_current_status() {
            EventStatus::Complete => self.get_result().map(|()| EventStatus::Complete),
            status => Ok(status),
        }
    }

    /// Submits the command if necessary, and waits for its completion.
    pub fn wait(&self) -> Result<()> {
        while !self.is_complete() {
            os::ensure_not_forked()?;
            match self.scheduler {
                Some(scheduler) if self.is_recorded() => {
                    scheduler.wait_for_batch(BatchId(self.batch.load(Acquire)))
                }
                Some(scheduler) if scheduler.deferred_commands.run_next_task() => {}
                _ => self.wait_until_recorded(),
            }
        }
        self.get_result()
    }

    /// Waits until the command has been passed to the scheduler, or has failed.
    pub fn wait_until_recorded(&self) {
        self.status_changed.wait_while(&mut self.state.lock(), |_| !self.is_recorded());
    }

    /// Calls `callback` when the event reaches `status` or fails: immediately if it already has,
    /// and otherwise on the callback thread.
    pub fn add_status_callback(
        &self,
        status: EventStatus,
        callback: Box<dyn FnOnce(Result<()>) + Send>,
    ) {
        let mut state = self.state.lock();
        if self.get_current_status() >= status {
            let result = state.result.clone();
            drop(state);
            return callback(result);
        }
        self.add_observer();
        let post_callback = |result| CALLBACK_THREAD.post_task(move || callback(result));
        state.listeners.push((status, Box::new(post_callback)));
    }

    /// `None` until the command is complete, and if its queue had profiling disabled.
    pub fn profiling_info(&self) -> Option<ProfilingInfo> {
        let is_available = self.is_profiled && self.status() == Ok(EventStatus::Complete);
        is_available.then(|| self.state.lock().profiling_info)
    }

    /// The command's error, if one is known so far.
    pub fn get_result(&self) -> Result<()> {
        self.state.lock().result.clone()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete.load(Acquire)
    }

    /// Whether it is in a batch, or complete.
    fn is_recorded(&self) -> bool {
        self.batch.load(Acquire) != 0 || self.is_complete()
    }

    /// Whether `scheduler` can order a new command after it without waiting on the host.
    pub(crate) fn is_ordered_before(&self, scheduler: &Scheduler) -> bool {
        self.get_current_status() >= self.get_required_status(scheduler)
    }

    /// Retains `value` until [`Self::is_ordered_before`] holds.
    pub(crate) fn retain_until_ordered(&self, scheduler: &Scheduler, value: impl Send + 'static) {
        let mut state = self.state.lock();
        if !self.is_ordered_before(scheduler) {
            state.listeners.push((self.get_required_status(scheduler), Box::new(|_| drop(value))));
        }
    }

    fn get_required_status(&self, scheduler: &Scheduler) -> EventStatus {
        if self.belongs_to(scheduler) { EventStatus::Submitted } else { EventStatus::Complete }
    }

    fn belongs_to(&self, scheduler: &Scheduler) -> bool {
        self.scheduler.is_some_and(|own| std::ptr::eq(own, scheduler))
    }

    fn get_current_status(&self) -> EventStatus {
        if self.is_complete() {
            EventStatus::Complete
        } else if self.scheduler.is_none() || self.batch.load(Acquire) != 0 {
            EventStatus::Submitted
        } else {
            EventStatus::Queued
        }
    }

    /// Its batch, if it is recorded by `scheduler` and not yet complete.
    pub(super) fn get_pending_batch(&self, scheduler: &Scheduler) -> Option<BatchId> {
        let batch = self.batch.load(Acquire);
        (batch != 0 && !self.is_complete() && self.belongs_to(scheduler)).then_some(BatchId(batch))
    }

    pub(super) fn is_observed(&self) -> bool {
        self.observer_count.load(Relaxed) > 0
    }

    pub(super) fn is_timed(&self) -> bool {
        self.is_profiled || self.trace_label.is_some()
    }

    pub(super) fn mark_submitted(&self) {
        let (time, info) = (os::now(), &mut self.state.lock().profiling_info);
        *info = ProfilingInfo { queued: info.queued, submitted: time, started: time, ended: time };
    }

    pub(super) fn set_timestamp(&self, kind: TimestampKind, time: u64) {
        let info = &mut self.state.lock().profiling_info;
        if let TimestampKind::Start = kind {
            info.started = time.max(info.submitted);
        }
        info.ended = time.max(info.started);
    }

    pub(super) fn get_duration(&self) -> u64 {
        let ProfilingInfo { started, ended, .. } = self.state.lock().profiling_info;
        ended - started
    }

    pub(super) fn mark_recorded(&self, batch: BatchId, result: &Result<()>) {
        let mut state = self.state.lock();
        state.result.clone_from(result);
        self.batch.store(batch.0, Release);
        self.notify_listeners(&mut state, EventStatus::Submitted);
    }

    /// Returns false if it was already complete.
    pub(super) fn complete(&self, result: Result<()>) -> bool {
        let mut state = self.state.lock();
        if self.is_complete() {
            return false;
        }
        if let (Some(label), Ok(())) = (&self.trace_label, &result) {
            label.write_span(state.profiling_info.started, state.profiling_info.ended);
        }
        state.result = result;
        self.is_complete.store(true, Release);
        self.notify_listeners(&mut state, EventStatus::Complete);
        true
    }

    fn notify_listeners(&self, state: &mut EventState, status: EventStatus) {
        self.status_changed.notify_all();
        if !state.listeners.is_empty() {
            state.listeners.sort_by_key(|listener| listener.0);
            for (_, listener) in state.listeners.extract_if(.., |listener| listener.0 <= status) {
                listener(state.result.clone());
            }
        }
    }
}
