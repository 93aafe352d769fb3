//! The interface to EGL and GLX.

use std::ffi::{CStr, c_void};

/// The versions to request for a private context, in order: the first has `glCopyImageSubData`.
/// Mesa returns its highest version for any request, but NVIDIA returns the requested one.
pub const OPENGL_VERSIONS: [[i32; 2]; 2] = [[4, 3], [3, 2]];
pub const OPENGL_ES_VERSIONS: [[i32; 2]; 2] = [[3, 2], [3, 1]];

/// Each version with each reset strategy attribute, in the order in which to request them. Contexts
/// share only if they have the same reset strategy, which cannot be queried.
pub fn list_context_requests(
    versions: [[i32; 2]; 2],
    strategies: [[i32; 2]; 2],
) -> impl Iterator<Item = ([i32; 2], [i32; 2])> {
    versions.into_iter().flat_map(move |version| strategies.map(|strategy| (version, strategy)))
}

/// A context of the driver's own, in the share group of an application's context.
pub trait PrivateContext: Send + Sync {
    fn get_proc_address(&self, name: &CStr) -> *const c_void;

    /// Returns the calling thread's current context in this window system, or zero.
    fn get_current_context(&self) -> usize;

    /// Makes this context current for the duration of `task`, on a thread that has no current
    /// context. Skips `task` if that fails, as it does once the application closed the display.
    fn run_while_current(&self, task: &mut dyn FnMut());

    /// Destroys the context, on a thread that has no current context.
    fn destroy(&self);
}
