//! Runs external test suites that are already on the machine, a process for each test.
//!
//! [`cts`] and [`piglit`] list the tests and evaluate one; [`runner`] schedules them; [`report`]
//! compares the results with the lists in `tests/conformance/`.

mod cts;
mod piglit;
mod report;
mod runner;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::device::{self, Device};
use crate::process::{ProcessOutput, log_step};
use crate::{project, setup};

#[derive(clap::Subcommand)]
pub enum Suite {
    /// The Khronos OpenCL-CTS, already built
    Cts {
        /// The CTS's build directory
        directory: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        mode: cts::Mode,
        /// Split each group's sub-tests over N processes; a sub-test that fails there is rerun alone
        #[arg(long, value_name = "N")]
        shards: Option<NonZeroUsize>,
        #[command(flatten)]
        options: Options,
        /// Further arguments for every test program
        #[arg(last = true)]
        arguments: Vec<String>,
    },
    /// piglit's `cl` profile
    Piglit {
        /// A directory with piglit's bin, lib, tests and generated_tests [default: Debian's]
        #[arg(long)]
        directory: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(clap::Args)]
pub struct Options {
    /// Groups or tests to run, by the start of their names: `basic`, `images/`, `math:sin`
    filters: Vec<String>,
    /// Groups or tests to skip, in the same form
    #[arg(long, value_delimiter = ',')]
    skip: Vec<String>,
    /// Run only every Nth test of each group
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    #[command(flatten)]
    device: device::DeviceOptions,
    /// Run under the validation layer, and fail a test for which it reports a message
    #[arg(long)]
    validate: bool,
    /// Tests to run at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<NonZeroUsize>,
    /// Timeout of one process, in seconds
    #[arg(long, default_value_t = 300)]
    timeout: u64,
    /// Timeout of the whole run, in seconds; `--resume` continues it
    #[arg(long)]
    total_timeout: Option<u64>,
    /// The file of results, a line of JSON for each test [default: under target/conformance]
    #[arg(long)]
    results: Option<PathBuf>,
    /// Keep the results in that file, and run only the tests that have none
    #[arg(long)]
    resume: bool,
    /// As `--resume`, but run failed tests again
    #[arg(long)]
    retry: bool,
    /// Lines to show of each unexpected failure's output
    #[arg(long, default_value_t = 5)]
    tail: usize,
    /// Write these results to the list of expected ones
    #[arg(long)]
    bless: bool,
}

/// One run of a program.
pub struct Test {
    /// `GROUP:TEST`.
    name: String,
    program: PathBuf,
    arguments: Vec<String>,
    /// The argument that names this test, if the program has several.
    name_index: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Skip,
    Fail,
    Crash,
    Timeout,
}

/// The output of a process, and the result that it reported for each of its tests, if any.
type Outcome = (ProcessOutput, Vec<Option<Status>>);

/// Runs tests of one group in one process, within a timeout.
type Execute<'a> = dyn Fn(&[&Test], std::time::Duration) -> Result<Outcome> + Sync + 'a;

impl Test {
    fn group(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |parts| parts.0)
    }

    fn sub_test(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |parts| parts.1)
    }
}

impl Status {
    fn is_failure(self) -> bool {
        !matches!(self, Self::Pass | Self::Skip)
    }

    fn as_str(self) -> &'static str {
        ["pass", "skip", "fail", "crash", "timeout"][self as usize]
    }
}

impl Options {
    fn get_job_count(&self) -> usize {
        self.jobs.map_or_else(get_core_count, usize::from)
    }

    /// Whether any test of the group can be selected.
    fn may_select_group(&self, group: &str) -> bool {
        let matches =
            |filter: &String| group.starts_with(filter) || filter.starts_with(&format!("{group}:"));
        self.filters.is_empty() || self.filters.iter().any(matches)
    }

    fn select_tests(&self, mut tests: Vec<Test>) -> Vec<Test> {
        tests.retain(|test| {
            let matches = |filter: &String| test.name.starts_with(filter);
            (self.filters.is_empty() || self.filters.iter().any(matches))
                && !self.skip.iter().any(matches)
        });
        tests.sort_by(|a, b| (a.group(), &a.name).cmp(&(b.group(), &b.name)));
        let mut previous = (String::new(), 0);
        tests.retain(|test| {
            let index = if previous.0 == test.group() { previous.1 + 1 } else { 0 };
            previous = (test.group().to_owned(), index);
            index % self.every == 0
        });
        tests
    }

    fn open_device(&self) -> Result<Device> {
        let mut device = self.device.open_device()?;
        if self.validate {
            device.environment = setup::enable_validation(device.environment)?;
        }
        Ok(device)
    }
}

fn get_core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn run(suite: &Suite) -> Result<()> {
    match suite {
        Suite::Cts { directory, mode, shards, options, arguments } => {
            let tests = cts::list_tests(directory, *mode, arguments, options)?;
            let device = options.open_device()?;
            let threads = get_core_count().div_ceil(options.get_job_count());
            let execute =
                |tests: &[&Test], timeout| cts::execute_tests(&device, tests, threads, timeout);
            run_tests("cts", &device, tests, *shards, options, &execute)
        }
        Suite::Piglit { directory, options } => {
            let directory = directory
                .as_ref()
                .map_or_else(piglit::install, |given| Ok(given.canonicalize()?))?;
            let mut device = options.open_device()?;
            device.environment = device.environment.with_library_directory(&directory.join("lib"));
            let execute =
                |tests: &[&Test], timeout| piglit::execute_test(&device, tests[0], timeout);
            run_tests("piglit", &device, piglit::list_tests(&directory)?, None, options, &execute)
        }
    }
}

fn run_tests(
    suite: &str,
    device: &Device,
    tests: Vec<Test>,
    shards: Option<NonZeroUsize>,
    options: &Options,
    execute: &Execute,
) -> Result<()> {
    let tests = options.select_tests(tests);
    ensure!(!tests.is_empty(), "no test matches the filters {:?}", options.filters);
    let stem = format!("{suite}-{}", device.key);
    let file = match &options.results {
        Some(file) => file.clone(),
        None => project::create_target_directory("conformance")?.join(format!("{stem}.jsonl")),
    };
    log_step(format_args!(
        "{} tests on {}; results in {}",
        tests.len(),
        device.name,
        file.display()
    ));
    let records = runner::run(&tests, shards, &file, options, execute)?;
    let mut expected = report::ExpectedResults::read(
        project::find_root()?.join(format!("tests/conformance/{stem}.txt")),
    )?;
    if options.bless {
        expected.bless(&records)?;
    }
    report::print_report(&tests, &records, &expected, options.tail)
}
