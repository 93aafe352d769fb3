//! Thread pools that run tasks in FIFO order. Threads start on demand and sleep when idle.

use crate::os;
use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local!(static IS_POOL_THREAD: Cell<bool> = const { Cell::new(false) });

pub struct WorkerPool {
    name: &'static str,
    max_threads: usize,
    /// Whether its tasks call Vulkan, and so must stop at shutdown.
    uses_vulkan: bool,
    is_background: bool,
    queue: Mutex<TaskQueue>,
    task_posted: Condvar,
}

struct TaskQueue {
    tasks: VecDeque<Box<dyn FnOnce() + Send>>,
    thread_count: usize,
    idle_thread_count: usize,
}

impl WorkerPool {
    /// A pool for tasks that call Vulkan.
    pub const fn new(name: &'static str, max_threads: usize) -> WorkerPool {
        let queue = TaskQueue { tasks: VecDeque::new(), thread_count: 0, idle_thread_count: 0 };
        let queue = Mutex::new(queue);
        WorkerPool {
            name,
            max_threads,
            uses_vulkan: true,
            is_background: false,
            queue,
            task_posted: Condvar::new(),
        }
    }

    /// Like [`Self::new`], but it leaves one processor to the application.
    pub const fn for_background_work(name: &'static str, max_threads: usize) -> WorkerPool {
        let mut pool = WorkerPool::new(name, max_threads);
        pool.is_background = true;
        pool
    }

    /// One thread that keeps running during shutdown.
    pub const fn without_vulkan(name: &'static str) -> WorkerPool {
        let mut pool = WorkerPool::new(name, 1);
        pool.uses_vulkan = false;
        pool
    }

    pub fn post_task(&'static self, task: impl FnOnce() + Send + 'static) {
        if os::ensure_not_forked().is_err() {
            return;
        }
        let mut queue = self.queue.lock();
        queue.tasks.push_back(Box::new(task));
        if queue.tasks.len() > queue.idle_thread_count
            && queue.thread_count < self.get_thread_limit()
            && os::spawn_thread(self.name, || self.run_thread()).is_ok()
        {
            queue.thread_count += 1;
        }
        self.task_posted.notify_one();
    }

    /// Runs the next task on the calling thread. Returns whether there was one.
    pub fn run_next_task(&self) -> bool {
        let task = self.queue.lock().tasks.pop_front();
        task.map(|task| catch_unwind(AssertUnwindSafe(task))).is_some()
    }

    fn get_thread_limit(&self) -> usize {
        match self.is_background {
            true => (get_processor_count() - 1).clamp(1, self.max_threads),
            false => self.max_threads,
        }
    }

    fn run_thread(&self) {
        IS_POOL_THREAD.set(self.uses_vulkan);
        loop {
            let mut queue = self.queue.lock();
            queue.idle_thread_count += 1;
            self.task_posted.wait_while(&mut queue, |queue| queue.tasks.is_empty());
            queue.idle_thread_count -= 1;
            drop(queue);
            match self.uses_vulkan.then(os::acquire_shutdown_guard) {
                Some(guard) if guard.is_none() || os::is_shutting_down() => break,
                _guard => self.run_next_task(),
            };
        }
        // Returning would run Vulkan's thread-local destructors concurrently with exit handlers.
        loop {
            std::thread::park();
        }
    }
}

/// Whether the caller is a pool's task that should give up, because the process is exiting.
pub fn is_task_cancelled() -> bool {
    IS_POOL_THREAD.get() && os::is_shutting_down()
}

/// The number of processors that the process may use.
pub fn get_processor_count() -> usize {
    static COUNT: Lazy<usize> =
        Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}
