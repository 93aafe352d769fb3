//! The kernels in `benches/kernels/`, written as ordinary programs write them.
//!
//! A `kernel/` time is that of one run, in a stream of runs that lasts about two milliseconds. A
//! `first launch/` time is the profiled device time of a new program's first run at the large size.

mod arrays;
mod filters;
mod integers;
mod matrices;
mod numerics;

use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::Result;
use vulcl_tests::{Argument, Buffer, Kernel, Memory, NdRange, Pod, Program, sys};

use super::Benchmark;
use crate::harness::{Harness, Scale, Tolerance, create_bound_kernel, generate_values, require};

struct Workload {
    name: &'static str,
    source: &'static str,
    /// The small size, and the large one for a CPU and for a GPU.
    sizes: [usize; 3],
    /// Runs and checks a problem of some size, and gives its time.
    run: fn(&WorkloadContext, usize) -> Result<f64>,
}

/// Lists workloads as `"file" function sizes`.
macro_rules! workloads {
    ($($name:literal $run:ident $sizes:expr,)*) => {
        &[$(super::Workload {
            name: $name,
            source: include_str!(concat!("../../../kernels/", $name, ".cl")),
            sizes: $sizes,
            run: $run,
        }),*]
    };
}
use workloads;

const KI: usize = 1 << 10;
const MI: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    FirstLaunch,
    Small,
    Large,
}

pub fn list_benchmarks() -> Vec<Benchmark> {
    let groups = [
        arrays::WORKLOADS,
        matrices::WORKLOADS,
        filters::WORKLOADS,
        numerics::WORKLOADS,
        integers::WORKLOADS,
    ];
    let workloads = || groups.into_iter().flatten();
    // These run first, so that no driver has seen the kernels.
    let first_launches = workloads().map(|workload| {
        Benchmark::new(format!("first launch/{}", workload.name), |harness| {
            workload.measure(harness, &OnceCell::new(), Mode::FirstLaunch)
        })
    });
    let warm_launches = workloads().flat_map(|workload| {
        // Both sizes use one build.
        let program = Rc::new(OnceCell::new());
        [("small", Mode::Small), ("large", Mode::Large)].map(|(size, mode)| {
            let (name, program) = (format!("kernel/{} {size}", workload.name), Rc::clone(&program));
            Benchmark::new(name, move |harness| workload.measure(harness, &program, mode))
        })
    });
    first_launches.chain(warm_launches).collect()
}

impl Workload {
    fn measure(&self, harness: &Harness, cache: &OnceCell<Program>, mode: Mode) -> Result<f64> {
        let program = cache.get().cloned().map_or_else(|| self.build(harness), Ok)?;
        let workload = WorkloadContext { harness, program: cache.get_or_init(|| program), mode };
        let is_gpu = harness.scale == Scale::Gpu;
        let index = if mode == Mode::Small { 0 } else { 1 + usize::from(is_gpu) };
        (self.run)(&workload, self.sizes[index])
    }

    fn build(&self, harness: &Harness) -> Result<Program> {
        require(!self.source.contains("cl_khr_fp64") || harness.device.supports("cl_khr_fp64")?)?;
        let program = match &harness.il {
            None => harness.context.create_program(self.source)?,
            Some(directory) => {
                let module = std::fs::read(directory.join(format!("{}.spv", self.name)))?;
                harness.context.create_program_from_il(&module)?
            }
        };
        program.build("")?;
        Ok(program)
    }
}

/// A benchmark with a built program.
struct WorkloadContext<'a> {
    harness: &'a Harness<'a>,
    program: &'a Program,
    mode: Mode,
}

impl<'a> std::ops::Deref for WorkloadContext<'a> {
    type Target = Harness<'a>;

    fn deref(&self) -> &Harness<'a> {
        self.harness
    }
}

type Launch = (Kernel, NdRange);

impl WorkloadContext<'_> {
    fn create_launch(
        &self,
        name: &str,
        range: impl Into<NdRange>,
        arguments: &[&dyn Argument],
    ) -> Result<Launch> {
        Ok((create_bound_kernel(self.program, name, arguments)?, range.into()))
    }

    /// Times a run of one kernel.
    fn time_kernel(
        &self,
        name: &str,
        range: impl Into<NdRange>,
        arguments: &[&dyn Argument],
    ) -> Result<f64> {
        self.time_launches(&[self.create_launch(name, range, arguments)?])
    }

    /// Times a run of all the launches, which must give the same result when repeated.
    fn time_launches(&self, launches: &[Launch]) -> Result<f64> {
        if self.mode == Mode::FirstLaunch {
            return self.profile_launches(launches);
        }
        let run = || -> Result<()> {
            Ok(launches
                .iter()
                .try_for_each(|(kernel, range)| self.queue.launch_kernel(kernel, *range))?)
        };
        self.warm_up(self.warmup_duration, run)?;
        let count = (2e-3 / self.measure_once(run)?).clamp(1.0, 128.0);
        self.measure_each(count as usize, |_| run())
    }

    /// The sum of the launches' device times, which exclude compilation.
    fn profile_launches(&self, launches: &[Launch]) -> Result<f64> {
        self.queue.finish()?;
        let queue = self.context.create_queue(self.device, sys::CL_QUEUE_PROFILING_ENABLE)?;
        let profile = |(kernel, range): &Launch| {
            let event = queue.launch_kernel_after(&[], kernel, *range)?;
            event.wait()?;
            let start = event.get_profiling_time(sys::CL_PROFILING_COMMAND_START)?;
            Ok((event.get_profiling_time(sys::CL_PROFILING_COMMAND_END)? - start) as f64 * 1e-9)
        };
        launches.iter().map(profile).sum()
    }

    /// Times launches that each read what the one before wrote, and gives the last one's output.
    /// `launch` makes one from its step, output and input.
    fn time_launch_chain<T: Pod, S>(
        &self,
        input: &Buffer<T>,
        length: usize,
        steps: impl Iterator<Item = S>,
        launch: impl Fn(S, &Buffer<T>, &Buffer<T>) -> Result<Launch>,
    ) -> Result<(f64, Vec<T>)> {
        let buffers = [self.create_output(length)?, self.create_output(length)?];
        let (mut last, mut launches) = (input, Vec::new());
        for (step, next) in steps.zip(buffers.iter().cycle()) {
            launches.push(launch(step, next, last)?);
            last = next;
        }
        Ok((self.time_launches(&launches)?, self.queue.read_buffer(last)?))
    }

    fn check_buffer<T: Pod + Sync + Into<f64>>(
        &self,
        buffer: &Buffer<T>,
        check: Tolerance,
        expected: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        check.check_values(&self.queue.read_buffer(buffer)?, expected)
    }

    /// C = A B for square matrices.
    fn time_gemm(&self, n: usize, range: NdRange) -> Result<f64> {
        let ((a, a_buffer), (b, b_buffer)) =
            (self.create_float_input(n * n, 1)?, self.create_float_input(n * n, 2)?);
        let c = self.create_output::<f32>(n * n)?;
        let time = self.time_kernel("gemm", range, &[&c, &a_buffer, &b_buffer, &(n as i32)])?;
        Tolerance::check_matrix_product(&self.queue.read_buffer(&c)?, &a, &b, n)?;
        Ok(time)
    }

    /// Times a kernel from an image of bytes to one of floats. `expected` gets a pixel's coordinates and
    /// the source's texels in the same channel, clamped to the edge.
    fn time_image_filter(
        &self,
        (name, side, check): (&str, usize, Tolerance),
        arguments: &[&dyn Argument],
        expected: impl Fn(i64, i64, &dyn Fn(i64, i64) -> f64) -> f64 + Sync,
    ) -> Result<f64> {
        let region = [side, side, 1];
        let bytes = generate_values(4 * side * side, 1, |_, random| random.next_u64() as u8);
        let from: Memory = self.create_image(sys::CL_UNORM_INT8, side)?;
        let to = self.create_image(sys::CL_FLOAT, side)?;
        self.queue.write_image(&from, region, &bytes)?;
        let time = self.time_kernel(
            name,
            [side, side],
            &[&[&to as &dyn Argument, &from], arguments].concat(),
        )?;
        check.with_sample_count(MI).check_values(
            &self.queue.read_image::<f32>(&to, region)?,
            |i| {
                let texel =
                    |x, y| f64::from(bytes[4 * get_clamped_index(side, x, y) + i % 4]) / 255.0;
                expected((i / 4 % side) as i64, (i / 4 / side) as i64, &texel)
            },
        )?;
        Ok(time)
    }
}

/// The index of the nearest element within a square.
fn get_clamped_index(side: usize, x: i64, y: i64) -> usize {
    let clamp = |at: i64| at.clamp(0, side as i64 - 1) as usize;
    clamp(y) * side + clamp(x)
}

/// `count` work-items or a few more, in groups of `size`.
fn create_1d_range(count: usize, size: usize) -> NdRange {
    NdRange::from(count.next_multiple_of(size)).with_local_size(&[size])
}

fn create_tiled_range(side: usize) -> NdRange {
    NdRange::from([side, side]).with_local_size(&[16, 16])
}

fn check_sorted(actual: &[u32], mut keys: Vec<u32>) -> Result<()> {
    rayon::slice::ParallelSliceMut::par_sort_unstable(&mut keys[..]);
    Tolerance::check_equal(actual, &keys)
}
