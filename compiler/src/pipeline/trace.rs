//! Records the time of each pass and the IR after one of them, for `vulcl compile`.

use super::{PassContext, PassUnit};
use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct PassTrace {
    print_after: Option<String>,
    printed_ir: Mutex<String>,
    /// In the order of each pass's first run.
    durations: Mutex<Vec<(&'static str, Duration)>>,
}

impl PassTrace {
    /// Keeps the IR after each run of the pass named `print_after`.
    pub fn new(print_after: Option<String>) -> PassTrace {
        PassTrace { print_after, ..PassTrace::default() }
    }

    pub fn get_printed_ir(&self) -> String {
        self.printed_ir.lock().unwrap().clone()
    }

    /// The total time of each pass that has run.
    pub fn get_durations(&self) -> Vec<(&'static str, Duration)> {
        self.durations.lock().unwrap().clone()
    }

    /// Adds the time of `run` to `pass`, less that of the passes that it runs on callees.
    pub(crate) fn time_pass<T>(&self, pass: &'static str, run: impl FnOnce() -> T) -> T {
        let (total_before, start) = (self.get_total_duration(), Instant::now());
        let result = run();
        let duration = start.elapsed().saturating_sub(self.get_total_duration() - total_before);
        let mut durations = self.durations.lock().unwrap();
        match durations.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += duration,
            None => durations.push((pass, duration)),
        }
        result
    }

    pub(super) fn record_ir(&self, pass: &str, unit: &PassUnit, cx: PassContext) {
        if self.print_after.as_deref() == Some(pass) {
            let text = format!("// IR after {pass}\n{}\n", unit.format_ir(cx));
            self.printed_ir.lock().unwrap().push_str(&text);
        }
    }

    fn get_total_duration(&self) -> Duration {
        self.durations.lock().unwrap().iter().map(|&(_, duration)| duration).sum()
    }
}
