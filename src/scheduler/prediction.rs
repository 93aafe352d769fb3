//! Predicts the next launch of an application that waits for each launch.
//!
//! Such a loop cycles through a few kernels, whose arguments are constant or count in equal steps.

use crate::vulkan::Pipeline;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

const MAX_PERIOD: usize = 8;
/// A period is used once it has predicted this many launches.
const CONFIRMATION_COUNT: usize = 2;

/// One dispatch that binds no descriptors.
#[derive(Clone)]
pub struct Launch {
    pub pipeline: Weak<Pipeline>,
    /// The three group counts, then the push constants.
    words: SmallVec<u32, 35>,
}

impl Launch {
    pub fn new(pipeline: &Arc<Pipeline>, push_constants: &[u8], group_counts: [u32; 3]) -> Launch {
        let constants = push_constants.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let words = group_counts.into_iter().chain(constants).collect();
        Launch { pipeline: Arc::downgrade(pipeline), words }
    }

    pub fn get_group_counts(&self) -> &[u32] {
        &self.words[..3]
    }

    pub fn get_push_constants(&self) -> SmallVec<u8, 256> {
        self.words[3..].iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The launch that differs from `self` as that does from `earlier`.
    fn extrapolate(&self, earlier: &Launch) -> Option<Launch> {
        let step = |(word, earlier): (&u32, &u32)| word.wrapping_add(word.wrapping_sub(*earlier));
        self.pipeline.ptr_eq(&earlier.pipeline).then(|| Launch {
            pipeline: self.pipeline.clone(),
            words: self.words.iter().zip(&earlier.words).map(step).collect(),
        })
    }
}

impl PartialEq for Launch {
    fn eq(&self, other: &Launch) -> bool {
        self.pipeline.ptr_eq(&other.pipeline) && self.words == other.words
    }
}

/// The latest submissions, newest first. `None` stands for any that is not one launch on an idle device.
#[derive(Default)]
pub struct LaunchHistory(VecDeque<Option<Launch>>);

impl LaunchHistory {
    pub fn push(&mut self, launch: Option<Launch>) {
        self.0.truncate(2 * MAX_PERIOD + CONFIRMATION_COUNT - 1);
        self.0.push_front(launch);
    }

    pub fn predict_next(&self) -> Option<Launch> {
        self.0.front()?.as_ref()?;
        let is_confirmed = |&period: &usize| {
            (0..CONFIRMATION_COUNT)
                .all(|age| self.0.get(age) == Some(&self.predict(age + 1, period)))
        };
        self.predict(0, (1..=MAX_PERIOD).find(is_confirmed)?)
    }

    /// Predicts from the history without its `skipped_count` newest entries.
    fn predict(&self, skipped_count: usize, period: usize) -> Option<Launch> {
        let get = |cycle_count| self.0.get(skipped_count + cycle_count * period - 1)?.as_ref();
        get(1)?.extrapolate(get(2)?)
    }
}

#[test]
fn cycles_of_counting_arguments_are_predicted() {
    let count_hits = |get_argument: fn(u32) -> Option<u32>| {
        let mut history = LaunchHistory::default();
        let is_hit = |&index: &u32| {
            let words = |argument| [1, 1, 1, argument].into();
            let launch =
                get_argument(index).map(|n| Launch { pipeline: Weak::new(), words: words(n) });
            let is_hit = launch.is_some() && history.predict_next() == launch;
            history.push(launch);
            is_hit
        };
        (0..100).filter(is_hit).count()
    };
    assert_eq!(count_hits(|_| Some(7)), 96);
    assert_eq!(count_hits(|index| Some(500 - 3 * index)), 96);
    assert_eq!(count_hits(|index| Some(index / 3 + [0, 1000, 5000][index as usize % 3])), 92);
    assert_eq!(count_hits(|index| Some(index * index)), 0);
    assert_eq!(count_hits(|index| (index % 2 == 0).then_some(7)), 0);
}
