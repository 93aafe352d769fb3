//! Pauses the submission of predicted launches where it does not pay.
//!
//! A gate times out if the application is slow to enqueue. On some systems a launch behind a gate
//! is slower than a submission. Either doubles the pause, and a window of fast launches ends it.

const MIN_PAUSE: u32 = 8;
const MAX_PAUSE: u32 = 2048;
/// The number of round trips whose median is compared.
const WINDOW_LENGTH: usize = 16;
/// Gates have lost if their median exceeds that of ordinary submissions by this factor.
const MAX_SLOWDOWN: f64 = 1.25;

#[derive(Default)]
pub struct GateBackoff {
    /// In predictions.
    pause: u32,
    remaining_pause: u32,
    /// The latest round trips, in nanoseconds.
    submitted_times: Vec<u64>,
    gated_times: Vec<u64>,
}

impl GateBackoff {
    /// Whether to submit the next prediction. There must first be a reference to compare with.
    pub fn allows_gate(&mut self) -> bool {
        let is_paused = self.remaining_pause > 0;
        self.remaining_pause -= u32::from(is_paused);
        !is_paused && self.submitted_times.len() >= MIN_PAUSE as usize
    }

    pub fn start_pause(&mut self) {
        self.pause = (2 * self.pause).clamp(MIN_PAUSE, MAX_PAUSE);
        self.remaining_pause = self.pause;
    }

    /// `nanoseconds` is the time from one launch to the next.
    pub fn add_round_trip(&mut self, was_gated: bool, nanoseconds: u64) {
        if !was_gated {
            if self.submitted_times.len() == WINDOW_LENGTH {
                self.submitted_times.remove(0);
            }
            return self.submitted_times.push(nanoseconds);
        }
        self.gated_times.push(nanoseconds);
        if self.gated_times.len() == WINDOW_LENGTH {
            let [gated, submitted] =
                [&self.gated_times, &self.submitted_times].map(|times| compute_median(times));
            match gated > MAX_SLOWDOWN * submitted {
                true => self.start_pause(),
                false => self.pause = 0,
            }
            self.gated_times.clear();
        }
    }
}

fn compute_median(times: &[u64]) -> f64 {
    *times.to_vec().select_nth_unstable(times.len() / 2).1 as f64
}

#[test]
fn gates_are_used_only_while_they_are_faster() {
    let count_gated = |gated_time| {
        let mut backoff = GateBackoff::default();
        let run_launch = |_: &u32| {
            let is_gated = backoff.allows_gate();
            backoff.add_round_trip(is_gated, if is_gated { gated_time } else { 20_000 });
            is_gated
        };
        (0..10_000).filter(run_launch).count()
    };
    assert_eq!(count_gated(14_000), 10_000 - MIN_PAUSE as usize);
    assert!(count_gated(100_000) < 200);
}
