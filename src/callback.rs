//! Application callbacks. They are called with no driver lock held.

use crate::worker::WorkerPool;
use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub type Callback = Box<dyn FnOnce() + Send>;

/// Receives the text of an error that no API call returns.
pub type ErrorCallback = Arc<dyn Fn(&str) + Send + Sync>;

pub(crate) static CALLBACK_THREAD: WorkerPool = WorkerPool::without_vulkan("vulcl-callback");

thread_local!(static DEFERS_CALLBACKS: Cell<bool> = const { Cell::new(false) });

/// Runs `work`. Destructor callbacks that it triggers run on the callback thread instead, because
/// they might wait for `work`.
pub(crate) fn with_callbacks_deferred<T>(work: impl FnOnce() -> T) -> T {
    let previous = DEFERS_CALLBACKS.replace(true);
    let result = work();
    DEFERS_CALLBACKS.set(previous);
    result
}

/// Callbacks that run when the value is dropped, in reverse order of registration.
#[derive(Default)]
pub(crate) struct DestructorCallbacks(Mutex<Vec<Callback>>);

impl DestructorCallbacks {
    pub fn push(&self, callback: Callback) {
        self.0.lock().push(callback);
    }
}

impl Drop for DestructorCallbacks {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(invoke_in_order);
    }
}

/// Calls `callback` on this thread, unless it or an earlier callback has to be deferred.
fn invoke_in_order(callback: Callback) {
    static DEFERRED_COUNT: AtomicUsize = AtomicUsize::new(0);
    if !DEFERS_CALLBACKS.get() && DEFERRED_COUNT.load(Relaxed) == 0 {
        return callback();
    }
    DEFERRED_COUNT.fetch_add(1, Relaxed);
    CALLBACK_THREAD.post_task(|| {
        callback();
        DEFERRED_COUNT.fetch_sub(1, Relaxed);
    });
}
