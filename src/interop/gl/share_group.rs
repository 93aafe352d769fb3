//! The driver's access to the share group of an application's OpenGL context.
//!
//! The private context is current only for one task at a time, on a thread of its own. That leaves
//! the application's threads and their bindings alone, and lets it close its display at any time.
//! A task never waits for an OpenCL command, because retiring one may delete OpenGL objects.

use super::api::{self, Gl, GlSync, query_value};
use super::egl::EglContext;
use super::glx::GlxContext;
use super::window_system::PrivateContext;
use super::{GlError, GlResult};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::os;
use crate::scheduler::Event;
use crate::worker::WorkerPool;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Arc;

/// How long the fence thread may hold the private context while it waits for one fence.
const FENCE_POLL_TIMEOUT_NS: u64 = 500_000;

static FENCE_THREAD: WorkerPool = WorkerPool::new("vulcl-gl-fence", 1);

/// The display of an application's context.
#[derive(Clone, Copy)]
pub enum GlDisplay {
    Egl(usize),
    Glx(usize),
}

pub struct GlShareGroup {
    gl: Gl,
    application_context: usize,
    private_context: Box<dyn PrivateContext>,
    private_context_lock: Mutex<()>,
    /// The latest fence in the application's context, or zero. Private tasks are ordered after it.
    application_fence: Mutex<GlSync>,
    pub(super) capabilities: Capabilities,
}

#[derive(Default)]
pub(super) struct Capabilities {
    /// The device and driver UUIDs, if the driver has `GL_EXT_memory_object_fd`.
    uuids: Option<[[u8; 16]; 2]>,
    pub has_semaphores: bool,
    pub has_copy_image: bool,
    pub has_direct_state_access: bool,
}

/// Runs `task` on a thread that has no current context, and waits for it. The thread is permanent,
/// because NVIDIA takes 40 ms to release a thread's state.
fn run_on_gl_thread<T: Send>(task: impl FnOnce() -> T + Send) -> Result<T> {
    static THREAD: OnceCell<ThreadPool> = OnceCell::new();
    os::ensure_not_forked()?;
    let spawn =
        || ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "vulcl-gl".into()).build();
    Ok(THREAD.get_or_try_init(spawn).map_err(|_| Error::OutOfHostMemory)?.install(task))
}

impl GlShareGroup {
    /// # Safety
    /// A [`GlDisplay::Glx`] holds an open Xlib `Display`. All other handles are validated.
    pub unsafe fn new(display: GlDisplay, context: usize) -> GlResult<Arc<GlShareGroup>> {
        let private_context = run_on_gl_thread(|| -> Result<Box<dyn PrivateContext>, String> {
            Ok(match display {
                GlDisplay::Egl(display) => Box::new(EglContext::new(display, context)?),
                // SAFETY: guaranteed by the caller.
                GlDisplay::Glx(display) => Box::new(unsafe { GlxContext::new(display, context)? }),
            })
        })?
        .map_err(GlError::InvalidShareGroup)?;
        let mut group = GlShareGroup {
            // SAFETY: the window system returns OpenGL's functions.
            gl: unsafe { Gl::load(|name| private_context.get_proc_address(name)) },
            application_context: context,
            private_context,
            private_context_lock: Mutex::default(),
            application_fence: Mutex::default(),
            capabilities: Capabilities::default(),
        };
        let capabilities = group.run_in_private_context(initialize_context);
        group.capabilities =
            capabilities.map_err(|error| GlError::InvalidShareGroup(error.to_string()))?;
        Ok(Arc::new(group))
    }

    /// Whether OpenGL runs on `device`, with a driver that can import its memory.
    pub fn can_import_memory_of(&self, device: &Device) -> bool {
        let properties = device.properties();
        properties.external_handles.exports_opaque_memory
            && self.capabilities.uuids == Some([properties.device_uuid, properties.driver_uuid])
    }

    /// Returns the functions if the application's context is current on the calling thread.
    pub(super) fn get_application_context(&self) -> Option<&Gl> {
        (self.private_context.get_current_context() == self.application_context).then_some(&self.gl)
    }

    /// Returns the functions if any context, of any share group, is current on the calling thread.
    pub(super) fn get_any_context(&self) -> Option<&Gl> {
        (self.private_context.get_current_context() != 0).then_some(&self.gl)
    }

    /// Orders later private tasks after the commands of the calling thread's context, once that
    /// context is flushed.
    pub(super) fn insert_application_fence(&self) {
        if let Some(gl) = self.get_application_context() {
            let fence = gl.FenceSync(api::SYNC_GPU_COMMANDS_COMPLETE, 0);
            gl.DeleteSync(std::mem::replace(&mut self.application_fence.lock(), fence));
        } else if let Some(gl) = self.get_any_context() {
            gl.Finish();
        }
    }

    pub(super) fn flush_current_context(&self) {
        self.get_any_context().inspect(|gl| gl.Flush());
    }

    pub(super) fn run_in_private_context<T: Send>(
        &self,
        task: impl FnOnce(&Gl) -> T + Send,
    ) -> Result<T> {
        self.flush_current_context();
        run_on_gl_thread(|| self.run_on_driver_thread(task))?
    }

    fn run_on_driver_thread<T>(&self, task: impl FnOnce(&Gl) -> T) -> Result<T> {
        let (gl, _guard) = (&self.gl, self.private_context_lock.lock());
        let (mut task, mut result) = (Some(task), None);
        self.private_context.run_while_current(&mut || {
            let fence = std::mem::take(&mut *self.application_fence.lock());
            if fence != 0 {
                // Even a wait that is satisfied makes the GPU switch to this context.
                if gl.ClientWaitSync(fence, 0, 0) == api::TIMEOUT_EXPIRED {
                    gl.WaitSync(fence, 0, api::TIMEOUT_IGNORED);
                }
                gl.DeleteSync(fence);
            }
            result = task.take().map(|task| task(gl));
            let _ = gl.take_error();
        });
        let message = "cannot make an OpenGL context current: its display may be closed";
        result.ok_or_else(|| Error::OutOfResources(message.into()))
    }

    /// Returns an event that completes when the fence `sync` is signaled.
    pub fn create_fence_event(self: &Arc<Self>, sync: usize) -> GlResult<Arc<Event>> {
        // The application may delete `sync` at any time, so a private fence follows it.
        let fence = self.run_in_private_context(|gl| {
            (gl.IsSync(sync) != 0).then(|| {
                (gl.ClientWaitSync(sync, 0, 0) == api::TIMEOUT_EXPIRED).then(|| {
                    gl.WaitSync(sync, 0, api::TIMEOUT_IGNORED);
                    let fence = gl.FenceSync(api::SYNC_GPU_COMMANDS_COMPLETE, 0);
                    gl.Flush();
                    fence
                })
            })
        })?;
        let message = || format!("sync {sync:#x} is not a sync object of the share group");
        let event = Event::new_user();
        match fence.ok_or_else(|| GlError::InvalidObject(message()))? {
            Some(pending_fence) => self.clone().poll_fence(pending_fence, event.clone()),
            None => _ = event.set_user_status(Ok(())),
        }
        Ok(event)
    }

    fn poll_fence(self: Arc<Self>, fence: GlSync, event: Arc<Event>) {
        FENCE_THREAD.post_task(move || {
            let is_pending = self.run_on_driver_thread(|gl| {
                let status = gl.ClientWaitSync(fence, 0, FENCE_POLL_TIMEOUT_NS);
                if status != api::TIMEOUT_EXPIRED {
                    gl.DeleteSync(fence);
                }
                status == api::TIMEOUT_EXPIRED
            });
            match is_pending {
                Ok(true) => self.poll_fence(fence, event),
                result => _ = event.set_user_status(result.map(drop)),
            }
        });
    }
}

fn initialize_context(gl: &Gl) -> Capabilities {
    gl.PixelStorei(api::PACK_ALIGNMENT, 1);
    gl.PixelStorei(api::UNPACK_ALIGNMENT, 1);
    if !gl.is_es() {
        gl.ClampColor(api::CLAMP_READ_COLOR, 0);
    }
    Capabilities {
        uuids: gl.has_extension("GL_EXT_memory_object_fd").then(|| {
            [
                query_value(|uuid| gl.GetUnsignedBytei_vEXT(api::DEVICE_UUID_EXT, 0, uuid)),
                query_value(|uuid| gl.GetUnsignedBytevEXT(api::DRIVER_UUID_EXT, uuid)),
            ]
        }),
        has_semaphores: gl.has_extension("GL_EXT_semaphore_fd"),
        has_copy_image: gl.has_copy_image(),
        has_direct_state_access: gl.has_extension("GL_ARB_direct_state_access"),
    }
}

impl Drop for GlShareGroup {
    fn drop(&mut self) {
        if os::is_running() {
            let _ = run_on_gl_thread(|| {
                // The task deletes the application fence. If it cannot run, the context is gone.
                self.run_on_driver_thread(|_| ()).map(|()| self.private_context.destroy())
            });
        }
    }
}
