//! How vulcl's use of the host grows with the work: time and memory for huge programs and long runs.

use std::time::Duration;

use anyhow::{Context, Result};

use super::build::GeneratedProgram;
use super::launch::Counter;
use super::{Benchmark, generate_salt};
use crate::harness::{Harness, Measurement, measure_seconds};

pub fn list_benchmarks() -> Vec<Benchmark> {
    let benchmarks = [
        Benchmark::new("footprint/build 37,000 lines", |harness| measure_build(harness, 37_000)),
        Benchmark::new("footprint/build 370,000 lines", |harness| measure_build(harness, 370_000)),
        Benchmark::new("footprint/a million launches", measure_launches),
        Benchmark::new("footprint/processor time in an idle second", measure_idle_cpu_time),
    ];
    benchmarks
        .map(|benchmark| Benchmark { is_vulcl_only: true, is_opt_in: true, ..benchmark })
        .into()
}

/// A size in `/proc/self/status`, in MiB.
fn read_memory_mib(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix(field))
        .with_context(|| format!("/proc/self/status has no {field}"))?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}

fn measure_build(harness: &Harness, lines: usize) -> Result<Measurement> {
    let generated =
        GeneratedProgram { kernel_count: lines / 100, line_count: 100, salt: generate_salt() };
    let program = harness.context.create_program(generated.generate_source()?)?;
    // This resets the peak.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let before = read_memory_mib("VmRSS:")?;
    let seconds = measure_seconds(|| Ok(program.build("")?))?;
    let growth = read_memory_mib("VmHWM:")? - before;
    generated.time_build_and_run(harness, || Ok(program))?;
    let note =
        format!("{:.0} thousand lines a second, {growth:.0} MiB", lines as f64 / seconds / 1e3);
    Ok(Measurement { seconds, note })
}

fn measure_launches(harness: &Harness) -> Result<Measurement> {
    Counter::measure(harness, |counter| {
        let stream = |count| {
            (0..count).try_for_each(|_| counter.launch(&harness.queue))?;
            Ok(harness.queue.finish()?)
        };
        stream(20_000)?;
        let million = || -> Result<_> {
            let before = read_memory_mib("VmRSS:")?;
            Ok((measure_seconds(|| stream(1_000_000))?, read_memory_mib("VmRSS:")? - before))
        };
        let ((seconds, first), (_, second)) = (million()?, million()?);
        Ok(Measurement { seconds, note: format!("{first:+.1} MiB, and then {second:+.1}") })
    })
}

fn get_cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid output.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

fn measure_idle_cpu_time(harness: &Harness) -> Result<f64> {
    Counter::measure(harness, |counter| {
        counter.launch(&harness.queue)?;
        harness.queue.finish()?;
        std::thread::sleep(Duration::from_millis(200));
        let before = get_cpu_seconds();
        std::thread::sleep(Duration::from_secs(1));
        Ok(get_cpu_seconds() - before)
    })
}
