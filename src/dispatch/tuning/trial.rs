//! Compares candidates by the durations of launches that the application makes anyway.
//!
//! Those launches differ in their data, and a GPU's clock drifts. So each round runs every
//! candidate once, in a different order, and a candidate wins only by a rank test (Mann-Whitney U).
//! A slow candidate delays the application, so it leaves the trial as soon as it has lost.

use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const ROUND_COUNT: usize = 11;
/// Of the 121 pairs of samples, a candidate must be faster in this many. That tolerates one outlier,
/// and happens by chance once in 3,600 comparisons.
const MIN_WINNING_PAIRS: usize = 110;
/// The median of a candidate must also be below this fraction of the incumbent's.
const MAX_RELATIVE_DURATION: f64 = 0.98;
/// A candidate has lost if its first two samples exceed all of the incumbent's by this factor.
const CLEAR_LOSS_FACTOR: f64 = 1.25;

/// Candidate 0 is the incumbent.
pub struct Trial {
    /// The candidates of the launches that are still to be assigned.
    schedule: Vec<usize>,
    /// The other candidates that can still win.
    contenders: Vec<usize>,
    /// By candidate, in ascending order.
    samples: Vec<Vec<f64>>,
}

impl Trial {
    pub fn new(candidate_count: usize) -> Trial {
        let mut slots = Vec::from_iter(0..ROUND_COUNT * candidate_count);
        slots.sort_by_key(|slot| (slot / candidate_count, FxBuildHasher.hash_one(slot * slot)));
        let schedule = slots.iter().map(|slot| slot % candidate_count).collect();
        Trial {
            schedule,
            contenders: (1..candidate_count).collect(),
            samples: vec![Vec::new(); candidate_count],
        }
    }

    /// The candidate for the next launch. `None` if enough launches have been assigned.
    pub fn assign_launch(&mut self) -> Option<usize> {
        self.schedule.pop()
    }

    /// Returns the winner if this was the last sample.
    pub fn add_sample(&mut self, candidate: usize, duration: f64) -> Option<usize> {
        self.samples[candidate].push(duration);
        self.samples[candidate].sort_by(f64::total_cmp);
        self.contenders =
            Vec::from_iter(self.contenders.iter().copied().filter(|&other| !self.has_lost(other)));
        // The incumbent runs for as long as it has a contender.
        self.schedule
            .retain(|&next| self.contenders.iter().any(|&other| next == 0 || next == other));
        let is_measured = |&other: &usize| {
            self.samples[other].len() == ROUND_COUNT && self.samples[0].len() == ROUND_COUNT
        };
        self.contenders.iter().all(is_measured).then(|| {
            let max_median = MAX_RELATIVE_DURATION * self.get_median(0);
            let winners = self
                .contenders
                .iter()
                .copied()
                .filter(|&other| self.get_median(other) < max_median);
            winners.min_by(|&a, &b| self.get_median(a).total_cmp(&self.get_median(b))).unwrap_or(0)
        })
    }

    /// For a finished trial.
    pub fn get_median(&self, candidate: usize) -> f64 {
        self.samples[candidate][self.samples[candidate].len() / 2]
    }

    fn has_lost(&self, candidate: usize) -> bool {
        let (own, incumbent) = (&self.samples[candidate], &self.samples[0]);
        let count_faster = |own: &f64| incumbent.iter().filter(|&other| other <= own).count();
        let lost_pair_count: usize = own.iter().map(count_faster).sum();
        lost_pair_count > ROUND_COUNT * ROUND_COUNT - MIN_WINNING_PAIRS
            || matches!((&own[..], &incumbent[..]),
                ([fastest, _, ..], [_, .., slowest]) if *fastest > CLEAR_LOSS_FACTOR * slowest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `get_duration` takes the index of the launch, and its candidate.
    fn run_trial(candidate_count: usize, get_duration: impl Fn(usize, usize) -> f64) -> usize {
        let mut trial = Trial::new(candidate_count);
        let winner = (0..).find_map(|launch| {
            let candidate = trial.assign_launch().unwrap();
            trial.add_sample(candidate, get_duration(launch, candidate))
        });
        assert_eq!(trial.assign_launch(), None);
        winner.unwrap()
    }

    #[test]
    fn the_fastest_candidate_wins_despite_an_outlier() {
        for outlier in 0..4 * ROUND_COUNT {
            let get_duration = |launch, candidate: usize| {
                [10.0, 12.0, 8.0, 9.0][candidate] + if launch == outlier { 100.0 } else { 0.0 }
            };
            assert_eq!(run_trial(4, get_duration), 2);
        }
    }

    #[test]
    fn slow_candidates_leave_the_trial_early() {
        let launch_counts = std::cell::RefCell::new([0; 4]);
        let winner = run_trial(4, |_, candidate| {
            launch_counts.borrow_mut()[candidate] += 1;
            [10.0, 20.0, 11.0, 8.0][candidate]
        });
        let [incumbent, much_slower, slower, faster] = launch_counts.into_inner();
        assert_eq!((winner, incumbent, faster), (3, ROUND_COUNT, ROUND_COUNT));
        assert!(much_slower <= 3 && slower <= 4, "{much_slower} and {slower} launches");
    }

    #[test]
    fn the_incumbent_stays_if_only_the_launches_differ() {
        for candidate_count in 2..10 {
            assert_eq!(run_trial(candidate_count, |_, candidate| 1000.0 - candidate as f64), 0);
            assert_eq!(run_trial(candidate_count, |launch, _| 200.0 - launch as f64), 0);
            for period in 2..10 {
                assert_eq!(run_trial(candidate_count, |launch, _| (1 + launch % period) as f64), 0);
            }
        }
    }
}
