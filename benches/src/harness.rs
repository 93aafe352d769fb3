//! Timing, input data and result checks for all benchmarks.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use vulcl_tests::{
    Argument, Buffer, ImageShape, Kernel, Memory, Object, Pod, Program, Random, Session, sys,
};

/// The large problems of a GPU would take hours on a CPU.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Scale {
    Cpu,
    Gpu,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    /// A further figure, such as memory use.
    pub note: String,
}

impl From<f64> for Measurement {
    fn from(seconds: f64) -> Self {
        Self { seconds, note: String::new() }
    }
}

/// The error of a benchmark that the platform lacks the features for.
#[derive(Debug)]
pub struct Unsupported;

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "unsupported")
    }
}

impl std::error::Error for Unsupported {}

pub fn require(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(Unsupported.into()) }
}

/// What a benchmark runs with.
pub struct Harness<'a> {
    pub session: &'a Session,
    pub scale: Scale,
    pub sample_duration: Duration,
    /// How long a kernel runs before it is timed.
    pub warmup_duration: Duration,
    /// Where the kernels are, if they come as SPIR-V.
    pub il: Option<PathBuf>,
}

impl std::ops::Deref for Harness<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session
    }
}

/// The median of what `sample` returns over `time`. It takes at least three samples, unless
/// they exceed a second.
pub fn measure_median(time: Duration, mut sample: impl FnMut() -> Result<f64>) -> Result<f64> {
    let start = Instant::now();
    let mut samples = vec![sample()?];
    while start.elapsed() < time || (samples.len() < 3 && start.elapsed().as_secs() < 1) {
        samples.push(sample()?);
    }
    samples.sort_by(f64::total_cmp);
    Ok((samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2.0)
}

pub fn measure_seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

impl Harness<'_> {
    /// The median time of `work`, after a warm-up.
    pub fn measure(&self, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
        self.warm_up(self.sample_duration / 3, &mut work)?;
        measure_median(self.sample_duration, || self.measure_once(&mut work))
    }

    /// Repeats `work` for `time`, and at least once.
    pub fn warm_up(&self, time: Duration, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        self.measure_once(&mut work)?;
        let start = Instant::now();
        while start.elapsed() < time {
            self.measure_once(&mut work)?;
        }
        Ok(())
    }

    /// The time of `work` until the queue is idle again.
    pub fn measure_once(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        measure_seconds(|| work().and_then(|()| Ok(self.queue.finish()?)))
    }

    /// The time of one `work` in a stream of `count`.
    pub fn measure_each(
        &self,
        count: usize,
        mut work: impl FnMut(usize) -> Result<()>,
    ) -> Result<f64> {
        Ok(self.measure(|| (0..count).try_for_each(&mut work))? / count as f64)
    }

    /// A buffer of `value(index, random)`, and its contents.
    pub fn create_input<T: Pod + Send>(
        &self,
        length: usize,
        seed: u64,
        value: impl Fn(usize, &mut Random) -> T + Sync,
    ) -> Result<(Vec<T>, Buffer<T>)> {
        let values = generate_values(length, seed, value);
        let buffer = self.context.create_buffer_from(&values)?;
        Ok((values, buffer))
    }

    /// A square RGBA image.
    pub fn create_image(&self, channel: u32, side: usize) -> Result<Memory> {
        require(self.device.get_info::<u32>(sys::CL_DEVICE_IMAGE_SUPPORT)? != 0)?;
        let shape = ImageShape::new_2d(side, side);
        Ok(self.context.create_image(sys::CL_MEM_READ_WRITE, (sys::CL_RGBA, channel), shape)?)
    }

    /// An input of numbers from 0 to 1.
    pub fn create_float_input(&self, length: usize, seed: u64) -> Result<(Vec<f32>, Buffer<f32>)> {
        self.create_input(length, seed, |_, random| random.next_f64() as f32)
    }

    pub fn create_word_input(&self, length: usize, seed: u64) -> Result<(Vec<u32>, Buffer<u32>)> {
        self.create_input(length, seed, |_, random| random.next_u64() as u32)
    }

    /// A buffer with every bit set, so that a missing store shows.
    pub fn create_output<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        let buffer = self.context.create_buffer(length)?;
        let ones = vulcl_tests::bytemuck::pod_read_unaligned(&vec![0xff; size_of::<T>()]);
        self.queue.fill_buffer(&buffer, ones)?;
        Ok(buffer)
    }
}

pub fn generate_values<T: Send>(
    length: usize,
    seed: u64,
    value: impl Fn(usize, &mut Random) -> T + Sync,
) -> Vec<T> {
    let random = |index: usize| Random(seed << 40 | index as u64);
    (0..length).into_par_iter().map(|index| value(index, &mut random(index))).collect()
}

/// A kernel with its arguments set.
pub fn create_bound_kernel(
    program: &Program,
    name: &str,
    arguments: &[&dyn Argument],
) -> Result<Kernel> {
    let kernel = program.create_kernel(name)?;
    kernel.set_arguments(arguments)?;
    Ok(kernel)
}

/// How results are compared with the host's.
#[derive(Clone, Copy)]
pub struct Tolerance {
    absolute: f64,
    relative: f64,
    /// The maximum number of values to compare.
    max_sample_count: usize,
}

impl Tolerance {
    pub const EXACT: Self = Self::relative(0.0);

    /// An error of `tolerance`, relative for values above 1.
    pub const fn relative(tolerance: f64) -> Self {
        Self { absolute: tolerance, relative: tolerance, max_sample_count: usize::MAX }
    }

    pub const fn absolute(tolerance: f64) -> Self {
        Self { relative: 0.0, ..Self::relative(tolerance) }
    }

    /// Compares the last value and about `limit` others, where the reference is slow.
    pub const fn with_sample_count(self, limit: usize) -> Self {
        Self { max_sample_count: limit, ..self }
    }

    pub fn check_values<T: Copy + Sync + Into<f64>>(
        self,
        actual: &[T],
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        // An odd step visits every component and every offset in a tile.
        let step = (actual.len() / self.max_sample_count) | 1;
        let is_right = |index: usize| {
            let expected = expected(index);
            (actual[index].into() - expected).abs()
                <= self.absolute.max(self.relative * expected.abs())
        };
        let indices = (0..actual.len()).into_par_iter().step_by(step).chain([actual.len() - 1]);
        if let Some(index) = indices.find_first(|&index| !is_right(index)) {
            bail!(
                "result mismatch: [{index}] is {}, not {}",
                actual[index].into(),
                expected(index)
            );
        }
        Ok(())
    }

    /// Compares with the product of two matrices of `n` by `n`.
    pub fn check_matrix_product(actual: &[f32], a: &[f32], b: &[f32], n: usize) -> Result<()> {
        Self::relative(1e-4).with_sample_count(2000).check_values(actual, |i| {
            (0..n).map(|k| f64::from(a[i / n * n + k]) * f64::from(b[k * n + i % n])).sum()
        })
    }

    /// Compares with a list.
    pub fn check_equal<T: Copy + Sync + Into<f64>>(actual: &[T], expected: &[T]) -> Result<()> {
        anyhow::ensure!(
            actual.len() == expected.len(),
            "{} values, expected {}",
            actual.len(),
            expected.len()
        );
        Self::EXACT.check_values(actual, |index| expected[index].into())
    }
}
