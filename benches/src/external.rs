//! Times programs that are already built, through the layer in `benches/layer`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::{NamedTempFile, TempDir};

use crate::runner::Launcher;
use crate::worker::Outcome;

const LAYER_FILE: &str = "libvulcl_timing_layer.so";

/// Runs each `NAME=COMMAND` with empty caches, again with warm ones, and again with profiling.
pub fn measure_programs(launcher: &Launcher, programs: &[String]) -> Vec<(String, Outcome)> {
    let mut outcomes = Vec::new();
    for program in programs {
        let (name, command) = program.split_once('=').unwrap_or((program, program));
        match measure_program(launcher, name, command) {
            Ok(times) => outcomes.extend(
                times.into_iter().map(|(row, seconds)| (row, Outcome::Measured(seconds.into()))),
            ),
            Err(error) => outcomes.push((format!("cold run/{name}"), Err(error).into())),
        }
    }
    // Stable, so that each section lists the programs in the given order.
    outcomes.sort_by_key(|(row, _)| crate::report::get_section(row).to_owned());
    outcomes
}

fn measure_program(launcher: &Launcher, name: &str, command: &str) -> Result<Vec<(String, f64)>> {
    let (caches, mut times) = (TempDir::new()?, Vec::new());
    let create_command = || {
        let mut shell = launcher.create_command(Path::new("sh"), caches.path());
        shell.args(["-c", command]);
        shell
    };
    for state in ["cold", "warm"] {
        let totals = run_with_layer(&mut create_command())?;
        times.extend(totals.iter().map(|(class, &time)| (format!("{state} {class}/{name}"), time)));
    }
    let totals = run_with_layer(create_command().env("VULCL_TIMING_KERNELS", "1"))?;
    let kernels: Vec<_> = (totals.iter())
        .filter_map(|(key, &time)| {
            Some((format!("kernel/{name}: {}", key.strip_prefix("kernel ")?), time))
        })
        .collect();
    ensure!(!kernels.is_empty(), "no launch was timed; the OpenCL loader must support layers");
    times.push((format!("device time/{name}"), kernels.iter().map(|(_, time)| time).sum()));
    Ok([times, kernels].concat())
}

/// The layer's totals over all of the command's processes, and the wall time as `run`.
fn run_with_layer(command: &mut Command) -> Result<BTreeMap<String, f64>> {
    let (layer, report) =
        (std::env::current_exe()?.with_file_name(LAYER_FILE), NamedTempFile::new()?);
    let start = Instant::now();
    crate::benchmarks::capture_output(
        command.env("OPENCL_LAYERS", layer).env("VULCL_TIMING_FILE", report.path()),
    )?;
    let mut totals = BTreeMap::from([("run".to_owned(), start.elapsed().as_secs_f64())]);
    for line in std::fs::read_to_string(report.path())?.lines() {
        let (seconds, name) = line.split_once(' ').context("the layer's report is malformed")?;
        *totals.entry(name.to_owned()).or_default() += seconds.parse::<f64>()?;
    }
    Ok(totals)
}
