//! Runs other programs.

use std::fmt;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;

/// The exit status and output of a process.
pub struct ProcessOutput {
    /// `None` if it was killed at its timeout.
    pub status: Option<ExitStatus>,
    pub output: String,
    pub elapsed: Duration,
}

impl ProcessOutput {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
            && self.find_validation_message().is_none()
    }

    /// The output from the validation layer's first message on.
    pub fn find_validation_message(&self) -> Option<&str> {
        let prefixes = ["Validation Error", "Validation Warning", "Validation Performance Warning"];
        let start = prefixes.iter().filter_map(|prefix| self.output.find(prefix)).min()?;
        Some(&self.output[start..])
    }
}

impl fmt::Display for ProcessOutput {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            _ if self.find_validation_message().is_some() => {
                write!(f, "the validation layer reported a message")
            }
            Some(status) => write!(f, "{status}"),
            None => write!(f, "timed out after {:.0?}", self.elapsed),
        }
    }
}

pub trait CommandExt {
    /// Runs with the output on the terminal, and fails if the program does.
    fn run(&mut self) -> Result<()>;
    /// Returns the standard output, and fails if the program does.
    fn read(&mut self) -> Result<String>;
    /// Collects both output streams, and kills the program after `timeout`.
    fn capture(&mut self, timeout: Duration) -> Result<ProcessOutput>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{program} exited with {}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn capture(&mut self, timeout: Duration) -> Result<ProcessOutput> {
        // A file, unlike a pipe, never blocks the program, nor us when its children outlive it.
        let mut log = tempfile::tempfile()?;
        self.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let start = Instant::now();
        let child = self.spawn();
        let mut child = child.with_context(|| format!("cannot run {:?}", self.get_program()))?;
        let status = child.wait_timeout(timeout)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let time = start.elapsed();
        let mut output = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut output)?;
        Ok(ProcessOutput {
            status,
            output: String::from_utf8_lossy(&output).into_owned(),
            elapsed: time,
        })
    }
}

/// Prints the step that is about to start.
pub fn log_step(step: impl fmt::Display) {
    eprintln!("==> {step}");
}
