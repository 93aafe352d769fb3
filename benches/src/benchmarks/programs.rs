//! Third-party programs: clpeak, CLBlast, hashcat, OpenMM and LightGBM. They find the platform
//! through this process's environment. A benchmark is skipped where its program is not installed.

use std::ffi::c_void;
use std::io::ErrorKind;
use std::process::Command;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use vulcl_tests::Object;

use super::Benchmark;
use crate::harness::{
    Harness, Measurement, Scale, Tolerance, Unsupported, measure_seconds, require,
};
use crate::report::{format_number, geometric_mean};

pub fn list_benchmarks() -> Vec<Benchmark> {
    let peak = |name, test, heading| {
        Benchmark::new(format!("programs/clpeak {name}"), move |_| run_clpeak(test, heading))
    };
    let rate = |name, mode| {
        Benchmark::new(format!("programs/hashcat {name}"), move |_| measure_hash_rate(mode))
    };
    let rows = [
        peak("bandwidth, per TB", "--global-bandwidth", "Global memory"),
        peak("float, per TFLOP", "--compute-sp", "Single-precision"),
        peak("double, per TFLOP", "--compute-dp", "Double-precision"),
        peak("integer, per TOP", "--compute-integer", "Integer compute"),
        Benchmark::new("programs/CLBlast SGEMM", time_sgemm),
        // Before the others, which fill the driver's cache.
        Benchmark::new("programs/hashcat cold start", |_| time_hashcat_start()),
        rate("MD5, per million", "0"),
        rate("SHA-256, per million", "1400"),
        rate("bcrypt, per million", "3200"),
        Benchmark::new("programs/OpenMM PME, per step", |harness| time_openmm(harness, "pme")),
        Benchmark::new("programs/OpenMM reaction field, per step", |harness| {
            time_openmm(harness, "reaction-field")
        }),
        Benchmark::new("programs/LightGBM, per round", time_lightgbm),
    ];
    rows.map(|benchmark| Benchmark { is_opt_in: true, ..benchmark }).into()
}

pub fn capture_output(command: &mut Command) -> Result<String> {
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Unsupported.into()),
        output => output?,
    };
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{}: {text}", output.status);
    Ok(text)
}

/// The geometric mean over the vector widths, whose rates are lines such as `float4 : 6.67`.
fn run_clpeak(test: &str, heading: &str) -> Result<Measurement> {
    let output = capture_output(Command::new("clpeak").arg(test))?;
    let (_, table) = output.split_once(heading).ok_or(Unsupported)?;
    let rate = |line: &str| line.split_once(':')?.1.trim().parse::<f64>().ok();
    let rates: Vec<_> = table.lines().skip(1).map_while(rate).collect();
    require(!rates.is_empty())?;
    let note = rates.iter().map(|&rate| format_number(rate)).collect::<Vec<_>>().join(", ");
    Ok(Measurement { seconds: 1e3 / geometric_mean(&rates), note })
}

/// Runs hashcat with none of the kernels that it saved earlier. It tests them before it uses them.
fn run_hashcat(arguments: &[&str]) -> Result<String> {
    let home = TempDir::new()?;
    let mut command = Command::new("hashcat");
    command.envs(["XDG_CACHE_HOME", "XDG_DATA_HOME"].map(|name| (name, home.path())));
    command.args(["--quiet", "--backend-ignore-cuda", "--backend-ignore-hip", "-D", "1,2"]);
    let output = capture_output(command.args(arguments))?;
    ensure!(!output.contains("self-test failed"), "{output}");
    Ok(output)
}

fn time_hashcat_start() -> Result<f64> {
    const MD5_OF_LAVA: &str = "cf5bf2ab230c9740415984b28b23661e";
    measure_seconds(|| {
        let output = run_hashcat(&["-m", "0", "-a", "3", MD5_OF_LAVA, "?l?l?l?l"])?;
        ensure!(output.contains(":lava"), "result mismatch: {output}");
        Ok(())
    })
}

fn measure_hash_rate(mode: &str) -> Result<f64> {
    let output = run_hashcat(&["--benchmark", "--machine-readable", "-m", mode])?;
    let rate = |line: &str| line.strip_prefix("1:")?.rsplit(':').next()?.parse::<f64>().ok();
    Ok(1e6
        / output
            .lines()
            .find_map(rate)
            .with_context(|| format!("the output of hashcat has no hash rate: {output}"))?)
}

/// Runs a script that needs the Python package `package`, and returns the time that it prints.
fn run_script(package: &str, source: &str, arguments: &[&str]) -> Result<f64> {
    let import = format!("import {package}");
    require(capture_output(Command::new("python3").args(["-c", &import])).is_ok())?;
    let output = capture_output(Command::new("python3").args(["-c", source]).args(arguments))?;
    let seconds = output.lines().find_map(|line| line.strip_prefix("seconds: "));
    Ok(seconds.with_context(|| format!("the script printed no time: {output}"))?.parse()?)
}

fn time_openmm(harness: &Harness, method: &str) -> Result<f64> {
    let [side, step_count] = if harness.scale == Scale::Gpu { ["19", "2000"] } else { ["8", "20"] };
    let source = include_str!("../../programs/molecular_dynamics.py");
    run_script("openmm", source, &[method, side, step_count])
}

fn time_lightgbm(harness: &Harness) -> Result<f64> {
    let arguments = if harness.scale == Scale::Gpu { ["500000", "20"] } else { ["20000", "3"] };
    run_script("lightgbm", include_str!("../../programs/gradient_boosting.py"), &arguments)
}

fn time_sgemm(harness: &Harness) -> Result<f64> {
    type Handle = *mut c_void;
    #[rustfmt::skip]
    type Sgemm = unsafe extern "C" fn(
        i32, i32, i32, usize, usize, usize, f32, Handle, usize, usize, Handle, usize, usize,
        f32, Handle, usize, usize, *mut Handle, *mut Handle,
    ) -> i32;
    const ROW_MAJOR: i32 = 101;
    const NO_TRANSPOSE: i32 = 111;

    // SAFETY: CLBlast's start-up is harmless, and the type is that of its C header.
    let multiply = unsafe {
        let library = libloading::Library::new("libclblast.so.1").or(Err(Unsupported))?;
        *Box::leak(Box::new(library)).get::<Sgemm>(b"CLBlastSgemm")?
    };
    let n = if harness.scale == Scale::Gpu { 4096 } else { 512 };
    let ((x, left), (y, right)) =
        (harness.create_float_input(n * n, 1)?, harness.create_float_input(n * n, 2)?);
    let product = harness.context.create_buffer_from(&vec![0.0f32; n * n])?;
    let (a, b, c, mut queue) = (left.raw(), right.raw(), product.raw(), harness.queue.raw());
    let time = harness.measure(|| {
        // SAFETY: the handles are live, and each buffer holds `n` rows of `n` floats.
        #[rustfmt::skip]
        let status = unsafe {
            multiply(
                ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n, 1.0, a, 0, n, b, 0, n,
                0.0, c, 0, n, &mut queue, null_mut(),
            )
        };
        ensure!(status == 0, "CLBlast returned {status}");
        Ok(())
    })?;
    Tolerance::check_matrix_product(&harness.queue.read_buffer(&product)?, &x, &y, n)?;
    Ok(time)
}
