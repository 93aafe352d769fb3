//! Runs cases in long-lived child processes, one case at a time in each.
//!
//! A crash or a hang then costs one case, and what a child prints belongs to the case it was
//! running. That is how `printf` is checked, and how a message from the validation layer, which
//! writes to standard output, fails the case that caused it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::Completion;
use tempfile::NamedTempFile;
use vulcl_tests::Session;

use crate::case::Case;
use crate::execute;

const WORKER_VARIABLE: &str = "VULCL_CASE_WORKER";
const TIMEOUT_SECONDS: u32 = 120;
/// Ends a case's output, and then its result.
const SEPARATOR: char = '\x1e';

static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

pub fn is_worker() -> bool {
    std::env::var_os(WORKER_VARIABLE).is_some()
}

/// The child's side: answers each line of input, an option and a path, with a result.
pub fn serve() -> Result<()> {
    let session = Session::new()?;
    for request in std::io::stdin().lines() {
        let request = request?;
        let (option, path) = request.split_once('\t').context("malformed request")?;
        // SAFETY: the alarm's default action ends this process, as intended.
        unsafe { libc::alarm(TIMEOUT_SECONDS) };
        let result = evaluate_case(&session, Path::new(path), option)
            .unwrap_or_else(|error| format!("fail {error:#}"));
        // SAFETY: neither call takes memory; a null stream stands for all streams.
        unsafe { (libc::alarm(0), libc::fflush(std::ptr::null_mut())) };
        print!("{SEPARATOR}{result}{SEPARATOR}");
        std::io::stdout().flush()?;
    }
    Ok(())
}

fn evaluate_case(session: &Session, path: &Path, option: &str) -> Result<String> {
    let case = Case::read(path)?;
    if let Some(requirement) = execute::find_unmet_requirement(session, &case)? {
        return Ok(format!("skip needs {requirement}"));
    }
    execute::run_case(session, &case, option)?;
    Ok("pass ".to_owned())
}

/// The parent's side: runs one case on an idle worker, or on a new one.
pub fn run_case(path: &Path, option: &str) -> Result<Completion> {
    let expected = Case::read(path)?.expected_output();
    let idle = IDLE.lock().unwrap().pop();
    let mut worker = idle.map_or_else(Worker::start, Ok)?;
    let input = worker.child.stdin.as_mut().context("no pipe")?;
    // A worker that has ended is reported below, with what it printed.
    let _ = writeln!(input, "{option}\t{}", path.display());
    let (output, result) = (worker.read_field()?, worker.read_field()?);
    let errors = worker.read_errors()?;
    let Some((word, detail)) = result.split_once(' ') else {
        bail!("the process ended with {}\n{output}{errors}", worker.child.wait()?);
    };
    if word == "fail" {
        // After any other failure the driver's state is in doubt.
        IDLE.lock().unwrap().extend(detail.contains(" differ:").then_some(worker));
        bail!("{detail}\n{output}{errors}");
    }
    if word == "skip" {
        IDLE.lock().unwrap().push(worker);
        return Ok(Completion::ignored_with(detail));
    }
    ensure!(output == expected, "printed:\n{output}\nexpected:\n{expected}\n{errors}");
    ensure!(!errors.contains(": invalid "), "checked mode reports:\n{errors}");
    IDLE.lock().unwrap().push(worker);
    Ok(Completion::Completed)
}

pub fn stop_all() {
    IDLE.lock().unwrap().clear();
}

struct Worker {
    child: Child,
    output: BufReader<ChildStdout>,
    errors: NamedTempFile,
}

impl Worker {
    fn start() -> Result<Self> {
        let errors = NamedTempFile::new()?;
        let mut child = Command::new(std::env::current_exe()?)
            .env(WORKER_VARIABLE, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.reopen()?)
            .spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?);
        Ok(Self { child, output, errors })
    }

    fn read_field(&mut self) -> Result<String> {
        let mut field = Vec::new();
        self.output.read_until(SEPARATOR as u8, &mut field)?;
        Ok(String::from_utf8_lossy(&field).trim_end_matches(SEPARATOR).to_owned())
    }

    /// What the child has written to standard error since the last call.
    fn read_errors(&mut self) -> Result<String> {
        let mut errors = Vec::new();
        self.errors.read_to_end(&mut errors)?;
        Ok(String::from_utf8_lossy(&errors).into_owned())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // `wait` closes the child's input, which ends it.
        let _ = self.child.wait();
    }
}
