//! Streaming, reduction and sorting kernels, each with its reference.

use anyhow::Result;
use vulcl_tests::{Buffer, Local};

use super::{
    KI, Launch, MI, Workload, WorkloadContext, check_sorted, create_1d_range, create_tiled_range,
    workloads,
};
use crate::harness::Tolerance;

pub const WORKLOADS: &[Workload] = workloads!(
    "triad" run_triad [64 * KI, 4 * MI, 32 * MI],
    "reduction" run_reduction [64 * KI, MI, 32 * MI],
    "scan" run_scan [64 * KI, MI, 16 * MI],
    "bitonic-sort" run_bitonic_sort [4 * KI, 64 * KI, 4 * MI],
    "merge-sort" run_merge_sort [4 * KI, 64 * KI, 4 * MI],
    "histogram" run_histogram [256 * KI, 4 * MI, 64 * MI],
    "transpose" run_transpose [256, 1024, 4096],
    "softmax" run_softmax [64, 1024, 16 * KI],
);

fn run_triad(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((b, b_buffer), (c, c_buffer)) =
        (workload.create_float_input(n, 1)?, workload.create_float_input(n, 2)?);
    let a = workload.create_output::<f32>(n)?;
    let time = workload.time_kernel("triad", n, &[&a, &b_buffer, &c_buffer, &3f32])?;
    workload.check_buffer(&a, Tolerance::relative(1e-6), |i| (b[i] + 3.0 * c[i]).into())?;
    Ok(time)
}

fn run_reduction(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((values, input), sums) =
        (workload.create_float_input(n, 1)?, workload.create_output::<f32>(n / 256)?);
    let time = workload.time_kernel(
        "reduction",
        create_1d_range(n, 256),
        &[&sums, &input, &Local(1024), &(n as i32)],
    )?;
    workload.check_buffer(&sums, Tolerance::relative(1e-5), |group| {
        values[group * 256..][..256].iter().copied().map(f64::from).sum()
    })?;
    Ok(time)
}

fn run_scan(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (mut values, input) =
        workload.create_input(n, 1, |_, random| random.next_below(100) as u32)?;
    let (mut launches, mut kept) = (Vec::new(), Vec::new());
    let out = create_scan_launches(workload, &input, n, &mut launches, &mut kept)?;
    let time = workload.time_launches(&launches)?;
    (1..n).for_each(|i| values[i] += values[i - 1]);
    workload.check_buffer(&out, Tolerance::EXACT, |i| values[i].into())?;
    Ok(time)
}

fn create_scan_launches(
    workload: &WorkloadContext,
    input: &Buffer<u32>,
    n: usize,
    launches: &mut Vec<Launch>,
    kept: &mut Vec<Buffer<u32>>,
) -> Result<Buffer<u32>> {
    let (blocks, count) = (n.div_ceil(256), n as u32);
    let (out, totals) = (workload.create_output(n)?, workload.create_output(blocks)?);
    launches.push(workload.create_launch(
        "scan_blocks",
        create_1d_range(n, 256),
        &[&out, &totals, input, &count],
    )?);
    if blocks > 1 {
        let sums = create_scan_launches(workload, &totals, blocks, launches, kept)?;
        launches.push(workload.create_launch(
            "add_totals",
            create_1d_range(n, 256),
            &[&out, &sums, &count],
        )?);
        kept.push(sums);
    }
    kept.push(totals);
    Ok(out)
}

fn run_bitonic_sort(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (keys, input) = workload.create_word_input(n, 1)?;
    let steps = (1..=n.ilog2()).flat_map(|run| (0..run).rev().map(move |step| (run, step)));
    let (time, sorted) =
        workload.time_launch_chain(&input, n, steps, |(run, step), to, from| {
            workload.create_launch(
                "bitonic_step",
                n / 2,
                &[to, from, &(1u32 << run), &(1u32 << step)],
            )
        })?;
    check_sorted(&sorted, keys)?;
    Ok(time)
}

fn run_merge_sort(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (keys, input) = workload.create_word_input(n, 1)?;
    let (time, sorted) =
        workload.time_launch_chain(&input, n, 0..n.ilog2(), |step, to, from| {
            workload.create_launch("merge_pass", n, &[to, from, &(1i32 << step)])
        })?;
    check_sorted(&sorted, keys)?;
    Ok(time)
}

fn run_histogram(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (bytes, data) = workload
        .create_input(n, 1, |_, random| (random.next_below(128) + random.next_below(128)) as u8)?;
    let bins = workload.create_output::<u32>(256)?;
    let time = workload.time_launches(&[
        workload.create_launch("clear", 256, &[&bins])?,
        workload.create_launch(
            "histogram",
            create_1d_range(n / 64, 256),
            &[&bins, &data, &(n as i32)],
        )?,
    ])?;
    let mut counts = [0u32; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    Tolerance::check_equal(&workload.queue.read_buffer(&bins)?, &counts)?;
    Ok(time)
}

fn run_transpose(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((values, input), out) =
        (workload.create_float_input(n * n, 1)?, workload.create_output::<f32>(n * n)?);
    let time =
        workload.time_kernel("transpose", create_tiled_range(n), &[&out, &input, &(n as u32)])?;
    workload.check_buffer(&out, Tolerance::EXACT.with_sample_count(MI), |i| {
        values[i % n * n + i / n].into()
    })?;
    Ok(time)
}

fn run_softmax(workload: &WorkloadContext, rows: usize) -> Result<f64> {
    const COLUMNS: usize = 1000;
    let (values, input) = workload.create_float_input(rows * COLUMNS, 1)?;
    let out = workload.create_output::<f32>(rows * COLUMNS)?;
    let time = workload.time_kernel(
        "softmax",
        create_1d_range(rows * 128, 128),
        &[&out, &input, &(COLUMNS as i32)],
    )?;
    workload.check_buffer(&out, Tolerance::absolute(1e-8).with_sample_count(2000), |i| {
        let row = &values[i / COLUMNS * COLUMNS..][..COLUMNS];
        f64::from(values[i]).exp() / row.iter().map(|&x| f64::from(x).exp()).sum::<f64>()
    })?;
    Ok(time)
}
