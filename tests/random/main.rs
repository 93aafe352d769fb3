//! Runs random, well-defined kernels and compares their results with the host's C compiler's.
//!
//! A seed gives one program of several kernels, which becomes an ordinary kernel case.
//!
//! | Variable | Effect |
//! |---|---|
//! | `VULCL_RANDOM_SEEDS=100..200` | Runs these seeds |
//! | `VULCL_RANDOM_DIRECTORY=DIR` | Keeps every case there, and not only those that fail |
//! | `VULCL_RANDOM_REDUCE=1` | Shrinks a failing case for as long as it fails in the same way |

#[path = "../runner/case.rs"]
mod case;
#[path = "../runner/execute.rs"]
mod execute;
#[path = "../runner/spirv.rs"]
mod spirv;
#[path = "../runner/values.rs"]
mod values;
#[path = "../runner/worker.rs"]
mod worker;

mod generate;
mod oracle;
mod program;
mod reduce;

use std::env;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use libtest_mimic::{Arguments, Trial};

use program::Program;

const DEFAULT_SEEDS: Range<u64> = 0..8;
const BUILD_OPTIONS: [&str; 2] = ["", "-cl-opt-disable"];

fn main() -> Result<ExitCode> {
    if worker::is_worker() {
        return worker::serve().map(|()| ExitCode::SUCCESS);
    }
    let trials = get_seed_range()?.map(|seed| {
        Trial::test(format!("seed-{seed}"), move || {
            check_seed(seed).map_err(|error| format!("{error:#}").into())
        })
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    worker::stop_all();
    Ok(conclusion.exit_code())
}

fn get_seed_range() -> Result<Range<u64>> {
    let Ok(text) = env::var("VULCL_RANDOM_SEEDS") else { return Ok(DEFAULT_SEEDS) };
    let (start, end) = text.split_once("..").context("seeds are given as START..END")?;
    Ok(start.parse()?..end.parse()?)
}

fn check_seed(seed: u64) -> Result<()> {
    let mut scratch = tempfile::Builder::new().prefix("vulcl-random-").tempdir()?;
    let directory = env::var_os("VULCL_RANDOM_DIRECTORY").map(PathBuf::from);
    let path = directory.as_deref().unwrap_or(scratch.path()).join(format!("seed-{seed}.cl"));
    let program = generate::generate_program(seed);
    write_case(&program, &path)?;
    for option in BUILD_OPTIONS {
        let Err(failure) = worker::run_case(&path, option) else { continue };
        scratch.disable_cleanup(directory.is_none());
        if env::var_os("VULCL_RANDOM_REDUCE").is_some() {
            let fails_identically = |candidate: &Program| {
                write_case(candidate, &path).is_ok()
                    && worker::run_case(&path, option)
                        .is_err_and(|new| classify_failure(&new) == classify_failure(&failure))
            };
            write_case(&reduce::minimize_program(program, fails_identically), &path)?;
        }
        bail!("{} fails with the options \"{option}\": {failure:#}", path.display());
    }
    Ok(())
}

fn write_case(program: &Program, path: &Path) -> Result<()> {
    let results = oracle::compute_expected_results(program)?;
    Ok(std::fs::write(path, program.to_case(&results))?)
}

/// Enough of a failure's words to tell a wrong result from a failed build or a crash.
fn classify_failure(failure: &anyhow::Error) -> Vec<String> {
    let text = failure.to_string();
    let words = text.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic));
    words.take(4).map(str::to_owned).collect()
}
