//! Runs the C example on a fresh build of the driver.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::process::{CommandExt, log_step};
use crate::{device, project};

pub type Options = device::DeviceOptions;

pub fn run(options: &Options) -> Result<()> {
    let device = options.open_device()?;
    let program = compile_example("reduce", &[])?;
    log_step("Running examples/c/reduce.c through the OpenCL loader");
    device.environment.create_command(program).run()
}

pub fn compile_example(name: &str, libraries: &[&str]) -> Result<PathBuf> {
    let program = project::create_target_directory("examples")?.join(name);
    let source = project::find_root()?.join(format!("examples/c/{name}.c"));
    Command::new("cc").arg(source).arg("-o").arg(&program).arg("-lOpenCL").args(libraries).run()?;
    Ok(program)
}
