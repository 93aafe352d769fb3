//! The acquire and release commands.
//!
//! A GPU takes up to 0.17 ms to switch between OpenGL and Vulkan. Each command therefore does one
//! API's work for all of its objects, and then the other's.

use super::alias::Alias;
use super::api::Gl;
use super::object::Transport;
use super::{GlObject, GlResult, GlShareGroup};
use crate::error::Result;
use crate::interop::{make_command, transfer_ownership};
use crate::queue::Queue;
use crate::scheduler::{CommandContext, Event};
use crate::vulkan::Owner;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl GlObject {
    /// Enqueues the command after all OpenGL commands of the calling thread's context.
    pub fn enqueue_acquire(
        queue: &Queue,
        group: &GlShareGroup,
        objects: Vec<Arc<GlObject>>,
        wait_list: &[Arc<Event>],
    ) -> GlResult<Arc<Event>> {
        check_all_exist(group, &objects)?;
        group.insert_application_fence();
        let acquire = move |commands: &mut CommandContext| {
            run_in_two_phases(commands, &objects, Self::acquire_from_gl, Self::acquire_in_vulkan)
        };
        let event = queue.enqueue(make_command(acquire), wait_list, false);
        group.flush_current_context();
        Ok(event?)
    }

    /// Enqueues the command before all later OpenGL commands of the calling thread's context. That
    /// blocks, unless the copies could be issued in that context.
    pub fn enqueue_release(
        queue: &Queue,
        group: &GlShareGroup,
        objects: Vec<Arc<GlObject>>,
        wait_list: &[Arc<Event>],
    ) -> GlResult<Arc<Event>> {
        check_all_exist(group, &objects)?;
        let release = move |commands: &mut CommandContext| {
            run_in_two_phases(commands, &objects, Self::release_in_vulkan, Self::release_to_gl)
        };
        let event = queue.enqueue(make_command(release), wait_list, false)?;
        // Once recorded, each copy is either in this thread's context or has completed.
        if group.get_any_context().is_some() {
            event.wait_until_recorded();
        }
        Ok(event)
    }

    /// Returns false if it is acquired already.
    fn acquire_from_gl(&self, commands: &mut CommandContext) -> Result<bool> {
        if self.has_contents.load(Relaxed) {
            return Ok(false);
        }
        let alias = self.transport.as_alias();
        if self.get_application_context().is_none() {
            // The last release may still be pending in the application's context.
            let access = alias.map(|alias| alias.resource.access_all());
            commands.wait_for_host_access(access.as_slice())?;
        }
        self.run_gl_commands(|gl| {
            self.copy_in(gl);
            match alias {
                Some(alias @ Alias { semaphores: Some(semaphores), .. }) => {
                    alias.signal_in_gl(gl, &semaphores.copied_in)
                }
                _ => gl.Finish(),
            }
        })?;
        self.has_contents.store(true, Relaxed);
        Ok(true)
    }

    fn acquire_in_vulkan(&self, commands: &mut CommandContext) -> Result<()> {
        (self.transport.as_alias().map_or(Ok(()), |alias| alias.acquire_in_vulkan(commands)))
            .and_then(|()| self.copy_staging(commands, Owner::Device))
            .inspect_err(|_| self.has_contents.store(false, Relaxed))
    }

    /// Returns false if the acquire command failed, because then OpenGL's contents must stay.
    fn release_in_vulkan(&self, commands: &mut CommandContext) -> Result<bool> {
        if !self.has_contents.swap(false, Relaxed) {
            return Ok(false);
        }
        if self.may_be_modified.load(Relaxed) {
            self.copy_staging(commands, Owner::External)?;
        }
        if let Some(Alias { resource, semaphores, .. }) = self.transport.as_alias() {
            transfer_ownership(commands, resource, Owner::External)?;
            if let Some(semaphores) = semaphores {
                let semaphore = semaphores.released.vulkan.as_value();
                commands.signal_semaphore(semaphore, resource.access_all())?;
            }
        }
        Ok(true)
    }

    fn release_to_gl(&self, commands: &mut CommandContext) -> Result<()> {
        let copy_out = |gl: &Gl| self.may_be_modified.load(Relaxed) && self.copy_out(gl);
        let Some(alias @ Alias { semaphores: Some(semaphores), .. }) = self.transport.as_alias()
        else {
            commands.wait_for_host_access(&[])?;
            return self.run_gl_commands(|gl| {
                copy_out(gl);
                gl.Finish();
            });
        };
        commands.submit()?;
        if let Transport::PixelBuffer(_) = self.transport {
            // A driver may unpack pixels on the host, which no semaphore delays.
            commands.wait_for_host_access(&[])?;
        }
        let wait_and_copy = |gl: &Gl| {
            alias.wait_in_gl(gl, &semaphores.released);
            copy_out(gl)
        };
        let Some(gl) = self.get_application_context() else {
            return self.run_in_private_context(|gl| _ = wait_and_copy(gl));
        };
        if wait_and_copy(gl) {
            return Ok(());
        }
        // Other OpenGL contexts may use the object as soon as the command's event completes.
        alias.signal_in_gl(gl, &semaphores.copied_out);
        let semaphore = semaphores.copied_out.vulkan.as_value();
        commands.complete_after_semaphore(semaphore, alias.resource.access_all())
    }
}

/// Runs `first` for each object, and then `second` for those where it returned true. That includes
/// the objects before a failure, whose semaphores are signaled and need their waits.
fn run_in_two_phases(
    commands: &mut CommandContext,
    objects: &[Arc<GlObject>],
    first: fn(&GlObject, &mut CommandContext) -> Result<bool>,
    second: fn(&GlObject, &mut CommandContext) -> Result<()>,
) -> Result<()> {
    let mut started = Vec::new();
    let result = objects.iter().try_for_each(|object| {
        first(object, commands).map(|is_started| started.extend(is_started.then_some(object)))
    });
    started.into_iter().map(|object| second(object, commands)).fold(result, Result::and)
}

fn check_all_exist(group: &GlShareGroup, objects: &[Arc<GlObject>]) -> GlResult<()> {
    let check = |gl: &Gl| objects.iter().try_for_each(|object| object.source.check_exists(gl));
    match group.get_application_context() {
        Some(gl) => check(gl),
        None => group.run_in_private_context(check)?,
    }
}
