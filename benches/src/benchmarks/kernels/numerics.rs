//! Kernels that are bound by floating-point functions, each with its reference.

use anyhow::Result;
use vulcl_tests::Local;

use super::{KI, MI, Workload, WorkloadContext, create_1d_range, workloads};
use crate::harness::Tolerance;

pub const WORKLOADS: &[Workload] = workloads!(
    "nbody" run_nbody [KI, 4 * KI, 64 * KI],
    "potential" run_potential [512, 2 * KI, 32 * KI],
    "moments" run_moments [KI, 4 * KI, 32 * KI],
    "black-scholes" run_black_scholes [64 * KI, MI, 16 * MI],
    "waves" run_waves [16 * KI, 128 * KI, 4 * MI],
    "haversine" run_haversine [32 * KI, 256 * KI, 8 * MI],
);

fn run_nbody(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((bodies, input), out) =
        (workload.create_float_input(4 * n, 1)?, workload.create_output::<f32>(4 * n)?);
    let time = workload.time_kernel(
        "nbody",
        create_1d_range(n, 256),
        &[&out, &input, &Local(4096), &(n as i32), &0.01f32],
    )?;
    // The terms cancel, so the error follows their number and not their sum.
    workload.check_buffer(
        &out,
        Tolerance::absolute(1e-4 * n as f64).with_sample_count(256),
        |i| {
            let me = &bodies[i / 4 * 4..];
            let pull = |other: &[f32]| {
                let [x, y, z] = [0, 1, 2].map(|axis| f64::from(other[axis] - me[axis]));
                let square = x * x + y * y + z * z + 0.01;
                [x, y, z, 0.0][i % 4] * f64::from(other[3]) / (square * square.sqrt())
            };
            bodies.chunks(4).map(pull).sum()
        },
    )?;
    Ok(time)
}

fn run_potential(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (particles, input) =
        workload.create_input(n, 1, |_, random| [(); 4].map(|()| random.next_f64()))?;
    let out = workload.create_output::<f64>(n)?;
    let time =
        workload.time_kernel("potential", create_1d_range(n, 64), &[&out, &input, &(n as i32)])?;
    workload.check_buffer(&out, Tolerance::relative(1e-12).with_sample_count(256), |i| {
        let term = |j: usize| {
            let square: f64 =
                (0..3).map(|axis| (particles[j][axis] - particles[i][axis]).powi(2)).sum();
            particles[j][3] / square.sqrt()
        };
        (0..n).filter(|&j| j != i).map(term).sum()
    })?;
    Ok(time)
}

fn run_moments(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (points, input) =
        workload.create_input(n, 1, |_, random| [(); 4].map(|()| random.next_f64() as f32))?;
    let out = workload.create_output::<f32>(4 * n)?;
    let time =
        workload.time_kernel("moments", create_1d_range(n, 64), &[&out, &input, &(n as i32)])?;
    workload.check_buffer(&out, Tolerance::relative(1e-3).with_sample_count(256), |index| {
        let (center, field) = (points[index / 4], index % 4);
        let term = |point: &[f32; 4]| {
            let square: f32 = (0..3).map(|axis| (point[axis] - center[axis]).powi(2)).sum();
            f64::from(point[3] * (-square).exp() * if field < 3 { point[field] } else { 1.0 })
        };
        points.iter().map(term).sum()
    })?;
    Ok(time)
}

fn run_black_scholes(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let between = |seed, low: f64, high: f64| {
        workload.create_input(n, seed, |_, random| (low + (high - low) * random.next_f64()) as f32)
    };
    let (prices, strikes, years) =
        (between(1, 5.0, 30.0)?, between(2, 1.0, 100.0)?, between(3, 0.25, 10.0)?);
    let calls = workload.create_output::<f32>(n)?;
    let time = workload.time_kernel(
        "black_scholes",
        n,
        &[&calls, &prices.1, &strikes.1, &years.1, &0.02f32, &0.3f32],
    )?;
    let cdf = |x: f64| 1.0 / (1.0 + (-x * (1.5976 + 0.070566 * x * x)).exp());
    workload.check_buffer(&calls, Tolerance::relative(1e-4).with_sample_count(MI), |i| {
        let [s, k, t] = [&prices, &strikes, &years].map(|column| f64::from(column.0[i]));
        let spread = 0.3 * t.sqrt();
        let d1 = ((s / k).ln() + (0.02 + 0.5 * 0.3 * 0.3) * t) / spread;
        s * cdf(d1) - k * (-0.02 * t).exp() * cdf(d1 - spread)
    })?;
    Ok(time)
}

fn run_waves(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((values, input), out) =
        (workload.create_float_input(n, 1)?, workload.create_output::<f32>(n)?);
    let time = workload.time_kernel("waves", n, &[&out, &input, &12])?;
    workload.check_buffer(&out, Tolerance::relative(1e-4).with_sample_count(64 * KI), |i| {
        let x = f64::from(values[i]);
        let wave = |k: f64| (0.5 + 0.4 * x).powf(k) * ((k * x * 6.0).sin() + (k * x * 2.5).cos());
        (1..=12).map(f64::from).map(wave).sum()
    })?;
    Ok(time)
}

fn run_haversine(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (places, input) =
        workload.create_input(n, 1, |_, random| [(); 2].map(|()| 2.0 * random.next_f64() - 1.0))?;
    let (out, home) = (workload.create_output::<f64>(n)?, [0.85f64, 0.04]);
    let time = workload.time_kernel("haversine", n, &[&out, &input, &home])?;
    workload.check_buffer(&out, Tolerance::relative(1e-12).with_sample_count(MI), |i| {
        let [a, b] = [0, 1].map(|axis| ((places[i][axis] - home[axis]) / 2.0).sin());
        let angle = 2.0 * (a * a + places[i][0].cos() * home[0].cos() * b * b).sqrt().asin();
        6371.0 * angle * (-angle).exp() + (1.0 + angle).ln()
    })?;
    Ok(time)
}
