//! Stencil, signal and image kernels, each with its reference.

use std::f64::consts::TAU;

use anyhow::Result;
use vulcl_tests::{Local, sys};

use super::{
    KI, MI, Workload, WorkloadContext, create_1d_range, create_tiled_range, get_clamped_index,
    workloads,
};
use crate::harness::Tolerance;

pub const WORKLOADS: &[Workload] = workloads!(
    "jacobi" run_jacobi [256, 1024, 4096],
    "convolution" run_convolution [256, 512, 4096],
    "heat-3d" run_heat [32, 96, 256],
    "fir" run_fir [64 * KI, 512 * KI, 16 * MI],
    "fft" run_fft [16, 128, 8 * KI],
    "grayscale" run_grayscale [64 * KI, 2 * MI, 32 * MI],
    "image-rotate" run_rotate_image [256, 1024, 2048],
    "image-sobel" run_sobel [256, 512, 2048],
);

fn run_jacobi(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((grid, input), next) =
        (workload.create_float_input(n * n, 1)?, workload.create_output::<f32>(n * n)?);
    let time =
        workload.time_kernel("jacobi", [n, n], &[&next, &input, &(n as i32), &(n as i32)])?;
    workload.check_buffer(&next, Tolerance::relative(1e-6), |i| {
        if [i % n, i / n].iter().any(|&at| at == 0 || at == n - 1) {
            return grid[i].into();
        }
        (0.25 * (grid[i - 1] + grid[i + 1] + grid[i - n] + grid[i + n])).into()
    })?;
    Ok(time)
}

fn run_convolution(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((pixels, input), (weights, filter)) =
        (workload.create_float_input(n * n, 1)?, workload.create_float_input(25, 2)?);
    let (out, side) = (workload.create_output::<f32>(n * n)?, n as i32);
    let time = workload.time_kernel(
        "convolution",
        create_tiled_range(n),
        &[&out, &input, &filter, &side, &side, &2],
    )?;
    workload.check_buffer(&out, Tolerance::relative(1e-5).with_sample_count(MI), |i| {
        let (x, y) = ((i % n) as i64 - 2, (i / n) as i64 - 2);
        let term =
            |w: i64| weights[w as usize] * pixels[get_clamped_index(n, x + w % 5, y + w / 5)];
        (0..25).map(term).map(f64::from).sum()
    })?;
    Ok(time)
}

fn run_heat(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((u, input), next) =
        (workload.create_float_input(n * n * n, 1)?, workload.create_output::<f32>(n * n * n)?);
    let time = workload.time_kernel("heat", [n, n, n], &[&next, &input, &(n as i32), &0.1f32])?;
    workload.check_buffer(&next, Tolerance::relative(1e-5).with_sample_count(MI), |i| {
        let along = |stride: usize, by: usize| {
            let at = i / stride % n;
            f64::from(u[i - at * stride + (at + by) % n * stride])
        };
        let around: f64 =
            [1, n, n * n].map(|stride| along(stride, 1) + along(stride, n - 1)).iter().sum();
        0.4 * f64::from(u[i]) + 0.1 * around
    })?;
    Ok(time)
}

fn run_fir(workload: &WorkloadContext, n: usize) -> Result<f64> {
    const TAPS: usize = 33;
    let ((signal, input), (taps, filter)) =
        (workload.create_float_input(n + TAPS - 1, 1)?, workload.create_float_input(TAPS, 2)?);
    let out = workload.create_output::<f32>(n)?;
    let time = workload.time_kernel(
        "fir",
        create_1d_range(n, 256),
        &[&out, &input, &filter, &Local(4 * (256 + TAPS))],
    )?;
    workload.check_buffer(&out, Tolerance::relative(1e-5).with_sample_count(MI), |i| {
        taps.iter().zip(&signal[i..]).map(|(tap, x)| f64::from(tap * x)).sum()
    })?;
    Ok(time)
}

fn run_fft(workload: &WorkloadContext, rows: usize) -> Result<f64> {
    const POINTS: usize = 1024;
    let length = 2 * POINTS * rows;
    let (signal, input) = workload.create_float_input(length, 1)?;
    let (time, spectrum) =
        workload.time_launch_chain(&input, length, 0..POINTS.ilog2(), |step, to, from| {
            workload.create_launch("fft_pass", [POINTS / 2, rows], &[to, from, &(1i32 << step)])
        })?;
    Tolerance::absolute(1e-3).with_sample_count(1000).check_values(&spectrum, |i| {
        let (row, frequency) = (&signal[i / (2 * POINTS) * 2 * POINTS..], i / 2 % POINTS);
        let term = |t: usize| {
            let (sine, cosine) = (-TAU * (t * frequency) as f64 / POINTS as f64).sin_cos();
            let (real, imaginary) = (f64::from(row[2 * t]), f64::from(row[2 * t + 1]));
            [real * cosine - imaginary * sine, real * sine + imaginary * cosine][i % 2]
        };
        (0..POINTS).map(term).sum()
    })?;
    Ok(time)
}

fn run_grayscale(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (rgb, input) = workload.create_input(3 * n, 1, |_, random| random.next_u64() as u8)?;
    let gray = workload.create_output::<u8>(n)?;
    let time = workload.time_kernel("grayscale", n, &[&gray, &input, &(n as i32)])?;
    workload.check_buffer(&gray, Tolerance::absolute(0.501), |i| {
        [0.299, 0.587, 0.114].iter().zip(&rgb[3 * i..]).map(|(w, &byte)| w * f64::from(byte)).sum()
    })?;
    Ok(time)
}

fn run_rotate_image(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (sine, cosine, centre) = (0.6, 0.8, n as f64 / 2.0);
    // Hardware filters with weights of eight bits.
    let problem = ("rotate_image", n, Tolerance::relative(0.015));
    workload.time_image_filter(problem, &[&(sine as f32), &(cosine as f32)], |x, y, texel| {
        let (dx, dy) = (x as f64 + 0.5 - centre, y as f64 + 0.5 - centre);
        let (u, v) =
            (centre + dx * cosine - dy * sine - 0.5, centre + dx * sine + dy * cosine - 0.5);
        let blend = |at: f64, value: &dyn Fn(i64) -> f64| {
            let (low, weight) = (at.floor() as i64, at - at.floor());
            value(low) * (1.0 - weight) + value(low + 1) * weight
        };
        blend(v, &|y| blend(u, &|x| texel(x, y)))
    })
}

fn run_sobel(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let sampler = workload.context.create_sampler(
        false,
        sys::CL_ADDRESS_CLAMP_TO_EDGE,
        sys::CL_FILTER_NEAREST,
    )?;
    workload.time_image_filter(
        ("sobel", n, Tolerance::relative(1e-4)),
        &[&sampler],
        |x, y, texel| {
            let smooth = |across: &dyn Fn(i64) -> f64| across(-1) + 2.0 * across(0) + across(1);
            let gx = smooth(&|d| texel(x + 1, y + d) - texel(x - 1, y + d));
            gx.hypot(smooth(&|d| texel(x + d, y + 1) - texel(x + d, y - 1)))
        },
    )
}
