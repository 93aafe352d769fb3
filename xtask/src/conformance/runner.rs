//! Runs tests in parallel with a total timeout, and appends each result to a file.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Execute, Options, Status, Test};
use crate::process::ProcessOutput;

/// How much of a failure's output is kept.
const MAX_OUTPUT_BYTES: usize = 6000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(15);

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub status: Status,
    pub seconds: f64,
    arguments: Vec<String>,
    pub output: String,
}

/// By test name.
pub type Records = BTreeMap<String, Record>;

struct Progress {
    records: Records,
    file: File,
    total: usize,
    last_shown: Instant,
}

pub fn run(
    tests: &[Test],
    shards: Option<NonZeroUsize>,
    file: &Path,
    options: &Options,
    execute: &Execute,
) -> Result<Records> {
    let records = if options.resume || options.retry {
        load_records(file, tests, options.retry)
    } else {
        File::create(file)?;
        Records::new()
    };
    let pending: Vec<_> = tests.iter().filter(|test| !records.contains_key(&test.name)).collect();
    let waiting = Mutex::new(partition_tests(&pending, shards));
    let file = File::options().create(true).append(true).open(file)?;
    let start = Instant::now();
    let progress = Mutex::new(Progress { records, file, total: tests.len(), last_shown: start });
    let timeout = Duration::from_secs(options.timeout);
    let total_timeout = options.total_timeout.map_or(Duration::MAX, Duration::from_secs);
    let work = || -> Result<()> {
        loop {
            let remaining = timeout.min(total_timeout.saturating_sub(start.elapsed()));
            let next = waiting.lock().unwrap().pop_front().filter(|_| !remaining.is_zero());
            let Some(batch) = next else { return Ok(()) };
            let (mut process, results) = execute(&batch, remaining)?;
            // A test that the total timeout interrupted has no result.
            if process.status.is_none() && remaining < timeout {
                return Ok(());
            }
            process.elapsed /= u32::try_from(batch.len())?;
            for (&test, result) in batch.iter().zip(results) {
                let record = Record::new(test, &process, result);
                if record.status.is_failure() && batch.len() > 1 {
                    let Record { name, output, .. } = &record;
                    eprintln!("{name} failed in a shared process, and runs again alone:\n{output}");
                    waiting.lock().unwrap().push_back(vec![test]);
                } else {
                    progress.lock().unwrap().add_record(record)?;
                }
            }
        }
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..options.get_job_count()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })?;
    Ok(progress.into_inner().unwrap().records)
}

/// The tests of each process, from each group in turn, so that an interrupted run covers every group.
fn partition_tests<'a>(
    tests: &[&'a Test],
    shards: Option<NonZeroUsize>,
) -> VecDeque<Vec<&'a Test>> {
    let mut numbered = Vec::new();
    for group in tests.chunk_by(|a, b| a.group() == b.group()) {
        let count = shards.map_or(group.len(), |shards| group.len().min(shards.get()));
        let batch = |first: usize| group[first..].iter().copied().step_by(count).collect();
        numbered.extend((0..count).map(|first| (first, batch(first))));
    }
    numbered.sort_by_key(|&(first, _)| first);
    numbered.into_iter().map(|(_, batch)| batch).collect()
}

/// The latest result of each of `tests`, if it ran with the same arguments.
fn load_records(file: &Path, tests: &[Test], drop_failures: bool) -> Records {
    let text = fs::read_to_string(file).unwrap_or_default();
    let lines = text.lines().filter_map(|line| serde_json::from_str::<Record>(line).ok());
    let mut all: Records = lines.map(|record| (record.name.clone(), record)).collect();
    let kept = tests.iter().filter_map(|test| {
        all.remove_entry(&test.name).filter(|(_, record)| record.arguments == test.arguments)
    });
    kept.filter(|(_, record)| !(drop_failures && record.status.is_failure())).collect()
}

impl Record {
    fn new(test: &Test, process: &ProcessOutput, result: Option<Status>) -> Self {
        let status = match (process.status, result) {
            (None, _) => Status::Timeout,
            // A signal after the result is a crash too.
            (Some(exit), Some(result)) if exit.code().is_some() => {
                if process.find_validation_message().is_some() { Status::Fail } else { result }
            }
            _ => Status::Crash,
        };
        let text = process.output.trim_end();
        let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_OUTPUT_BYTES))..];
        let output = match (status, process.find_validation_message()) {
            (Status::Pass, _) => String::new(),
            (_, Some(message)) => message.split("\n\n").next().unwrap_or_default().to_owned(),
            (Status::Crash, _) => format!("{tail}\n{process}"),
            _ => tail.to_owned(),
        };
        let (name, arguments) = (test.name.clone(), test.arguments.clone());
        Self { name, status, seconds: process.elapsed.as_secs_f64(), arguments, output }
    }
}

impl Progress {
    fn add_record(&mut self, record: Record) -> Result<()> {
        self.file.write_all((serde_json::to_string(&record)? + "\n").as_bytes())?;
        self.records.insert(record.name.clone(), record);
        if self.last_shown.elapsed() >= PROGRESS_INTERVAL {
            self.last_shown = Instant::now();
            let failed = self.records.values().filter(|record| record.status.is_failure()).count();
            eprintln!("{} of {} done, {failed} failed", self.records.len(), self.total);
        }
        Ok(())
    }
}
