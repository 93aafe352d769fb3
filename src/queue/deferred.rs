//! Commands that wait on the host until their dependencies allow them to be recorded.

use super::order::EventList;
use super::{Command, CopyLocation, Dependencies, EnqueueMode, LinearMemory, QueueExecutor};
use crate::memory::{Buffer, PendingBufferUser};
use crate::scheduler::Event;
use parking_lot::Mutex;
use std::sync::Arc;

pub struct DeferredCommand {
    command: Command,
    event: Arc<Event>,
    predecessors: EventList,
    wait_list: EventList,
    executor: QueueExecutor,
    /// Whether its thread waits for the device while it is recorded.
    blocks_thread: bool,
}

/// Each dependency holds a reference. Dropping the last posts the command to a driver thread.
struct DependencyLatch(Mutex<Option<DeferredCommand>>);

impl DeferredCommand {
    pub(super) fn schedule(
        executor: &QueueExecutor,
        command: Command,
        event: &Arc<Event>,
        dependencies: &Dependencies,
    ) {
        let blocks_thread = matches!(command, Command::Call(_))
            || command.is_large_host_transfer(&executor.context);
        let latch = Arc::new(DependencyLatch(Mutex::new(Some(DeferredCommand {
            command,
            event: event.clone(),
            predecessors: dependencies.predecessors.iter().cloned().collect(),
            wait_list: dependencies.wait_list.iter().cloned().collect(),
            executor: executor.clone(),
            blocks_thread,
        }))));
        executor.context.deferred_commands.add(Arc::<DependencyLatch>::downgrade(&latch), event);
        for dependency in dependencies.iter() {
            dependency.retain_until_ordered(executor.scheduler, latch.clone());
        }
    }

    fn run(self) {
        let DeferredCommand { command, event, predecessors, wait_list, executor, .. } = self;
        let dependencies =
            Dependencies { predecessors: &predecessors, wait_list: &wait_list, stream_hint: None };
        let _ = executor.run_command(command, &event, &dependencies, EnqueueMode::Deferred);
    }
}

impl Drop for DependencyLatch {
    fn drop(&mut self) {
        let Some(deferred) = self.0.get_mut().take() else { return };
        let scheduler = deferred.executor.scheduler;
        let pool = match deferred.blocks_thread {
            true => &scheduler.blocking_commands,
            false => &scheduler.deferred_commands,
        };
        pool.post_task(move || deferred.run());
    }
}

impl PendingBufferUser for DependencyLatch {
    fn may_access(&self, buffer: &Buffer) -> bool {
        self.0.lock().as_ref().is_some_and(|deferred| deferred.command.may_access(buffer))
    }
}

impl Command {
    fn may_access(&self, buffer: &Buffer) -> bool {
        let overlaps = |memory: &LinearMemory| match memory {
            LinearMemory::Buffer(other) => other.overlaps(buffer),
            LinearMemory::Host(pointer) => {
                let allocation = buffer.context.find_svm_allocation(pointer.address());
                allocation.is_some_and(|(other, _)| other.overlaps(buffer))
            }
        };
        match self {
            Command::Launch(launch) => launch.may_access(buffer),
            Command::Copy { from, to, .. } => [from, to].iter().any(|location| {
                matches!(location, CopyLocation::Linear { memory, .. } if overlaps(memory))
            }),
            Command::Fill { memory, .. } => overlaps(memory),
            Command::Map { buffer: other, .. } => other.overlaps(buffer),
            Command::Replay(recorded) => recorded.commands.iter().any(|command| command.may_access(buffer)),
            _ => false,
        }
    }
}
