//! Writes the log that `VULCL_LOG` enables to stderr.

use log::{LevelFilter, Log, Metadata, Record};
use std::io::Write;

pub fn start(level: LevelFilter) {
    if log::set_logger(&StderrLogger).is_ok() {
        log::set_max_level(level);
    }
}

struct StderrLogger;

impl Log for StderrLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("vulcl")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        // A single write keeps the lines of different threads from interleaving.
        let line = format!("{}: {}\n", crate::identity::get().name, record.args());
        let _ = std::io::stderr().write_all(line.as_bytes());
    }

    fn flush(&self) {}
}
