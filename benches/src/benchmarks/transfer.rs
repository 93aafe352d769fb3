//! Blocking writes and reads between a buffer and ordinary host memory.

use anyhow::Result;

use super::Benchmark;
use crate::harness::{Harness, Tolerance, generate_values};

const SIZES: [(&str, usize); 5] = [
    ("4 KiB", 4 << 10),
    ("64 KiB", 64 << 10),
    ("1 MiB", 1 << 20),
    ("16 MiB", 16 << 20),
    ("256 MiB", 256 << 20),
];

pub fn list_benchmarks() -> Vec<Benchmark> {
    let pair = |(size, bytes): (&str, usize)| {
        [
            Benchmark::new(format!("transfer/write {size}"), move |harness| {
                time_write(harness, bytes / 4)
            }),
            Benchmark::new(format!("transfer/read {size}"), move |harness| {
                time_read(harness, bytes / 4)
            }),
        ]
    };
    SIZES.into_iter().flat_map(pair).collect()
}

fn time_write(harness: &Harness, length: usize) -> Result<f64> {
    time_write_from(harness, &generate_values(length, 1, |_, random| random.next_u64() as u32))
}

fn time_read(harness: &Harness, length: usize) -> Result<f64> {
    time_read_into(harness, &mut generate_values(length, 0, |_, _| 0))
}

pub fn time_write_from(harness: &Harness, host: &[u32]) -> Result<f64> {
    let buffer = harness.create_output(host.len())?;
    let time = harness.measure(|| Ok(harness.queue.write_buffer(&buffer, 0, host)?))?;
    Tolerance::check_equal(&harness.queue.read_buffer(&buffer)?, host)?;
    Ok(time)
}

pub fn time_read_into(harness: &Harness, host: &mut [u32]) -> Result<f64> {
    let (values, original) = harness.create_word_input(host.len(), 2)?;
    // Written by the device, so that no driver can serve the read from a copy on the host.
    let buffer = harness.create_output(host.len())?;
    harness.queue.copy_buffer(&original, &buffer)?;
    let time = harness.measure(|| Ok(harness.queue.read_buffer_into(&buffer, 0, host)?))?;
    Tolerance::check_equal(host, &values)?;
    Ok(time)
}
