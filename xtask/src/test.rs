//! Runs the project's own checks: formatting, lints, unit tests, and the device tests in each
//! configuration.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::demo;
use crate::device::VulkanDriver;
use crate::environment::Environment;
use crate::process::{CommandExt, log_step};
use crate::project::{self, Artifact, Artifacts};
use crate::setup::{self, conda, debian};

#[derive(clap::Args)]
pub struct Options {
    /// Run only this test program, such as `cases`, and skip the lints
    program: Option<String>,
    /// Run only the program's tests whose names contain this
    filter: Option<String>,
    /// Run only these configurations
    #[arg(long)]
    configuration: Vec<TestConfiguration>,
    /// The cargo profile to build with
    #[arg(long, default_value = project::CHECKED_PROFILE)]
    profile: String,
    /// Timeout of one test program, in seconds
    #[arg(long, default_value_t = 600)]
    timeout: u64,
}

/// A device and the driver settings that the device tests run with.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TestConfiguration {
    #[value(name = "lavapipe-25")]
    Lavapipe25,
    #[value(name = "lavapipe-26")]
    Lavapipe26,
    /// Lavapipe with the memory paths and compiler passes of a discrete GPU
    Discrete,
    /// Lavapipe at Vulkan's minimum limits, with sub-groups of 4
    Limits,
    /// Lavapipe at those limits, without optional features
    Minimal,
    /// As `discrete`, with integer arguments specialized from the first launch
    Specialized,
    /// Lavapipe in checked mode
    Checked,
    /// Lavapipe masked to a Raspberry Pi 4: only 32-bit arithmetic
    #[value(name = "raspberry-pi-4")]
    RaspberryPi4,
    /// Lavapipe masked to an Adreno 618: no narrow storage and no fused multiply-add
    #[value(name = "adreno-618")]
    Adreno618,
    /// Lavapipe masked to an Iris Xe, with doubles in software
    EmulatedDoubles,
    /// Two lavapipes at once
    TwoDevices,
    /// The machine's own Vulkan device
    System,
}

impl TestConfiguration {
    fn list_defaults() -> Vec<Self> {
        if project::find_checkout().is_none() {
            return vec![Self::System];
        }
        let configurations = Self::value_variants()
            .iter()
            .copied()
            .filter(|&configuration| configuration != Self::System);
        configurations
            .filter(|&configuration| configuration != Self::Lavapipe26 || conda::is_available())
            .collect()
    }

    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    fn create_environment(self, library: &Path) -> Result<Environment> {
        let on = |vulkan: VulkanDriver| vulkan.add_to_environment(Environment::new(library)?);
        let newest =
            if conda::is_available() { VulkanDriver::Lavapipe26 } else { VulkanDriver::Lavapipe25 };
        let environment = match self {
            Self::Lavapipe25 => on(VulkanDriver::Lavapipe25)?,
            Self::Lavapipe26 => on(VulkanDriver::Lavapipe26)?,
            Self::Discrete => on(VulkanDriver::Lavapipe25)?.set("VULCL_FORCE", "discrete"),
            Self::Specialized => {
                on(VulkanDriver::Lavapipe25)?.set("VULCL_FORCE", "discrete,steady")
            }
            // Mesa's cache would mix up code of different widths, here and in the other
            // configurations.
            Self::Limits => on(VulkanDriver::Lavapipe25)?
                .set("VULCL_FORCE", "limits")
                .set("LP_NATIVE_VECTOR_WIDTH", "128")
                .set("MESA_SHADER_CACHE_DISABLE", "true"),
            Self::Checked => on(VulkanDriver::Lavapipe25)?.set("VULCL_CHECK", "1"),
            Self::Minimal => on(newest)?.set("VULCL_FORCE", "minimal"),
            Self::RaspberryPi4 | Self::Adreno618 => on(newest)?.set("VULCL_FORCE", self.name()),
            Self::EmulatedDoubles => {
                on(newest)?.set("VULCL_FORCE", "iris-xe").set("VULCL_FP64", "emulate")
            }
            Self::TwoDevices => debian::add_second_lavapipe(on(newest)?)?,
            Self::System => on(VulkanDriver::System)?,
        };
        // Without AVX-512 lavapipe takes other code paths, with bugs of their own. "avx" keeps
        // AVX2.
        let environment = environment.set("GALLIUM_OVERRIDE_CPU_CAPS", "avx");
        if project::find_checkout().is_none()
            && !project::find_root()?.join(setup::BUNDLED_LAYER).exists()
        {
            log_step("This bundle has no validation layer");
            return Ok(environment);
        }
        setup::enable_validation(environment)
    }

    /// Whether a program runs in this configuration by default. The sweeps of built-ins are slow,
    /// and cover nothing new in the configurations that change only how kernels are launched.
    fn runs_by_default(self, program: &Artifact) -> bool {
        match self {
            Self::TwoDevices => program.name == "api",
            Self::RaspberryPi4 => program.name == "cases",
            Self::Adreno618 => ["cases", "math"].contains(&program.name.as_str()),
            Self::Checked | Self::Specialized | Self::EmulatedDoubles => program.name == "cases",
            Self::Limits => ["api", "builtins", "cases"].contains(&program.name.as_str()),
            Self::Discrete => !["math", "builtins"].contains(&program.name.as_str()),
            _ => true,
        }
    }

    /// Tests of features that this configuration disables, and slow ones that it would only repeat.
    /// Elsewhere a missing feature fails a test.
    fn list_skipped_tests(self, program: &Artifact) -> &'static [&'static str] {
        match (self, program.name.as_str()) {
            (Self::Minimal | Self::RaspberryPi4, "builtins") => &["sub_groups"],
            (Self::Minimal | Self::RaspberryPi4, "math") => &["double", "half_precision"],
            (Self::Adreno618, "math") => &["double"],
            // They are slow, and run in `discrete`. All but the first force it anyway.
            (Self::Limits | Self::TwoDevices, "api") => {
                &["fault_injection", "copy_shader", "clock_hold", "prediction"]
            }
            (Self::Minimal, "api") => &["copy_shader", "clock_hold", "prediction"],
            // They are slow without Mesa's cache, and depend on no limit.
            (Self::Limits, "cases") => &["exits-nested-too-deep", "merged-calls", "in-a-call-tree"],
            // Lavapipe takes a minute to compile their hundreds of guarded accesses.
            (Self::Checked, "cases") => &["exits-nested-too-deep", "long-runs-of-stores"],
            _ => &[],
        }
    }
}

/// Runs every step, and records those that fail.
struct StepRunner {
    timeout: Duration,
    step_count: usize,
    failed_steps: Vec<String>,
}

impl StepRunner {
    fn run(&mut self, name: String, command: &mut Command) -> Result<()> {
        let process = command.capture(self.timeout)?;
        self.step_count += 1;
        if process.succeeded() {
            let counts = process.output.lines().rfind(|line| line.starts_with("test result: "));
            let counts = counts.and_then(|line| line.split_once(". ")).map_or("", |parts| parts.1);
            let counts: Vec<_> = counts.split("; ").take(3).collect();
            println!(
                "ok     {name:40} {:6.1}s  {}",
                process.elapsed.as_secs_f64(),
                counts.join(", ")
            );
        } else {
            println!("{}\nFAILED {name}: {process}", process.output.trim_end());
            self.failed_steps.push(name);
        }
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let start = Instant::now();
    setup::install_loaders()?;
    debian::install_packages(&["spirv-tools"])?;
    debian::install_packages(setup::OPENGL_PACKAGES)?;
    let artifacts = Artifacts::build(&options.profile, &options.select_targets())?;
    let library = artifacts.find_path(project::LIBRARY)?;
    let timeout = Duration::from_secs(options.timeout);
    let mut steps = StepRunner { timeout, step_count: 0, failed_steps: Vec::new() };
    let configurations = if options.configuration.is_empty() {
        TestConfiguration::list_defaults()
    } else {
        options.configuration.clone()
    };
    for (index, configuration) in configurations.into_iter().enumerate() {
        let environment = configuration.create_environment(library)?;
        for program in artifacts.0.iter().filter(|program| options.selects_program(program)) {
            let is_selected = if program.is_device_test() {
                configuration.runs_by_default(program)
            } else {
                index == 0
            };
            if is_selected
                || (program.is_device_test() && options.configuration.contains(&configuration))
            {
                let label =
                    if program.is_device_test() { configuration.name() } else { "unit".to_owned() };
                let mut command = environment.create_command(&program.path);
                command.current_dir(&program.directory).arg("--quiet").args(&options.filter);
                command.args(
                    configuration
                        .list_skipped_tests(program)
                        .iter()
                        .flat_map(|name| ["--skip", name]),
                );
                steps.run(format!("{label}: {}", program.name), &mut command)?;
            }
        }
        if index == 0 && options.program.is_none() && project::find_checkout().is_some() {
            check_sources(&mut steps, &environment)?;
        }
    }
    ensure!(
        steps.step_count > 0,
        "no test program is named {:?}",
        options.program.as_deref().unwrap_or_default()
    );
    ensure!(
        steps.failed_steps.is_empty(),
        "these steps failed:\n  {}",
        steps.failed_steps.join("\n  ")
    );
    log_step(format_args!("All {} steps passed in {:.0?}", steps.step_count, start.elapsed()));
    Ok(())
}

impl Options {
    /// Cargo's arguments. The packages are always the same, so that features unify identically.
    fn select_targets(&self) -> String {
        let without_tests = "--exclude xtask --exclude vulcl-benches --exclude vulcl-timing-layer";
        let tests = match &self.program {
            // The other programs are the unit tests of a crate.
            Some(name) if !name.starts_with("vulcl") => format!("--test {name}"),
            _ => "--tests".to_owned(),
        };
        format!("--workspace {without_tests} --lib --bins {tests}")
    }

    fn selects_program(&self, program: &Artifact) -> bool {
        program.is_test && self.program.as_ref().is_none_or(|name| *name == program.name)
    }
}

/// The checks that run once, and only in a checkout.
fn check_sources(steps: &mut StepRunner, environment: &Environment) -> Result<()> {
    steps.run("rustfmt".into(), &mut project::create_cargo_command("fmt --all --check")?)?;
    let clippy = "clippy --quiet --workspace --all-targets -- -D warnings";
    steps.run("clippy".into(), &mut project::create_cargo_command(clippy)?)?;
    let opengl = ["-lEGL", "-lOpenGL", "-lX11", "-lm"];
    for (name, libraries) in [("reduce", &[][..]), ("particles", &opengl)] {
        let program = demo::compile_example(name, libraries)?;
        steps.run(format!("example: {name}"), &mut environment.create_command(program))?;
    }
    Ok(())
}
