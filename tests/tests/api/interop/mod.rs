//! Sharing with OpenGL and Vulkan.

mod external_memory;
mod gl_errors;
mod gl_sharing;
mod gl_transports;
mod semaphores;
mod vulkan;

use crate::support::*;

/// The CUDA context that holds NVIDIA's clock opens descriptors, two seconds after the start.
const NO_CLOCK_HOLD: (&str, &str) = ("VULCL_HOLD_CLOCK", "0");

/// Checks that repeating `task` leaves no file descriptor open. It must run in a subprocess with
/// [`NO_CLOCK_HOLD`].
#[track_caller]
fn check_no_fd_leak(task: impl Fn() -> Result) -> Result {
    let count_fds = || std::fs::read_dir("/proc/self/fd").unwrap().count();
    task()?;
    let expected = count_fds();
    (0..20).try_for_each(|_| task())?;
    // A driver thread may still hold the objects of the last repetition.
    assert!(count_fds() < expected + 10, "{expected} descriptors grew to {}", count_fds());
    Ok(())
}
