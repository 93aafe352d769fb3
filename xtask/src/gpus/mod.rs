//! Compiles the test cases and benchmark kernels on Mesa's drivers for GPUs that are absent.
//!
//! A crash, a rejected shader or a validation message fails the task. The statistics of the
//! benchmark kernels are compared with `baseline.txt`.

mod drivers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::device::VulkanDriver;
use crate::environment::Environment;
use crate::process::{CommandExt, ProcessOutput};
use crate::project::{self, Artifacts};
use crate::setup;
use drivers::{GPUS, Gpu, Installation};

const BASELINE: &str = "xtask/src/gpus/baseline.txt";
const TIMEOUT: Duration = Duration::from_secs(300);

/// The drivers' names for instructions, registers and spills.
const STATISTIC_NAMES: [&[&str]; 3] = [
    &["Instructions", "Instruction Count", "Instruction count"],
    &["VGPRs", "Max live registers", "Registers used", "GPRs", "Number of GPRs", "Max Temps"],
    &["Spilled VGPRs", "Spills", "STP Count", "Spills to memory", "TMU Spills"],
];

#[derive(clap::Args)]
pub struct Options {
    /// The GPUs to compile for [default: all]
    #[arg(value_parser = PossibleValuesParser::new(GPUS.iter().map(|gpu| gpu.name)))]
    gpus: Vec<String>,
    /// Compile only every Nth test case
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Compile the `.cl` files in this directory in place of the test cases
    #[arg(long, value_name = "DIRECTORY")]
    sources: Option<PathBuf>,
    /// Write the statistics to the baseline
    #[arg(long)]
    update: bool,
    /// The vulcl command to use [default: build it]
    #[arg(long, value_name = "PATH")]
    command: Option<PathBuf>,
}

/// "INSTRUCTIONS REGISTERS SPILLS" by "GPU FILE:KERNEL".
type Statistics = BTreeMap<String, String>;

pub fn run(options: &Options) -> Result<()> {
    let vulcl = match &options.command {
        Some(path) => path.canonicalize()?,
        None => Artifacts::build(project::CHECKED_PROFILE, "")?.find_path("vulcl")?.to_owned(),
    };
    // The layer is tried on lavapipe, before each GPU's driver takes its place.
    let environment = Environment::new(&vulcl.with_file_name("libvulcl_icd.so"))?;
    let environment =
        setup::enable_validation(VulkanDriver::Lavapipe25.add_to_environment(environment)?)?;

    let root = project::find_root()?;
    let mut benchmarks = list_sources(&root.join("benches/kernels"))?;
    benchmarks.push(root.join("xtask/src/gpus/fma-chain.cl"));
    let case_directory = options.sources.clone().unwrap_or_else(|| root.join("tests/cases"));
    let cases =
        Vec::from_iter(list_sources(&case_directory)?.into_iter().step_by(options.every.get()));
    let baseline_text = std::fs::read_to_string(root.join(BASELINE))?;
    let rows = baseline_text.lines().filter_map(|line| line.split_once(" = "));
    let mut baseline: Statistics = rows.map(|(key, value)| (key.into(), value.into())).collect();

    let mut failure_count = 0;
    for gpu in GPUS
        .iter()
        .filter(|gpu| options.gpus.is_empty() || options.gpus.iter().any(|name| name == gpu.name))
    {
        let compiler = Compiler { gpu, installation: gpu.install(&environment)?, vulcl: &vulcl };
        let (mut statistics, mut compiled_count, mut unsupported_count) = (Statistics::new(), 0, 0);
        for file in benchmarks.iter().chain(&cases) {
            match compiler.compile_file(file)? {
                Outcome::Compiled(output) => {
                    compiled_count += 1;
                    if benchmarks.contains(file) {
                        statistics.extend(parse_statistics(gpu, file, &output));
                    }
                }
                Outcome::Unsupported => unsupported_count += 1,
                Outcome::Failed(process) => {
                    failure_count += 1;
                    println!(
                        "{}\nFAILED {} {}: {process}",
                        process.output.trim_end(),
                        gpu.name,
                        file.display()
                    );
                }
            }
        }
        print_changes(&baseline, &statistics);
        println!(
            "{:18} {compiled_count} files compiled, {unsupported_count} need what it lacks",
            gpu.name
        );
        baseline.retain(|key, _| key.split(' ').next() != Some(gpu.name));
        baseline.extend(statistics);
    }
    if options.update {
        let rows = baseline.iter().map(|(key, value)| format!("{key} = {value}\n"));
        let header = "# GPU FILE:KERNEL, then instructions, registers and spills. `cargo xtask gpus --update` writes it.\n";
        std::fs::write(root.join(BASELINE), header.to_owned() + &String::from_iter(rows))?;
    }
    ensure!(failure_count == 0, "{failure_count} compilations failed");
    Ok(())
}

/// The `.cl` files under `directory`, sorted.
fn list_sources(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in directory.read_dir()? {
        match entry?.path() {
            path if path.is_dir() => files.extend(list_sources(&path)?),
            path if path.extension().is_some_and(|extension| extension == "cl") => files.push(path),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}

enum Outcome {
    /// With a line of statistics for each kernel.
    Compiled(String),
    /// vulcl rejected the file for a feature or limit that the GPU lacks, or as the case expects.
    Unsupported,
    Failed(ProcessOutput),
}

struct Compiler<'a> {
    gpu: &'static Gpu,
    installation: Installation,
    vulcl: &'a Path,
}

impl Compiler<'_> {
    fn compile_file(&self, file: &Path) -> Result<Outcome> {
        let source = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
        let get_key = |key: &str| {
            source.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim()))
        };
        let directory = tempfile::tempdir()?;
        let mut command = match self.gpu.is_emulated() {
            true => Command::new(self.vulcl),
            false => self.installation.create_command(self.vulcl),
        };
        command.arg("compile").arg(file).arg("-w");
        match self.gpu.is_emulated() {
            true => command
                .args(["--profile", self.gpu.name, "--emit", "spirv", "-o"])
                .arg(directory.path()),
            false => command.args(["--device", "--emit", "statistics"]),
        };
        let version = |key| get_key(key).and_then(|version| version.parse::<u32>().ok());
        command.args(version("clc_version_min").filter(|&min| min >= 20).map(|_| "-cl-std=CL3.0"));
        command.args(version("clc_version_max").filter(|&max| max < 12).map(|_| "-cl-std=CL1.1"));
        command.args(get_key("build_options").unwrap_or_default().split_whitespace());

        let mut process = command.capture(TIMEOUT)?;
        let is_build_error = process.status.is_some_and(|status| status.code() == Some(1))
            && !["Vulkan driver", "Vulkan device", "MESA", "Validation"]
                .iter()
                .any(|text| process.output.contains(text));
        let may_fail = ["require_device_extensions", "expect_build_fail"]
            .into_iter()
            .any(|key| get_key(key).is_some())
            || ["device lacks", "local memory"].iter().any(|text| process.output.contains(text));
        if is_build_error && may_fail {
            return Ok(Outcome::Unsupported);
        }
        if process.succeeded() && self.gpu.is_emulated() {
            let modules = directory.path().read_dir()?.map(|entry| Ok(entry?.file_name()));
            let mut command =
                self.installation.create_command(&self.installation.get_spirv_compiler());
            command.current_dir(&directory).args(modules.collect::<Result<Vec<_>>>()?);
            process = command.capture(TIMEOUT)?;
        }
        Ok(if process.succeeded() {
            Outcome::Compiled(process.output)
        } else {
            Outcome::Failed(process)
        })
    }
}

/// Reads lines of the form `KERNEL: NAME=VALUE; ...`.
fn parse_statistics(gpu: &Gpu, file: &Path, output: &str) -> Statistics {
    let parse_line = |line: &str| {
        let (kernel, fields) = line.split_once(": ")?;
        let fields: BTreeMap<_, _> =
            fields.split("; ").filter_map(|field| field.split_once('=')).collect();
        let values =
            STATISTIC_NAMES.map(|names| names.iter().find_map(|name| fields.get(name).copied()));
        let key = format!(
            "{} {}:{}",
            gpu.name,
            file.file_stem()?.display(),
            kernel.trim_end_matches(".spv")
        );
        values[0].map(|_| (key, values.map(|value| value.unwrap_or("-")).join(" ")))
    };
    output.lines().filter_map(parse_line).collect()
}

fn print_changes(baseline: &Statistics, statistics: &Statistics) {
    for (key, new) in statistics {
        let old = baseline.get(key).map_or("new", String::as_str);
        if old != new {
            println!("{key:60} instructions, registers, spills: {old:>14} -> {new}");
        }
    }
}
