//! The order that a queue imposes on its commands.

use super::{Command, QueueOptions};
use crate::scheduler::Event;
use smallvec::SmallVec;
use std::sync::Arc;

pub type EventList = SmallVec<Arc<Event>, 1>;

#[derive(Default)]
pub struct CommandOrder {
    pub options: QueueOptions,
    /// In an in-order queue, every command is a barrier.
    last_barrier: Option<Arc<Event>>,
    /// The other commands that may still be pending.
    unordered_events: Vec<Arc<Event>>,
}

impl CommandOrder {
    pub fn new(options: QueueOptions) -> CommandOrder {
        CommandOrder { options, ..CommandOrder::default() }
    }

    /// Adds a command, and returns the earlier commands of the queue that it must follow.
    pub fn add_command(
        &mut self,
        command: &Command,
        has_wait_list: bool,
        event: &Arc<Event>,
    ) -> EventList {
        let is_in_order = !self.options.out_of_order;
        let mut predecessors = EventList::new();
        if is_in_order || matches!(command, Command::Barrier) {
            predecessors.extend(self.last_barrier.replace(event.clone()));
        } else {
            predecessors.extend(self.last_barrier.clone());
        }
        let follows_all =
            is_in_order || !has_wait_list && matches!(command, Command::Marker | Command::Barrier);
        if follows_all && !self.unordered_events.is_empty() {
            // The latest comes first, which makes it the one dependency on its stream.
            predecessors.extend(self.unordered_events.drain(..).rev());
        }
        if !is_in_order {
            if self.unordered_events.len() == self.unordered_events.capacity() {
                self.unordered_events.retain(|event| !event.is_complete());
                self.unordered_events.reserve(self.unordered_events.len());
            }
            self.unordered_events.push(event.clone());
        }
        predecessors
    }

    /// The last command of an out-of-order queue.
    pub fn get_last_unordered_event(&self) -> Option<Arc<Event>> {
        self.unordered_events.last().cloned()
    }

    /// The events whose completion implies that of all commands so far, latest first.
    pub fn list_final_events(&self) -> EventList {
        self.unordered_events.iter().rev().chain(&self.last_barrier).cloned().collect()
    }
}
