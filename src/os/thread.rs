//! Driver threads.

use crate::error::{Error, Result};

/// The default of the main thread, because application callbacks run on driver threads.
const STACK_BYTES: usize = 8 << 20;

/// Starts a detached thread.
pub fn spawn_thread(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    let builder = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES);
    builder.spawn(body).map(drop).map_err(|_| Error::OutOfHostMemory)
}

/// The kernel's id of the calling thread. It is below 2^30.
pub fn get_thread_id() -> u64 {
    // SAFETY: the call has no precondition.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}
