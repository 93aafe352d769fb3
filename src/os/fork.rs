//! Fork handling. A child process inherits neither the driver's threads nor usable devices.

use crate::error::{Error, Result};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);

/// Fails in a process that was forked after [`register_fork_handler`].
pub fn ensure_not_forked() -> Result<()> {
    if IS_FORKED_CHILD.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}

/// Must precede the creation of the Vulkan instance, which may start threads.
pub fn register_fork_handler() {
    extern "C" fn mark_forked_child() {
        IS_FORKED_CHILD.store(true, Relaxed);
    }
    // SAFETY: the handler only sets a flag, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(mark_forked_child)) };
}

/// Makes `exit` in a forked child skip the exit handlers registered so far. The child's exit
/// status and buffered output are preserved, and handlers registered later still run.
pub fn skip_exit_handlers_after_fork() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    }
    extern "C" fn terminate_forked_child(status: c_int, _: *mut c_void) {
        if IS_FORKED_CHILD.load(Relaxed) {
            // SAFETY: a null stream flushes all streams, and the process is already exiting.
            unsafe {
                libc::fflush(null_mut());
                libc::_exit(status);
            }
        }
    }
    // SAFETY: the handler ignores its data, and the library is never unloaded.
    unsafe { on_exit(terminate_forked_child, null_mut()) };
}
