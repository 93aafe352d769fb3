//! Times vulcl beside other OpenCL platforms, and checks every result.
//!
//! Each platform runs the [`benchmarks`] in its own process, with no other driver loaded and empty
//! caches. A crash or a hang there fails one benchmark. `cargo xtask bench` starts this program.

mod benchmarks;
mod chart;
mod external;
mod harness;
mod report;
mod runner;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::harness::Scale;
use crate::report::Table;
use crate::runner::PlatformRunner;

/// Times vulcl beside other OpenCL platforms
#[derive(Parser)]
pub struct Options {
    /// Run only benchmarks whose names contain one of these, as in `launch/`, `kernel/`, `gemm`
    filters: Vec<String>,
    /// Skip benchmarks whose names contain one of these
    #[arg(long, value_delimiter = ',')]
    skip: Vec<String>,
    /// Print the names of the benchmarks
    #[arg(long)]
    list: bool,
    /// Time this shell command, which runs an OpenCL program, instead of the benchmarks; may repeat
    #[arg(long, value_name = "[NAME=]COMMAND")]
    program: Vec<String>,
    /// vulcl's library
    #[arg(long)]
    library: PathBuf,
    /// A part of another platform's name. After `=`, a command that the benchmark runs under
    #[arg(long, value_name = "NAME[=COMMAND]")]
    peer: Vec<String>,
    /// The library of a peer that is not registered with the loader
    #[arg(long)]
    icd: Vec<PathBuf>,
    /// Also run vulcl with the kernels read from NAME.spv in this directory
    #[arg(long, value_name = "DIRECTORY")]
    il: Option<PathBuf>,
    /// The sizes of the problems [default: by the type of vulcl's device]
    #[arg(long)]
    scale: Option<Scale>,
    /// Milliseconds to spend on a benchmark's samples
    #[arg(long, default_value_t = 60)]
    sample_ms: u64,
    /// Milliseconds that a kernel runs before it is timed
    #[arg(long, default_value_t = 200)]
    warmup_ms: u64,
    /// Timeout of one benchmark, in seconds
    #[arg(long, default_value_t = 30)]
    timeout: u32,
    /// Write the table to this file too
    #[arg(long)]
    markdown: Option<PathBuf>,
    /// Draw the ratios to the first peer in this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
}

impl Options {
    fn selects_benchmark(&self, benchmark: &benchmarks::Benchmark) -> bool {
        let matches = |part: &String| benchmark.name.contains(part);
        let is_named = self.filters.iter().any(matches);
        (is_named || (self.filters.is_empty() && (self.list || !benchmark.is_opt_in)))
            && !self.skip.iter().any(matches)
    }
}

fn main() -> ExitCode {
    let Err(error) = worker::serve().unwrap_or_else(|| compare_platforms(&Options::parse())) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn compare_platforms(options: &Options) -> Result<()> {
    let benchmarks: Vec<_> = benchmarks::list_all()
        .into_iter()
        .filter(|benchmark| options.selects_benchmark(benchmark))
        .collect();
    if options.list {
        benchmarks.iter().for_each(|benchmark| println!("{}", benchmark.name));
        return Ok(());
    }
    let mut table = Table::default();
    let mut vulcl = PlatformRunner::for_vulcl(options)?;
    let scale = options.scale.unwrap_or(vulcl.identity.scale);
    table.add_column(vulcl.run(&benchmarks, scale));
    if let Some(directory) = &options.il {
        table.add_column(
            PlatformRunner::for_vulcl_with_il(options, directory)?.run(&benchmarks, scale),
        );
    }
    let mut has_all_peers = true;
    for peer in &options.peer {
        match PlatformRunner::for_peer(options, peer) {
            Ok(mut peer) => table.add_column(peer.run(&benchmarks, scale)),
            Err(error) => {
                eprintln!("{error:#}");
                has_all_peers = false;
            }
        }
    }
    print!("{table}");
    if let Some(file) = &options.markdown {
        std::fs::write(file, table.to_string())?;
    }
    if let Some(file) = &options.chart {
        std::fs::write(file, chart::draw_chart(&table)?)?;
    }
    ensure!(has_all_peers, "a platform of --peer {:?} was not found", options.peer);
    ensure!(!table.has_vulcl_failure(), "a benchmark failed on vulcl");
    Ok(())
}
