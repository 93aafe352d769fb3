//! `vulcl run`: starts an application with vulcl as its only OpenCL platform.

use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const MAX_LISTED_KERNELS: usize = 10;

#[derive(clap::Args)]
pub struct RunArguments {
    /// Check every memory access of every kernel, and fail if one is out of bounds
    #[arg(long)]
    check: bool,
    /// Write a timeline that Perfetto opens, and print the kernels with the highest total time
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// The application and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(arguments: &RunArguments) -> Result<ExitCode> {
    let (library, program) = (crate::find_library()?, &arguments.command[0]);
    let describe_failure = || format!("cannot run {}", program.display());
    let mut command = Command::new(program);
    // ocl-icd takes a library in the first variable. Khronos's loader finds no directory there,
    // and takes the library from the second.
    command
        .args(&arguments.command[1..])
        .env("OCL_ICD_VENDORS", &library)
        .env("OCL_ICD_FILENAMES", &library);
    if !arguments.check && arguments.trace.is_none() {
        return Err(command.exec()).with_context(describe_failure);
    }
    let violation_log = arguments.check.then(tempfile::NamedTempFile::new).transpose()?;
    if let Some(violation_log) = &violation_log {
        command.env("VULCL_CHECK", "1").env("VULCL_CHECK_LOG", violation_log.path());
    }
    if let Some(trace) = &arguments.trace {
        std::fs::write(trace, "[\n")
            .with_context(|| format!("cannot write {}", trace.display()))?;
        command.env("VULCL_TRACE", std::path::absolute(trace)?);
    }
    let mut child = command.spawn().with_context(describe_failure)?;
    // SAFETY: ignoring a signal runs no code. Ctrl-C then terminates only the child, and the report follows.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let status = child.wait()?;
    if let Some(trace) = &arguments.trace {
        print_longest_kernels(trace)?;
        terminate_json_array(trace)?;
    }
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8;
    if violation_log.is_some_and(|violation_log| {
        violation_log.as_file().metadata().is_ok_and(|file| file.len() > 0)
    }) {
        eprintln!("vulcl: checked mode reported invalid memory accesses");
        return Ok(code.max(1).into());
    }
    Ok(code.into())
}

/// A line of the timeline.
#[derive(serde::Deserialize)]
struct TraceSpan {
    cat: String,
    name: String,
    /// In microseconds.
    dur: f64,
}

fn print_longest_kernels(trace: &Path) -> Result<()> {
    let mut totals = BTreeMap::<String, (f64, u64)>::new();
    for line in BufReader::new(File::open(trace)?).lines() {
        if let Ok(TraceSpan { cat, name, dur }) = serde_json::from_str(line?.trim_end_matches(','))
            && cat == "kernel"
        {
            let (time, launch_count) = totals.entry(name).or_default();
            (*time, *launch_count) = (*time + dur, *launch_count + 1);
        }
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by(|(_, (a, _)), (_, (b, _))| b.total_cmp(a));
    eprintln!("vulcl: {} has the timeline, which ui.perfetto.dev opens", trace.display());
    eprintln!("{:>12} {:>9} {:>12}  kernel", "total ms", "launches", "mean µs");
    for (name, (time, launch_count)) in totals.into_iter().take(MAX_LISTED_KERNELS) {
        eprintln!(
            "{:12.3} {launch_count:9} {:12.1}  {name}",
            time / 1e3,
            time / launch_count as f64
        );
    }
    Ok(())
}

/// Perfetto needs no closing bracket, but other readers of JSON do.
fn terminate_json_array(trace: &Path) -> Result<()> {
    let mut file = OpenOptions::new().write(true).open(trace)?;
    let has_spans = file.seek(SeekFrom::End(0))? > "[\n".len() as u64;
    file.seek(SeekFrom::End(if has_spans { -(",\n".len() as i64) } else { 0 }))?;
    Ok(file.write_all(b"\n]\n")?)
}
