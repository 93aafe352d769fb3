//! Process exit: drains the devices and stops driver threads before the Vulkan driver's
//! destructors run.
//!
//! Shutdown has two phases. The first precedes all other exit handlers and only waits, so the
//! application's handlers can still make OpenCL calls. After the second, no object is destroyed.

use super::fork::ensure_not_forked;
use parking_lot::{RecursiveRwLock, RecursiveRwLockReadGuard};
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::null;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long pending work may delay the exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

/// How long a compilation in the Vulkan driver may delay it. The driver's exit handlers would
/// destroy the compiler while it runs.
pub const COMPILATION_TIMEOUT: Duration = Duration::from_secs(120);

/// Set by the first phase.
static EXIT_DEADLINE: OnceLock<Instant> = OnceLock::new();
/// Set by the second phase.
static IS_STOPPED: AtomicBool = AtomicBool::new(false);
/// Driver threads hold a read lock while they may call Vulkan.
static SHUTDOWN_LOCK: RecursiveRwLock<()> = RecursiveRwLock::new(());
/// Threads hold a read lock while the Vulkan driver compiles for them.
static COMPILATION_LOCK: RecursiveRwLock<()> = RecursiveRwLock::new(());
/// Drains the devices. Its argument is the deadline.
static SHUTDOWN_HOOK: OnceLock<fn(Instant)> = OnceLock::new();

/// Whether Vulkan objects may be destroyed: not in a forked child, and not after shutdown.
pub fn is_running() -> bool {
    ensure_not_forked().is_ok() && !IS_STOPPED.load(Relaxed)
}

/// Whether the first phase of shutdown has begun.
pub fn is_shutting_down() -> bool {
    EXIT_DEADLINE.get().is_some()
}

/// Delays shutdown while a driver thread calls Vulkan. Returns `None` after shutdown.
pub fn acquire_shutdown_guard() -> Option<RecursiveRwLockReadGuard<'static, ()>> {
    let guard = SHUTDOWN_LOCK.read();
    is_running().then_some(guard)
}

/// Delays shutdown, beyond its usual timeout, while the Vulkan driver compiles.
pub fn acquire_compilation_guard() -> RecursiveRwLockReadGuard<'static, ()> {
    COMPILATION_LOCK.read()
}

/// Runs `handler` at exit, before the handlers registered so far.
pub fn register_exit_handler(handler: extern "C" fn()) {
    // SAFETY: the handler takes no arguments, and the library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Runs `hook` in both phases of shutdown. Only the first hook is stored.
pub fn register_shutdown_hook(hook: fn(Instant)) {
    /// Exit handlers run in reverse order, and Vulkan drivers and layers register theirs at any
    /// time. Only the thread-local destructors of the exiting thread run earlier, so one of them
    /// registers the first phase. It must not wait, because it also runs when a thread terminates.
    struct FirstPhaseRegistrar;
    impl Drop for FirstPhaseRegistrar {
        fn drop(&mut self) {
            register_first_phase();
        }
    }
    thread_local!(static REGISTRAR: FirstPhaseRegistrar = const { FirstPhaseRegistrar });

    if SHUTDOWN_HOOK.set(hook).is_ok() {
        renew_shutdown_handler();
    }
    let _ = REGISTRAR.try_with(|_| ());
}

/// Registers the second phase again, so that it precedes the handlers registered so far.
pub fn renew_shutdown_handler() {
    extern "C" fn run_second_phase() {
        IS_STOPPED.store(true, Relaxed);
        shut_down();
    }
    register_exit_handler(run_second_phase);
}

/// Replaces the previous registration, so that short-lived threads do not grow the handler list.
fn register_first_phase() {
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*const u8),
            data: *const u8,
            key: &AtomicU8,
        ) -> c_int;
        /// Calls and removes the handlers registered with `key`.
        fn __cxa_finalize(key: &AtomicU8);
    }
    static KEY: AtomicU8 = AtomicU8::new(0);
    thread_local!(static IS_UNREGISTERING: Cell<bool> = const { Cell::new(false) });
    extern "C" fn run_first_phase(_: *const u8) {
        if !IS_UNREGISTERING.get() {
            shut_down();
        }
    }
    IS_UNREGISTERING.set(true);
    // SAFETY: only this handler uses `KEY`. It ignores its data, and is never unloaded.
    unsafe {
        __cxa_finalize(&KEY);
        __cxa_atexit(run_first_phase, null(), &KEY);
    }
    IS_UNREGISTERING.set(false);
}

fn shut_down() {
    if let (Ok(()), Some(hook)) = (ensure_not_forked(), SHUTDOWN_HOOK.get()) {
        let deadline = *EXIT_DEADLINE.get_or_init(|| Instant::now() + EXIT_TIMEOUT);
        drop(SHUTDOWN_LOCK.try_write_until(deadline));
        drop(COMPILATION_LOCK.try_write_until(deadline + COMPILATION_TIMEOUT));
        hook(deadline);
    }
}
