//! Installs cargo-fuzz and runs the targets in `fuzz/`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::process::{CommandExt, log_step};
use crate::project;
use crate::setup::{self, conda, debian};

const TARGETS: [&str; 6] = ["options", "preprocessor", "parser", "ptx", "spirv", "binary"];

#[derive(clap::Args)]
pub struct Options {
    /// The target to run [default: each in turn]
    #[arg(value_parser = TARGETS)]
    target: Option<String>,
    /// How long each target runs
    #[arg(long, default_value_t = 15)]
    minutes: u32,
    /// Only run this input again
    #[arg(long, value_name = "FILE", requires = "target")]
    input: Option<PathBuf>,
    /// More arguments for libFuzzer, such as -fork=8
    #[arg(last = true)]
    rest: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let path = install_tools()?;
    let is_selected = |name: &&str| options.target.as_ref().is_none_or(|target| target == name);
    for target in TARGETS.into_iter().filter(is_selected) {
        // The compiler is safe Rust, so a sanitizer would find nothing, and it needs a nightly.
        let mut command =
            project::create_cargo_command("fuzz run --sanitizer none --features libfuzzer")?;
        command.args(["--codegen-units", "16", target]);
        match &options.input {
            Some(input) => _ = command.arg(std::path::absolute(input)?),
            None => log_step(format_args!("Fuzzing {target} for {} minutes", options.minutes)),
        }
        command.args(["--", "-timeout=60", "-max_len=16384", "-print_final_stats=1"]);
        command.arg(format!("-max_total_time={}", options.minutes * 60)).args(&options.rest);
        command.env("PATH", &path).env("CARGO_PROFILE_RELEASE_STRIP", "false");
        command.env("CARGO_PROFILE_RELEASE_LTO", "off");
        command.run().with_context(|| format!("see fuzz/artifacts/{target}/ for the input"))?;
    }
    Ok(())
}

/// Returns a `PATH` with cargo-fuzz, the newest spirv-val available, and the seed compilers.
fn install_tools() -> Result<OsString> {
    debian::install_packages(&["g++", "spirv-tools", "clang-15", "llvm-spirv-15"])?;
    const CRATE: &str = "cargo-fuzz@0.13.2";
    let cargo_fuzz = setup::install_tool("cargo-fuzz", &[CRATE], |directory| {
        project::create_cargo_command("install --locked --debug --root")?
            .arg(directory)
            .arg(CRATE)
            .run()
    })?;
    let mut directories: Vec<PathBuf> = vec![cargo_fuzz.join("bin")];
    if conda::is_available() {
        directories.push(conda::install_vulkan()?.join("bin"));
    }
    directories.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    Ok(std::env::join_paths(directories)?)
}
