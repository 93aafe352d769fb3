//! Development tasks: setting up a machine, and running tests, suites and benchmarks on it.
//!
//! It runs in a checkout as `cargo xtask`, and by itself in a bundle (see [`bundle`]).

mod bench;
mod bundle;
mod clients;
mod conformance;
mod demo;
mod device;
mod environment;
mod fuzz;
mod gpus;
mod package;
mod process;
mod project;
mod setup;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Sets up, tests and measures vulcl
#[derive(Parser)]
enum Task {
    /// Builds the driver and runs an OpenCL program on it
    Demo(demo::Options),
    /// Checks formatting and lints, and runs every test under the validation layer
    Test(test::Options),
    /// Times vulcl beside other OpenCL platforms
    Bench(bench::Options),
    /// Runs an external test suite and compares with the expected results
    #[command(subcommand)]
    Conformance(conformance::Suite),
    /// Installs real OpenCL programs and checks their results on vulcl
    Clients(clients::Options),
    /// Fuzzes the compiler with mutated sources, modules, binaries and options
    Fuzz(fuzz::Options),
    /// Compiles the test cases and benchmark kernels on Mesa's drivers for absent GPUs
    Gpus(gpus::Options),
    /// Makes a Debian package, a wheel and a tarball in target/dist
    Package,
    /// Collects the driver, tests, benchmark and this program for a machine without cargo
    Bundle(bundle::Options),
    /// Prints the name of the first OpenCL device
    #[command(hide = true)]
    DeviceName,
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Demo(options) => demo::run(&options),
        Task::Test(options) => test::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Conformance(suite) => conformance::run(&suite),
        Task::Clients(options) => clients::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::Gpus(options) => gpus::run(&options),
        Task::Package => package::run(),
        Task::Bundle(options) => bundle::run(&options),
        Task::DeviceName => device::print_device_name(),
    }
}
