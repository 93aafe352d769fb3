//! A context's commands that are deferred on the host, and so unknown to any scheduler.

use super::Buffer;
use crate::scheduler::Event;
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// A deferred command. It is dropped when its dependencies are satisfied.
pub trait PendingBufferUser: Send + Sync {
    fn may_access(&self, buffer: &Buffer) -> bool;
}

type PendingEntry = (Weak<dyn PendingBufferUser>, Weak<Event>);

#[derive(Default)]
pub struct PendingUsers(Mutex<Vec<PendingEntry>>);

impl PendingUsers {
    pub fn add(&self, user: Weak<dyn PendingBufferUser>, event: &Arc<Event>) {
        let mut entries = self.0.lock();
        if entries.len() == entries.capacity() {
            entries.retain(|(_, event)| event.strong_count() > 0);
            let live_count = entries.len();
            entries.reserve(live_count);
        }
        entries.push((user, Arc::downgrade(event)));
    }

    /// Waits for the commands that may access `buffer`. The others may depend on the caller.
    pub fn wait_for_users_of(&self, buffer: &Buffer) {
        let entries = self.0.lock().clone();
        for (user, event) in entries {
            // Waiting for a command whose dependencies are satisfied cannot deadlock.
            if user.upgrade().is_none_or(|user| user.may_access(buffer)) {
                let _ = event.upgrade().map(|event| event.wait());
            }
        }
    }
}
