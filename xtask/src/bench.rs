//! Builds the benchmark and starts it on the chosen device.

use anyhow::Result;

use crate::device;
use crate::process::CommandExt;
use crate::project::{self, Artifacts};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    device: device::DeviceOptions,
    /// For the benchmark itself, such as `--peer NAME`; `-- --help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let device = options.device.open_device()?;
    let artifacts = Artifacts::build(&options.device.profile, project::BENCHMARK_PACKAGES)?;
    let mut command = device.environment.create_command(artifacts.find_path(project::BENCHMARK)?);
    // The benchmark looks for its peers there too.
    command.envs(std::env::vars_os().filter(|(name, _)| name == "OCL_ICD_FILENAMES"));
    command.arg("--library").arg(device.library).args(&options.arguments).run()
}
