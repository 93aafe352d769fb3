//! Writes entries on a thread, which the process waits for at exit.

use super::{CacheDirectory, CacheKey};
use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::time::Duration;

/// How long an unresponsive file system may delay the exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

static WRITER: Lazy<CacheWriter> = Lazy::new(|| {
    extern "C" fn wait_for_writes() {
        if WRITER.belongs_to_this_process() {
            WRITER.idle.wait_while_for(
                &mut WRITER.queue.lock(),
                |queue| queue.is_writing,
                EXIT_TIMEOUT,
            );
        }
    }
    crate::os::register_exit_handler(wait_for_writes);
    CacheWriter { process_id: std::process::id(), queue: Mutex::default(), idle: Condvar::new() }
});

struct CacheWriter {
    process_id: u32,
    queue: Mutex<WriteQueue>,
    idle: Condvar,
}

#[derive(Default)]
struct WriteQueue {
    entries: VecDeque<(CacheKey, Vec<u8>)>,
    /// Whether a thread is writing. It exits when the queue is empty.
    is_writing: bool,
}

pub fn enqueue_write(directory: CacheDirectory<'static>, key: CacheKey, bytes: Vec<u8>) {
    if WRITER.belongs_to_this_process() {
        let mut queue = WRITER.queue.lock();
        queue.entries.push_back((key, bytes));
        let thread = || std::thread::Builder::new().name("vulcl-cache".into());
        queue.is_writing = queue.is_writing
            || thread().spawn(move || WRITER.write_queued_entries(directory)).is_ok();
    }
}

impl CacheWriter {
    /// A forked child has no writer thread, and the lock may be held forever.
    fn belongs_to_this_process(&self) -> bool {
        self.process_id == std::process::id()
    }

    fn write_queued_entries(&self, directory: CacheDirectory) {
        let mut queue = self.queue.lock();
        while let Some((key, bytes)) = queue.entries.pop_front() {
            drop(queue);
            if let Err(error) = directory.write_entry(&key, &bytes) {
                log::info!("cannot write to the cache in {}: {error}", directory.path.display());
            }
            queue = self.queue.lock();
        }
        queue.is_writing = false;
        self.idle.notify_all();
    }
}
