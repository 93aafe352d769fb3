//! Bounds the duration of a batch on devices whose watchdog times each submission as a whole.
//!
//! A kernel that has never run has no estimate, and ends its batch. After a batch has run, each of
//! its kernels is assumed to have taken the whole duration. The overestimate leads to smaller
//! batches, which give more accurate estimates.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// 100 ms. Watchdog timeouts start at 500 ms.
const BUDGET_PICOSECONDS: u64 = 100_000_000_000;

/// The picoseconds that one unit of some work took in its last run, or zero before the first.
#[derive(Clone, Default)]
pub struct DurationEstimate(Arc<AtomicU64>);

impl DurationEstimate {
    /// How many units fit in one batch. `None` before the first run.
    pub fn count_units_in_budget(&self) -> Option<u64> {
        BUDGET_PICOSECONDS.checked_div(self.0.load(Relaxed))
    }
}

/// The estimated duration of one batch.
#[derive(Default)]
pub struct BatchDuration {
    unit_counts: Vec<(DurationEstimate, u64)>,
    picoseconds: u64,
}

impl BatchDuration {
    pub fn add_work(&mut self, estimate: &DurationEstimate, unit_count: u64) {
        let picoseconds = match estimate.0.load(Relaxed) {
            0 => BUDGET_PICOSECONDS,
            per_unit => per_unit.saturating_mul(unit_count),
        };
        self.picoseconds = self.picoseconds.saturating_add(picoseconds);
        match self.unit_counts.iter_mut().rfind(|(other, _)| Arc::ptr_eq(&other.0, &estimate.0)) {
            Some((_, total)) => *total = total.saturating_add(unit_count),
            None => self.unit_counts.push((estimate.clone(), unit_count)),
        }
    }

    /// Moves the work of `other` into this one.
    pub fn append(&mut self, other: &mut BatchDuration) {
        other.unit_counts.drain(..).for_each(|(estimate, count)| self.add_work(&estimate, count));
    }

    pub fn is_empty(&self) -> bool {
        self.unit_counts.is_empty()
    }

    pub fn exceeds_budget(&self) -> bool {
        self.picoseconds >= BUDGET_PICOSECONDS
    }

    /// `nanoseconds` is the measured duration of the batch.
    pub fn update_estimates(&self, nanoseconds: u64) {
        for (estimate, unit_count) in &self.unit_counts {
            estimate.0.store((nanoseconds.saturating_mul(1000) / unit_count).max(1), Relaxed);
        }
    }

    pub fn clear(&mut self) {
        self.unit_counts.clear();
        self.picoseconds = 0;
    }
}

impl DurationEstimate {
    /// `None` before the first run.
    pub(super) fn get_nanoseconds_per_unit(&self) -> Option<u64> {
        Some(self.0.load(Relaxed))
            .filter(|&picoseconds| picoseconds > 0)
            .map(|picoseconds| picoseconds / 1000)
    }
}

#[test]
fn batch_size_adapts_to_measured_duration() {
    let estimate = DurationEstimate::default();
    let run_full_batch = |group_count: u64, nanoseconds_per_group: u64| {
        let (mut duration, mut launch_count) = (BatchDuration::default(), 0);
        while !duration.exceeds_budget() {
            duration.add_work(&estimate, group_count);
            launch_count += 1;
        }
        duration.update_estimates(launch_count * group_count * nanoseconds_per_group);
        launch_count
    };
    assert_eq!(run_full_batch(10, 10_000), 1);
    assert_eq!(run_full_batch(10, 10_000), 1000);
    assert_eq!(run_full_batch(1000, 50_000), 10);
    assert_eq!(run_full_batch(1000, 50_000), 2);
}
