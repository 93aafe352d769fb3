//! Command queues.
//!
//! A command is recorded on the calling thread if all its predecessors are recorded on the same
//! device or complete. Otherwise it is deferred on the host, and a driver thread records it.

mod command;
mod command_buffer;
mod deferred;
mod execute;
mod order;

pub use command::{Command, CopyLocation, ExternalCommand, LinearMemory};
pub use command_buffer::CommandBuffer;

use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::Context;
use crate::scheduler::{CommandContext, Event, Scheduler, SubmissionError};
use crate::{os, trace};
use deferred::DeferredCommand;
use order::CommandOrder;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    pub out_of_order: bool,
    pub profiling: bool,
}

/// Dropping a queue does not cancel its commands.
pub struct Queue {
    executor: QueueExecutor,
    order: Mutex<CommandOrder>,
    /// The device's last error that this queue has returned to the application.
    reported_error: Mutex<Option<SubmissionError>>,
}

/// The part of a queue that its deferred commands share.
#[derive(Clone)]
struct QueueExecutor {
    scheduler: &'static Scheduler,
    context: Arc<Context>,
    /// The error of a command that failed after its enqueue call had returned.
    deferred_error: Arc<Mutex<Option<Error>>>,
}

/// The events that a command is ordered after.
struct Dependencies<'a> {
    /// Earlier commands of its queue.
    predecessors: &'a [Arc<Event>],
    /// The command fails if any of these does.
    wait_list: &'a [Arc<Event>],
    /// A command that it need not follow, but whose stream it should share.
    stream_hint: Option<&'a Event>,
}

impl Dependencies<'_> {
    fn iter(&self) -> impl Iterator<Item = &Event> {
        self.predecessors.iter().chain(self.wait_list).map(Arc::as_ref)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum EnqueueMode {
    Blocking,
    NonBlocking,
    /// The enqueue call has already returned.
    Deferred,
}

impl Queue {
    pub fn new(context: &Arc<Context>, device: &'static Device, options: QueueOptions) -> Queue {
        static QUEUE_COUNT: AtomicUsize = AtomicUsize::new(0);
        if QUEUE_COUNT.fetch_add(1, Relaxed) > 0 {
            crate::vulkan::record_concurrency();
        }
        let scheduler = context.get_scheduler(device);
        let last_error = os::ensure_not_forked().ok().and_then(|()| scheduler.get_last_error());
        Queue {
            executor: QueueExecutor {
                scheduler,
                context: context.clone(),
                deferred_error: Arc::default(),
            },
            order: Mutex::new(CommandOrder::new(options)),
            reported_error: Mutex::new(last_error),
        }
    }

    pub fn device(&self) -> &'static Device {
        self.executor.scheduler.device
    }

    /// Changes the options for later commands.
    pub fn set_options(&self, options: QueueOptions) {
        self.order.lock().options = options;
    }

    /// Adds a command that runs after `wait_list`. If `is_blocking`, waits for its completion and
    /// returns its error.
    pub fn enqueue(
        &self,
        command: Command,
        wait_list: &[Arc<Event>],
        is_blocking: bool,
    ) -> Result<Arc<Event>> {
        os::ensure_not_forked()?;
        let QueueExecutor { scheduler, context, .. } = &self.executor;
        let label =
            trace::is_enabled().then(|| command.create_trace_label(scheduler.device)).flatten();
        let mut order = self.order.lock();
        let event = Event::new(Some(scheduler), order.options.profiling, label);
        let stream_hint = order.get_last_unordered_event();
        let predecessors = &order.add_command(&command, !wait_list.is_empty(), &event);
        drop(order);

        let dependencies =
            Dependencies { predecessors, wait_list, stream_hint: stream_hint.as_deref() };
        let would_block = || {
            matches!(command, Command::Call(_))
                || !is_blocking
                    && command.is_large_host_transfer(context)
                    && !(dependencies.iter().all(Event::is_complete) && scheduler.has_idle_stream())
        };
        if dependencies.iter().all(|event| event.is_ordered_before(scheduler)) && !would_block() {
            let mode = if is_blocking { EnqueueMode::Blocking } else { EnqueueMode::NonBlocking };
            if let Err(error) = self.executor.run_command(command, &event, &dependencies, mode) {
                // Part of it may be recorded, and the application is about to reuse its memory.
                let _ = event.wait();
                // This also consumes the submission error that may have caused `error`.
                return self.report_errors().and(Err(error));
            }
        } else {
            DeferredCommand::schedule(&self.executor, command, &event, &dependencies);
        }
        if is_blocking {
            let result = event.wait();
            result.and(self.report_errors())?;
        }
        Ok(event)
    }

    /// Submits the commands that are recorded.
    pub fn submit(&self) {
        if os::ensure_not_forked().is_ok() {
            self.executor.scheduler.flush();
        }
    }

    /// Like [`Self::submit`], but it also returns the error of earlier work.
    pub fn flush(&self) -> Result<()> {
        os::ensure_not_forked()?;
        self.submit();
        self.report_errors()
    }

    /// Waits for all commands so far. A command that failed because of its wait list is no error.
    pub fn finish(&self) -> Result<()> {
        os::ensure_not_forked()?;
        let events = self.order.lock().list_final_events();
        events.iter().for_each(|event| _ = event.wait());
        self.report_errors()
    }

    /// Returns, once, the error of work that failed after its enqueue call, because the
    /// application may have no event for it. Device loss is always returned.
    fn report_errors(&self) -> Result<()> {
        // A submission error may have caused the deferred error, so both are consumed.
        let deferred_error = self.executor.deferred_error.lock().take();
        let submission_error = self.executor.scheduler.get_last_error().filter(|last| {
            let is_new = self.reported_error.lock().replace(last.clone()).as_ref() != Some(last);
            is_new || last.error == Error::DeviceLost
        });
        deferred_error.or(submission_error.map(|last| last.error)).map_or(Ok(()), Err)
    }
}

impl QueueExecutor {
    /// Records `command`. A failed event in its wait list is reported only through `event`.
    fn run_command(
        &self,
        command: Command,
        event: &Arc<Event>,
        dependencies: &Dependencies,
        mode: EnqueueMode,
    ) -> Result<()> {
        let related = dependencies.iter().chain(dependencies.stream_hint);
        let mut commands = CommandContext::for_event(self.scheduler, event, related);
        commands.is_blocking = mode == EnqueueMode::Blocking;
        for dependency in dependencies.iter() {
            // The host can always wait instead, and later commands rely on this order.
            if commands.depend_on_event(dependency).is_err() {
                let _ = dependency.wait();
            }
        }
        if dependencies.wait_list.iter().any(|event| event.get_result().is_err()) {
            let _ = commands.finish_command(event, Box::new(command), Err(Error::DependencyFailed));
            return Ok(());
        }
        // The event must complete even after a panic, or the queue would block forever.
        let result =
            catch_unwind(AssertUnwindSafe(|| command.execute(&self.context, &mut commands)))
                .unwrap_or_else(|_| {
                    Err(Error::OutOfResources("internal error while recording a command".into()))
                })
                .and_then(|()| commands.stop_timer());
        // This must precede the event's completion, which lets a `finish` call return.
        if let (Err(error), EnqueueMode::Deferred) = (&result, mode) {
            *self.deferred_error.lock() = Some(error.clone());
        }
        commands.finish_command(event, Box::new(command), result)
    }
}
