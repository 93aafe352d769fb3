//! The timeline that `VULCL_TRACE` enables, in the JSON array format that Perfetto opens.
//!
//! Each span is one line, appended by one write. The format needs no closing bracket, so processes
//! can share a file, and a crash loses nothing.

use crate::os::{self, now};
use crate::settings;
use once_cell::sync::Lazy;
use std::fs::{File, OpenOptions};
use std::io::Write;

/// Devices are shown as threads, with ids from this one, which is above all real thread ids.
const FIRST_DEVICE_TRACK: u64 = 1 << 30;

static FILE: Lazy<Option<File>> = Lazy::new(|| {
    let path = settings::get().trace.as_ref()?;
    let opened = OpenOptions::new().create(true).append(true).open(path);
    let mut file = opened
        .inspect_err(|error| {
            log::warn!("cannot write to VULCL_TRACE file {}: {error}", path.display())
        })
        .ok()?;
    if file.metadata().ok()?.len() == 0 {
        file.write_all(b"[\n").ok()?;
    }
    Some(file)
});

pub fn is_enabled() -> bool {
    FILE.is_some()
}

/// The name and track of a span.
pub(crate) struct TraceLabel {
    category: &'static str,
    name: String,
    track: u64,
}

impl TraceLabel {
    pub fn for_device(index: usize, category: &'static str, name: &str) -> TraceLabel {
        TraceLabel { category, name: name.into(), track: FIRST_DEVICE_TRACK + index as u64 }
    }

    /// The times are in the time base of [`now`].
    pub fn write_span(&self, start: u64, end: u64) {
        let [start, duration] = [start, end - start].map(|nanoseconds| nanoseconds as f64 / 1e3);
        let fields = serde_json::json!({ "ph": "X", "cat": self.category, "name": self.name, "ts": start, "dur": duration });
        append_record(self.track, fields);
    }
}

/// Runs `work` as a span of this thread.
pub fn record_span<T>(category: &'static str, name: &str, work: impl FnOnce() -> T) -> T {
    if !is_enabled() {
        return work();
    }
    let (start, result) = (now(), work());
    TraceLabel { category, name: name.into(), track: os::get_thread_id() }.write_span(start, now());
    result
}

pub(crate) fn set_device_track_name(index: usize, name: &str) {
    let fields = serde_json::json!({ "ph": "M", "name": "thread_name", "args": { "name": name } });
    append_record(FIRST_DEVICE_TRACK + index as u64, fields);
}

fn append_record(track: u64, mut fields: serde_json::Value) {
    if let Some(mut file) = FILE.as_ref() {
        (fields["pid"], fields["tid"]) = (std::process::id().into(), track.into());
        let _ = file.write_all(format!("{fields},\n").as_bytes());
    }
}
