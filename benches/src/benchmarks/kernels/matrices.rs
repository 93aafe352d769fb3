//! Dense and sparse linear algebra kernels, each with its reference.

use anyhow::Result;

use super::{KI, MI, Workload, WorkloadContext, create_1d_range, create_tiled_range, workloads};
use crate::harness::Tolerance;

pub const WORKLOADS: &[Workload] = workloads!(
    "gemm-tiled" run_gemm_tiled [128, 256, 4096],
    "gemm-naive" run_gemm_naive [128, 256, 2048],
    "gemm-accumulate" run_gemm_naive [128, 256, 2048],
    "spmv-csr" run_spmv_csr [16 * KI, 128 * KI, MI],
    "spmv-ell" run_spmv_ell [16 * KI, 128 * KI, MI],
    "kmeans" run_kmeans [4 * KI, 32 * KI, MI],
);

fn run_gemm_tiled(workload: &WorkloadContext, n: usize) -> Result<f64> {
    workload.time_gemm(n, create_tiled_range(n))
}

fn run_gemm_naive(workload: &WorkloadContext, n: usize) -> Result<f64> {
    workload.time_gemm(n, [n, n].into())
}

fn run_spmv_csr(workload: &WorkloadContext, rows: usize) -> Result<f64> {
    // Rows hold 9 to 23 entries, near the diagonal.
    let (starts, start_buffer) =
        workload.create_input(rows + 1, 1, |i, random| (16 * i + random.next_below(8)) as i32)?;
    let entries = starts[rows] as usize;
    let (columns, column_buffer) = workload
        .create_input(entries, 2, |j, random| ((j / 16 + random.next_below(2048)) % rows) as i32)?;
    let ((values, matrix), (x, vector)) =
        (workload.create_float_input(entries, 3)?, workload.create_float_input(rows, 4)?);
    let (y, count) = (workload.create_output::<f32>(rows)?, rows as i32);
    let time = workload.time_kernel(
        "spmv",
        create_1d_range(rows, 128),
        &[&y, &start_buffer, &column_buffer, &matrix, &vector, &count],
    )?;
    workload.check_buffer(&y, Tolerance::relative(1e-5), |row| {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        entries.map(|j| f64::from(values[j] * x[columns[j] as usize])).sum()
    })?;
    Ok(time)
}

fn run_spmv_ell(workload: &WorkloadContext, rows: usize) -> Result<f64> {
    const WIDTH: usize = 14;
    let (columns, column_buffer) = workload.create_input(rows * WIDTH, 1, |i, random| {
        if random.next_below(8) == 0 { -1 } else { ((i + random.next_below(512)) % rows) as i32 }
    })?;
    let ((values, matrix), (x, vector)) =
        (workload.create_float_input(rows * WIDTH, 2)?, workload.create_float_input(rows, 3)?);
    let (y, count, width) = (workload.create_output::<f32>(rows)?, rows as i32, WIDTH as i32);
    let time = workload.time_kernel(
        "spmv",
        rows,
        &[&y, &column_buffer, &matrix, &vector, &count, &width],
    )?;
    workload.check_buffer(&y, Tolerance::relative(1e-5), |row| {
        let entries = (row..rows * WIDTH).step_by(rows).filter(|&j| columns[j] >= 0);
        entries.map(|j| f64::from(values[j] * x[columns[j] as usize])).sum()
    })?;
    Ok(time)
}

fn run_kmeans(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let (clusters, features) = (32, 12);
    let (points, input) = workload.create_float_input(n * features, 1)?;
    let (centroids, centres) = workload.create_float_input(clusters * features, 2)?;
    let out = workload.create_output::<f32>(n)?;
    let [count, clusters_argument, features_argument] =
        [n, clusters, features].map(|size| size as i32);
    let time = workload.time_kernel(
        "nearest",
        n,
        &[&out, &input, &centres, &count, &clusters_argument, &features_argument],
    )?;
    workload.check_buffer(&out, Tolerance::relative(1e-5).with_sample_count(16 * KI), |p| {
        let distance = |centre: &[f32]| {
            (0..features).map(|f| f64::from(points[f * n + p] - centre[f]).powi(2)).sum()
        };
        centroids.chunks(features).map(distance).fold(f64::MAX, f64::min)
    })?;
    Ok(time)
}
