//! Kernels that are bound by integer arithmetic, each with its reference.

use anyhow::Result;

use super::{KI, MI, Workload, WorkloadContext, workloads};
use crate::harness::Tolerance;

pub const WORKLOADS: &[Workload] = workloads!(
    "sha1" run_sha1 [16 * KI, 128 * KI, 4 * MI],
    "chacha" run_chacha [16 * KI, 128 * KI, 8 * MI],
    "collatz" run_collatz [16 * KI, 128 * KI, 4 * MI],
    "edit-distance" run_edit_distance [4 * KI, 32 * KI, MI],
);

fn run_sha1(workload: &WorkloadContext, n: usize) -> Result<f64> {
    const KEY: usize = 19;
    let (keys, input) = workload.create_input(n * KEY, 1, |_, random| random.next_u64() as u8)?;
    let digests = workload.create_output::<u32>(n)?;
    let time = workload.time_kernel("sha1", n, &[&digests, &input])?;
    workload.check_buffer(&digests, Tolerance::EXACT.with_sample_count(64 * KI), |i| {
        compute_sha1_word(&keys[i * KEY..][..KEY]).into()
    })?;
    Ok(time)
}

fn compute_sha1_word(key: &[u8]) -> u32 {
    let mut w = [0u32; 80];
    for (i, &byte) in key.iter().chain(&[0x80]).enumerate() {
        w[i / 4] |= u32::from(byte) << (24 - i % 4 * 8);
    }
    w[15] = key.len() as u32 * 8;
    (16..80).for_each(|t| w[t] = (w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotate_left(1));
    let start = [0x6745_2301u32, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];
    let end = w.iter().enumerate().fold(start, |[a, b, c, d, e], (t, &word)| {
        let (f, k) = match t / 20 {
            0 => (b & c | !b & d, 0x5a82_7999),
            1 => (b ^ c ^ d, 0x6ed9_eba1),
            2 => (b & c | b & d | c & d, 0x8f1b_bcdc),
            _ => (b ^ c ^ d, 0xca62_c1d6),
        };
        [
            [f, k, e, word].into_iter().fold(a.rotate_left(5), u32::wrapping_add),
            a,
            b.rotate_left(30),
            c,
            d,
        ]
    });
    end[0].wrapping_add(start[0])
}

fn run_chacha(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let ((state, input), out) =
        (workload.create_word_input(16, 1)?, workload.create_output::<u8>(n)?);
    let time = workload.time_kernel("chacha", n, &[&out, &input])?;
    workload.check_buffer(&out, Tolerance::EXACT.with_sample_count(64 * KI), |counter| {
        let start = std::array::from_fn(|i| if i == 12 { counter as u32 } else { state[i] });
        let bytes = compute_chacha_block(start).into_iter().flat_map(u32::to_le_bytes);
        bytes.fold(0u8, |folded, byte| folded.wrapping_mul(31).wrapping_add(byte)).into()
    })?;
    Ok(time)
}

fn compute_chacha_block(start: [u32; 16]) -> [u32; 16] {
    let mut x = start;
    for (round, column) in (0..20).flat_map(|round| (0..4).map(move |column| (round, column))) {
        // Odd rounds mix diagonals.
        let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + row * (round % 2)) % 4);
        for (sum, term, mixed, bits) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
            x[sum] = x[sum].wrapping_add(x[term]);
            x[mixed] = (x[mixed] ^ x[sum]).rotate_left(bits);
        }
    }
    std::array::from_fn(|i| x[i].wrapping_add(start[i]))
}

fn run_collatz(workload: &WorkloadContext, n: usize) -> Result<f64> {
    let steps = workload.create_output::<u32>(n)?;
    let time = workload.time_kernel("collatz", n, &[&steps])?;
    let next = |&n: &usize| (n != 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    workload.check_buffer(&steps, Tolerance::EXACT.with_sample_count(64 * KI), |i| {
        std::iter::successors(Some(i + 1), next).count() as f64 - 1.0
    })?;
    Ok(time)
}

fn run_edit_distance(workload: &WorkloadContext, n: usize) -> Result<f64> {
    const LONGEST: usize = 24;
    const PATTERN: &[u8] = b"gattacagattacacatg";
    let (words, input) = workload.create_input(n * LONGEST, 1, |i, random| {
        if i % LONGEST >= 12 && random.next_below(8) == 0 {
            0
        } else {
            b"acgt"[random.next_below(4)]
        }
    })?;
    let (out, pattern) =
        (workload.create_output::<i32>(n)?, workload.context.create_buffer_from(PATTERN)?);
    let time = workload.time_kernel(
        "edit_distance",
        n,
        &[&out, &input, &pattern, &(PATTERN.len() as i32)],
    )?;
    workload.check_buffer(&out, Tolerance::EXACT.with_sample_count(16 * KI), |i| {
        let mut row: Vec<usize> = (0..=PATTERN.len()).collect();
        for &letter in words[i * LONGEST..][..LONGEST].iter().take_while(|&&letter| letter != 0) {
            let mut next = vec![row[0] + 1];
            for (j, &other) in PATTERN.iter().enumerate() {
                next.push(
                    (row[j] + usize::from(letter != other)).min(row[j + 1] + 1).min(next[j] + 1),
                );
            }
            row = next;
        }
        row[PATTERN.len()] as f64
    })?;
    Ok(time)
}
