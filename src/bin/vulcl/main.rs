//! The `vulcl` command. Each subcommand has a module, and `docs/vulcl.1` is their manual page.

mod cache;
mod compile;
mod devices;
mod install;
mod run;

use anyhow::{Context, Result};
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// An OpenCL driver that runs on Vulkan
#[derive(Parser)]
#[command(name = "vulcl", version)]
enum CliCommand {
    /// List the Vulkan devices, with their OpenCL features or why it is unusable
    Devices(devices::Arguments),
    /// Run an application on vulcl, without installing the driver
    Run(run::RunArguments),
    /// Register the driver with the OpenCL loader
    Install(install::InstallArguments),
    /// Remove what `install` registered
    Uninstall(install::InstallArguments),
    /// Check or compile OpenCL C or Kernel SPIR-V, with no device
    Compile(compile::Arguments),
    /// Show or clear the disk cache of compiled kernels
    Cache(cache::CacheArguments),
}

fn main() -> ExitCode {
    let (arguments, build_options) = compile::take_build_options(std::env::args_os());
    let result = match CliCommand::parse_from(arguments) {
        CliCommand::Devices(arguments) => devices::run(&arguments),
        CliCommand::Run(arguments) => run::run(&arguments),
        CliCommand::Install(arguments) => install::install(&arguments),
        CliCommand::Uninstall(arguments) => install::uninstall(&arguments),
        CliCommand::Compile(arguments) => compile::run(&arguments, build_options),
        CliCommand::Cache(arguments) => cache::run(&arguments),
    };
    result.unwrap_or_else(|error| {
        let is_broken_pipe =
            |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
        if !error.downcast_ref().is_some_and(is_broken_pipe) {
            eprintln!("vulcl: {}", format!("{error:#}").trim_end());
        }
        ExitCode::FAILURE
    })
}

/// The driver's library: next to this executable in a build, and in `../lib` in a package.
fn find_library() -> Result<PathBuf> {
    let (name, executable) = (vulcl::identity::get().library, std::env::current_exe()?);
    let directory = executable.parent().unwrap_or(&executable);
    let candidates = [directory.join(name), directory.join("../lib").join(name)];
    let found = candidates.iter().find_map(|path| path.canonicalize().ok());
    found.with_context(|| format!("cannot find {name} in {} or in its ../lib", directory.display()))
}

fn format_mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

#[test]
fn the_manual_page_has_every_subcommand_and_option() {
    let page = include_str!("../../../docs/vulcl.1").replace("\\-", "-");
    for subcommand in <CliCommand as clap::CommandFactory>::command().get_subcommands() {
        assert!(page.contains(&format!("vulcl {}", subcommand.get_name())));
        for option in subcommand.get_arguments().filter_map(clap::Arg::get_long) {
            assert!(page.contains(&format!("--{option}")), "--{option}");
        }
    }
}
