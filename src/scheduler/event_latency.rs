//! Ends a batch early where later work would delay an event that the application observes.
//!
//! Events complete with their batch, and a submission costs as much as several small launches. So a
//! batch is split only if the work after an observed event is estimated to take noticeably long.

use super::batch::CompletionStep;
use super::duration::DurationEstimate;
use crate::vulkan::ResourceAccess;

/// The estimated delay that justifies a submission.
const MAX_DELAY_NS: u64 = 200_000;
/// With fewer batches in flight, latency matters more than throughput, and the estimate is ignored.
/// That also covers a kernel whose duration depends on its data.
const MIN_BATCHES_FOR_ESTIMATES: usize = 2;
/// With more batches in flight, a batch gets this many steps, so that the limit on batches does not
/// block the application much earlier than the limit on commands.
const LONG_BACKLOG_BATCHES: usize = 128;
const MIN_STEPS_IN_LONG_BACKLOG: usize = 32;
/// The assumed speed of a copy or fill.
const BYTES_PER_NS: u64 = 10;

/// The estimated duration of a launch with this `estimate`, or else of a transfer that makes
/// `accesses`. A launch that has not been measured counts as long.
pub fn estimate_nanoseconds(
    estimate: Option<&DurationEstimate>,
    accesses: &[ResourceAccess],
) -> u64 {
    match estimate {
        Some(estimate) => estimate.get_nanoseconds_per_unit().unwrap_or(u64::MAX),
        None => {
            let sizes = accesses.iter().map(|access| access.range.end - access.range.start);
            sizes.max().unwrap_or(0) / BYTES_PER_NS
        }
    }
}

/// The state of one open batch.
#[derive(Default)]
pub struct EventLatency {
    scanned_step_count: usize,
    /// The estimated work since its first observed event, if it has one.
    delay_ns: Option<u64>,
}

impl EventLatency {
    pub fn has_observed_event(&mut self, steps: &[CompletionStep]) -> bool {
        let is_observed = |step: &CompletionStep| matches!(step, CompletionStep::CompleteEvent(event, _) if event.is_observed());
        if self.delay_ns.is_none() && steps[self.scanned_step_count..].iter().any(is_observed) {
            self.delay_ns = Some(0);
        }
        self.scanned_step_count = steps.len();
        self.delay_ns.is_some()
    }

    /// Whether work of `work_ns` should start a new batch, after [`Self::has_observed_event`].
    pub fn should_split(&mut self, work_ns: u64, batches_in_flight: usize) -> bool {
        let delay_ns = self.delay_ns.get_or_insert_default();
        *delay_ns = delay_ns.saturating_add(work_ns);
        match batches_in_flight {
            ..MIN_BATCHES_FOR_ESTIMATES => true,
            LONG_BACKLOG_BATCHES.. if self.scanned_step_count < MIN_STEPS_IN_LONG_BACKLOG => false,
            _ => *delay_ns >= MAX_DELAY_NS,
        }
    }
}

#[test]
fn short_work_shares_a_batch_and_long_work_does_not() {
    let count_launches_in_batch = |work_ns, batches_in_flight, is_observed| {
        let (mut latency, mut steps, event) =
            (EventLatency::default(), Vec::new(), super::Event::new_user());
        if is_observed {
            event.add_observer();
        }
        (1..100).find(|_| {
            steps.push(CompletionStep::CompleteEvent(event.clone(), Ok(())));
            latency.has_observed_event(&steps) && latency.should_split(work_ns, batches_in_flight)
        })
    };
    let unmeasured_ns = estimate_nanoseconds(Some(&DurationEstimate::default()), &[]);
    assert_eq!(count_launches_in_batch(4000, 0, true), Some(1));
    assert_eq!(count_launches_in_batch(4000, 5, true), Some(50));
    assert_eq!(count_launches_in_batch(unmeasured_ns, 5, true), Some(1));
    assert_eq!(count_launches_in_batch(unmeasured_ns, 200, true), Some(32));
    assert_eq!(count_launches_in_batch(unmeasured_ns, 0, false), None);
}
