//! The benchmarks of the table. A name is `SECTION/ROW`.

mod build;
mod concurrent;
mod extensions;
mod footprint;
mod gl_sharing;
mod kernels;
mod launch;
mod memory;
mod programs;
mod transfer;

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;

pub use self::build::compute_first_result;
pub use self::programs::capture_output;
use crate::harness::{Harness, Measurement};

pub struct Benchmark {
    pub name: String,
    pub work: Work,
    /// It measures a goal of vulcl's, and would take minutes on a peer.
    pub is_vulcl_only: bool,
    /// It is slow, and runs only when a filter names it.
    pub is_opt_in: bool,
}

type Function = dyn Fn(&Harness) -> Result<Measurement>;

pub enum Work {
    InProcess(Box<Function>),
    ProcessStart { is_warm: bool },
}

impl Benchmark {
    pub fn new<M: Into<Measurement>>(
        name: impl Into<String>,
        work: impl Fn(&Harness) -> Result<M> + 'static,
    ) -> Self {
        Self::with_work(name, Work::InProcess(Box::new(move |harness| work(harness).map(M::into))))
    }

    fn with_work(name: impl Into<String>, work: Work) -> Self {
        Self { name: name.into(), work, is_vulcl_only: false, is_opt_in: false }
    }
}

pub fn list_all() -> Vec<Benchmark> {
    let start = vec![
        Benchmark::with_work("start/cold cache", Work::ProcessStart { is_warm: false }),
        Benchmark::with_work("start/warm cache", Work::ProcessStart { is_warm: true }),
    ];
    let sections = [
        build::list_benchmarks(),
        start,
        launch::list_benchmarks(),
        transfer::list_benchmarks(),
        concurrent::list_benchmarks(),
        memory::list_benchmarks(),
        kernels::list_benchmarks(),
        extensions::list_benchmarks(),
        gl_sharing::list_benchmarks(),
        programs::list_benchmarks(),
        footprint::list_benchmarks(),
    ];
    sections.into_iter().flatten().collect()
}

/// A number to put in a program's code, so that no cache has seen it.
pub fn generate_salt() -> u32 {
    RandomState::new().hash_one(()) as u32
}
