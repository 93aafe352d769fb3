//! Binary semaphores.
//!
//! An ordinary semaphore has no Vulkan object: each wait depends on the event of its signal, in
//! FIFO order, so either may be enqueued first. An external one is a Vulkan semaphore, and Vulkan
//! requires a signal to be submitted before its wait. So enqueueing a command on one blocks until
//! the command is submitted, as OpenCL allows.

use super::make_command;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::queue::Queue;
use crate::scheduler::CommandContext;
use crate::scheduler::{Event, EventStatus};
use crate::vulkan::{BinarySemaphore, ResourceAccess, SemaphoreHandleType};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;

pub struct Semaphore {
    pub device: &'static Device,
    payload: Mutex<Payload>,
}

enum Payload {
    /// One of the two queues is always empty.
    Events {
        /// Signal commands that no wait has consumed.
        signals: VecDeque<Arc<Event>>,
        /// User events, each of which a wait depends on until its signal is enqueued.
        waits: VecDeque<Arc<Event>>,
    },
    External {
        semaphore: Arc<BinarySemaphore>,
        handle_type: SemaphoreHandleType,
        /// As far as this object's own commands tell, which for a sync fd is exact.
        is_signaled: bool,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum SemaphoreError {
    /// Vulkan would wait forever.
    #[error("the sync fd semaphore is unsignaled, and has no pending signal")]
    Unsignaled,
    #[error(transparent)]
    Runtime(#[from] Error),
}

impl Semaphore {
    pub fn new(device: &'static Device) -> Semaphore {
        let payload = Payload::Events { signals: VecDeque::new(), waits: VecDeque::new() };
        Semaphore { device, payload: payload.into() }
    }

    pub fn new_exportable(
        device: &'static Device,
        handle_type: SemaphoreHandleType,
    ) -> Result<Semaphore> {
        let semaphore = Arc::new(BinarySemaphore::new(device.gpu()?, Some(handle_type))?);
        let payload = Payload::External { semaphore, handle_type, is_signaled: false };
        Ok(Semaphore { device, payload: payload.into() })
    }

    /// Replaces the payload with that of a duplicate of `fd`. `None` is a signaled sync fd.
    pub fn import(&self, handle_type: SemaphoreHandleType, fd: Option<BorrowedFd>) -> Result<()> {
        let semaphore = Arc::new(BinarySemaphore::import(self.device.gpu()?, handle_type, fd)?);
        let is_signaled = handle_type == SemaphoreHandleType::SyncFd;
        *self.payload.lock() = Payload::External { semaphore, handle_type, is_signaled };
        Ok(())
    }

    /// `None` is a signaled sync fd. Exporting a sync fd consumes the signal, as a wait does.
    pub fn export(&self) -> Result<Option<OwnedFd>, SemaphoreError> {
        let mut payload = self.payload.lock();
        payload.check_can_wait()?;
        let Payload::External { semaphore, handle_type, is_signaled } = &mut *payload else {
            panic!("the semaphore was not created as exportable");
        };
        let fd = semaphore.export_fd(*handle_type)?;
        *is_signaled &= *handle_type != SemaphoreHandleType::SyncFd;
        Ok(fd)
    }

    pub fn is_signaled(&self) -> bool {
        let signal = match &*self.payload.lock() {
            Payload::Events { signals, .. } => signals.front().cloned(),
            Payload::External { is_signaled, .. } => return *is_signaled,
        };
        signal.is_some_and(|signal| signal.status() == Ok(EventStatus::Complete))
    }

    pub fn enqueue_signal(
        queue: &Queue,
        semaphores: &[&Semaphore],
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        let signal = |commands: &mut CommandContext, semaphore: &BinarySemaphore| {
            commands.signal_semaphore(semaphore.as_value(), ResourceAccess::unknown(true))?;
            commands.submit()
        };
        let event = enqueue_operation(queue, semaphores, wait_list, signal)?;
        for semaphore in semaphores {
            let early_wait = match &mut *semaphore.payload.lock() {
                Payload::Events { signals, waits } => waits.pop_front().or_else(|| {
                    signals.push_back(event.clone());
                    None
                }),
                Payload::External { is_signaled, .. } => {
                    *is_signaled = true;
                    None
                }
            };
            if let Some(wait) = early_wait {
                let complete_wait = move |result| _ = wait.set_user_status(result);
                event.add_status_callback(EventStatus::Complete, Box::new(complete_wait));
            }
        }
        Ok(event)
    }

    pub fn enqueue_wait(
        queue: &Queue,
        semaphores: &[&Semaphore],
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>, SemaphoreError> {
        semaphores.iter().try_for_each(|semaphore| semaphore.payload.lock().check_can_wait())?;
        let mut dependencies = wait_list.to_vec();
        for semaphore in semaphores {
            match &mut *semaphore.payload.lock() {
                Payload::Events { signals, waits } => {
                    dependencies.push(signals.pop_front().unwrap_or_else(|| {
                        let wait = Event::new_user();
                        waits.push_back(wait.clone());
                        wait
                    }))
                }
                Payload::External { is_signaled, .. } => *is_signaled = false,
            }
        }
        let wait = |commands: &mut CommandContext, semaphore: &BinarySemaphore| {
            commands.submit_predecessors();
            commands.wait_for_semaphore(semaphore.as_value(), ResourceAccess::unknown(true))?;
            commands.submit()
        };
        Ok(enqueue_operation(queue, semaphores, &dependencies, wait)?)
    }
}

impl Payload {
    fn check_can_wait(&self) -> Result<(), SemaphoreError> {
        match self {
            Payload::External {
                handle_type: SemaphoreHandleType::SyncFd,
                is_signaled: false,
                ..
            } => Err(SemaphoreError::Unsignaled),
            _ => Ok(()),
        }
    }
}

/// Enqueues a command that applies `operation` to the external semaphores among `semaphores`.
fn enqueue_operation(
    queue: &Queue,
    semaphores: &[&Semaphore],
    wait_list: &[Arc<Event>],
    operation: fn(&mut CommandContext, &BinarySemaphore) -> Result<()>,
) -> Result<Arc<Event>> {
    let get_external = |semaphore: &&Semaphore| match &*semaphore.payload.lock() {
        Payload::External { semaphore, .. } => Some(semaphore.clone()),
        Payload::Events { .. } => None,
    };
    let externals: Vec<_> = semaphores.iter().filter_map(get_external).collect();
    let has_externals = !externals.is_empty();
    let command = make_command(move |commands| {
        externals.iter().try_for_each(|semaphore| operation(commands, semaphore))?;
        commands.submit()
    });
    let event = queue.enqueue(command, wait_list, false)?;
    if has_externals {
        event.wait_until_recorded();
    }
    Ok(event)
}
