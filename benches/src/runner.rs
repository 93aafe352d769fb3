//! One column of the table: finds a platform's driver, and runs the benchmarks in its processes.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::benchmarks::{self, Benchmark, Work};
use crate::harness::{Measurement, Scale, measure_median, measure_seconds};
use crate::report::Column;
use crate::worker::{self, Identity, Outcome, Request};
use crate::{Options, external};

/// Where vulcl, NVIDIA's OpenCL and Vulkan, Mesa and PoCL keep compiled code.
const CACHE_VARIABLES: [&str; 5] = [
    "VULCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "POCL_CACHE_DIR",
];

/// How to start a process that sees one driver.
pub struct Launcher {
    platform: String,
    wrapper: Vec<String>,
    vendors: TempDir,
}

struct WorkerProcess {
    child: Child,
    output: BufReader<ChildStdout>,
}

pub struct PlatformRunner<'a> {
    options: &'a Options,
    launcher: Launcher,
    caches: TempDir,
    worker: Option<WorkerProcess>,
    pub identity: Identity,
    is_vulcl: bool,
    il: Option<PathBuf>,
}

impl Launcher {
    fn new(platform: &str, wrapper: &str, library: &Path) -> Result<Self> {
        let vendors = TempDir::new()?;
        std::fs::write(vendors.path().join("only.icd"), format!("{}\n", library.display()))?;
        let wrapper = wrapper.split_whitespace().map(str::to_owned).collect();
        Ok(Self { platform: platform.to_owned(), wrapper, vendors })
    }

    pub fn create_command(&self, program: &Path, caches: &Path) -> Command {
        let mut words = self.wrapper.iter().map(Path::new).chain([program]);
        let mut command = Command::new(words.next().unwrap_or(program));
        command.args(words).env_remove("OCL_ICD_FILENAMES");
        command.env("OCL_ICD_VENDORS", self.vendors.path());
        command.envs(CACHE_VARIABLES.map(|name| (name, caches)));
        command
    }

    fn start(&self, role: &str, argument: Option<u32>, caches: &Path) -> Result<WorkerProcess> {
        let mut command = self.create_command(&std::env::current_exe()?, caches);
        let mut child = command
            .args([role, &self.platform])
            .args(argument.map(|argument| argument.to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let output = BufReader::new(child.stdout.take().context("the worker has no stdout pipe")?);
        Ok(WorkerProcess { child, output })
    }
}

impl WorkerProcess {
    fn read_response<T: DeserializeOwned>(&mut self) -> Result<T> {
        for line in (&mut self.output).split(b'\n') {
            if let Some(response) = line?.strip_prefix(worker::RESPONSE_PREFIX.as_bytes()) {
                return Ok(serde_json::from_slice(response)?);
            }
        }
        bail!("the worker exited with {}", self.child.wait()?)
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // `wait` closes the child's input, which ends it.
        let _ = self.child.wait();
    }
}

/// Every driver library that a loader would offer, and those that the user adds.
fn list_driver_libraries(options: &Options) -> Vec<PathBuf> {
    let files = Path::new("/etc/OpenCL/vendors").read_dir().into_iter().flatten().flatten();
    let registered = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let mut libraries = options.icd.clone();
    libraries.push(options.library.clone());
    libraries.extend(registered.map(|library| library.trim().into()));
    libraries.extend(std::env::var_os("OCL_ICD_FILENAMES").iter().flat_map(std::env::split_paths));
    libraries
}

impl<'a> PlatformRunner<'a> {
    fn start(options: &'a Options, launcher: Launcher, is_vulcl: bool) -> Result<Self> {
        let caches = TempDir::new()?;
        let mut worker = launcher.start(worker::SERVE, None, caches.path())?;
        let identity = worker.read_response()?;
        Ok(Self { options, launcher, caches, worker: Some(worker), identity, is_vulcl, il: None })
    }

    pub fn for_vulcl(options: &'a Options) -> Result<Self> {
        let launcher = Launcher::new("", "", &options.library.canonicalize()?)?;
        Self::start(options, launcher, true).context("cannot start a worker on vulcl")
    }

    pub fn for_vulcl_with_il(options: &'a Options, directory: &Path) -> Result<Self> {
        let mut this = Self::for_vulcl(options)?;
        this.identity.platform += " from SPIR-V";
        Ok(Self { il: Some(directory.to_owned()), is_vulcl: false, ..this })
    }

    pub fn for_peer(options: &'a Options, peer: &str) -> Result<Self> {
        let (name, wrapper) = peer.split_once('=').unwrap_or((peer, ""));
        let mut libraries = list_driver_libraries(options);
        libraries.sort_by_key(|library| !library.to_string_lossy().contains(&name.to_lowercase()));
        for library in &libraries {
            if let Ok(peer) = Self::start(options, Launcher::new(name, wrapper, library)?, false) {
                return Ok(peer);
            }
        }
        bail!("no platform is named {name:?} in {libraries:?}")
    }

    pub fn run(&mut self, benchmarks: &[Benchmark], scale: Scale) -> Column {
        let start = Instant::now();
        let outcomes = if self.options.program.is_empty() {
            let run = |benchmark: &Benchmark| {
                (benchmark.name.clone(), self.run_benchmark(benchmark, scale))
            };
            benchmarks.iter().map(run).collect()
        } else {
            self.worker = None;
            external::measure_programs(&self.launcher, &self.options.program)
        };
        self.worker = None;
        for (name, outcome) in &outcomes {
            if let Outcome::Failed(reason) = outcome {
                eprintln!("{name} failed on {}: {reason:.600}", self.identity.platform);
            }
        }
        eprintln!("{} took {:.1?}", self.identity.platform, start.elapsed());
        Column { identity: self.identity.clone(), outcomes }
    }

    fn run_benchmark(&mut self, benchmark: &Benchmark, scale: Scale) -> Outcome {
        match benchmark.work {
            _ if benchmark.is_vulcl_only && !self.is_vulcl => Outcome::Unsupported,
            Work::InProcess(_) => {
                self.run_in_worker(benchmark, scale).unwrap_or_else(|error| Err(error).into())
            }
            Work::ProcessStart { is_warm } => self.time_process_start(is_warm).into(),
        }
    }

    fn run_in_worker(&mut self, benchmark: &Benchmark, scale: Scale) -> Result<Outcome> {
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => {
                let mut worker = self.launcher.start(worker::SERVE, None, self.caches.path())?;
                worker.read_response::<Identity>()?;
                worker
            }
        };
        let request = Request {
            benchmark: benchmark.name.clone(),
            scale,
            sample_duration: Duration::from_millis(self.options.sample_ms),
            warmup_duration: Duration::from_millis(self.options.warmup_ms),
            timeout: self.options.timeout,
            il: self.il.clone(),
        };
        let input = worker.child.stdin.as_mut().context("the worker has no stdin pipe")?;
        writeln!(input, "{}", serde_json::to_string(&request)?)?;
        let outcome = worker.read_response()?;
        // A failure may have lost the device, so the next benchmark gets a new process.
        if !matches!(outcome, Outcome::Failed(_)) {
            self.worker = Some(worker);
        }
        Ok(outcome)
    }

    /// The time from starting a process until it reports a correct first result.
    fn time_process_start(&self, is_warm: bool) -> Result<Measurement> {
        let time_start = |salt, caches: &TempDir| {
            // Kept past the timing, which excludes the process's exit.
            let mut process = None;
            measure_seconds(|| {
                let started =
                    self.launcher.start(worker::FIRST_RESULT, Some(salt), caches.path())?;
                process.insert(started).read_response()
            })
        };
        let time = Duration::from_millis(self.options.sample_ms);
        if !is_warm {
            return Ok(measure_median(time, || {
                time_start(benchmarks::generate_salt(), &TempDir::new()?)
            })?
            .into());
        }
        let (salt, caches) = (benchmarks::generate_salt(), TempDir::new()?);
        time_start(salt, &caches)?;
        Ok(measure_median(time, || time_start(salt, &caches))?.into())
    }
}
