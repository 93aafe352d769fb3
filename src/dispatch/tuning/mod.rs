//! Chooses a hot kernel's variant by measurement, because no heuristic fits every GPU.
//!
//! Candidates compile in the background, and then take turns at the application's own launches.
//! The disk cache remembers the winner.

mod candidates;
mod trial;

use super::pipelines::{CompiledVariant, KernelPipelines};
use crate::cache::{self, CacheKey};
use crate::error::Result;
use crate::scheduler::CommandContext;
use parking_lot::Mutex;
use serde::Serialize;
use std::sync::Arc;
use std::time::{Duration, Instant};
use trial::Trial;
use vulcl_compiler::Variant;

/// A class of launches is hot after this many, and after this long.
const MIN_HOT_LAUNCHES: u32 = 8;
const MIN_HOT_TIME: Duration = Duration::from_millis(100);
/// For one variant.
const MAX_TUNED_CLASSES: usize = 4;

/// The launches of a variant that have one winner.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct LaunchClass {
    /// The logarithm of the work-item count, to base 4.
    pub size_class: u32,
    pub coarsenable_axes: [bool; 2],
}

/// Tunes the launches for which the heuristics choose one variant, the incumbent.
#[derive(Default)]
pub struct Tuner(Mutex<Vec<(LaunchClass, TuningState)>>);

enum TuningState {
    Cold {
        launch_count: u32,
        start: Instant,
    },
    Compiling,
    Measuring {
        trial: Trial,
        alternatives: Vec<Arc<CompiledVariant>>,
        key: CacheKey,
    },
    /// `None` if the incumbent has won.
    Finished(Option<Arc<CompiledVariant>>),
}

/// One launch of `incumbent`, or of a variant that replaces it.
pub struct TunedLaunch<'a> {
    pub kernel: &'a Arc<KernelPipelines>,
    pub incumbent: &'a Arc<CompiledVariant>,
    pub class: LaunchClass,
    pub item_count: u64,
}

impl TunedLaunch<'_> {
    /// Calls `record` with the variant to run. The kernel's pipelines retain that.
    pub fn record(
        &self,
        commands: &mut CommandContext,
        record: impl FnOnce(&mut CommandContext, &Arc<CompiledVariant>) -> Result<()>,
    ) -> Result<()> {
        let (variant, candidate) = self.select_variant(commands.can_measure_device_time());
        let variant = variant.as_ref().unwrap_or(self.incumbent);
        let Some(candidate) = candidate else { return record(commands, variant) };
        let (incumbent, class, item_count) = (self.incumbent.clone(), self.class, self.item_count);
        let kernel = self.kernel.clone();
        commands.measure_device_time(
            |commands| record(commands, variant),
            move |nanoseconds| {
                let duration = nanoseconds as f64 / item_count as f64;
                incumbent.tuner.add_sample(&kernel.signature.name, class, candidate, duration)
            },
        )
    }

    /// Returns the replacement, if there is one, and its index if the launch is a sample.
    fn select_variant(&self, can_measure: bool) -> (Option<Arc<CompiledVariant>>, Option<usize>) {
        let mut classes = self.incumbent.tuner.0.lock();
        let Some(index) = classes.iter().position(|(class, _)| *class == self.class) else {
            classes
                .push((self.class, TuningState::Cold { launch_count: 1, start: Instant::now() }));
            return (None, None);
        };
        let is_tuned = |(_, state): &&(_, _)| !matches!(state, TuningState::Cold { .. });
        let may_start = can_measure && classes.iter().filter(is_tuned).count() < MAX_TUNED_CLASSES;
        match &mut classes[index].1 {
            TuningState::Cold { launch_count, start } if may_start => {
                *launch_count = launch_count.saturating_add(1);
                if *launch_count >= MIN_HOT_LAUNCHES && start.elapsed() >= MIN_HOT_TIME {
                    classes[index].1 = TuningState::Compiling;
                    self.prepare_in_background(index);
                }
                (None, None)
            }
            TuningState::Measuring { trial, alternatives, .. } if can_measure => {
                let candidate = trial.assign_launch();
                (
                    candidate.and_then(|candidate| get_alternative(alternatives, candidate)),
                    candidate,
                )
            }
            TuningState::Finished(winner) => (winner.clone(), None),
            _ => (None, None),
        }
    }

    fn prepare_in_background(&self, index: usize) {
        let (incumbent, class) = (Arc::downgrade(self.incumbent), self.class);
        self.kernel.run_in_background(move |kernel| {
            if let Some(incumbent) = incumbent.upgrade() {
                let state = prepare_trial(kernel, &incumbent, class);
                incumbent.tuner.0.lock()[index].1 = state;
            }
        });
    }
}

fn prepare_trial(
    kernel: &Arc<KernelPipelines>,
    incumbent: &Arc<CompiledVariant>,
    class: LaunchClass,
) -> TuningState {
    let key = kernel.make_cache_key("fastest variant", &(&incumbent.variant, class));
    if let Some(winner) = cache::load_value::<Option<Variant>>(&key) {
        log::debug!("the disk cache has the fastest variant of kernel {}", kernel.signature.name);
        return TuningState::Finished(
            winner.and_then(|winner| kernel.get_or_compile(&winner).ok()),
        );
    }
    let alternatives = candidates::compile_alternatives(kernel, incumbent, class);
    match alternatives.len() {
        0 => TuningState::Finished(None),
        count => TuningState::Measuring { trial: Trial::new(count + 1), alternatives, key },
    }
}

impl Tuner {
    /// `duration` is for one work-item.
    fn add_sample(&self, kernel_name: &str, class: LaunchClass, candidate: usize, duration: f64) {
        let mut classes = self.0.lock();
        if let Some((_, state)) = classes.iter_mut().find(|entry| entry.0 == class)
            && let TuningState::Measuring { trial, alternatives, key } = state
            && let Some(index) = trial.add_sample(candidate, duration)
        {
            let winner = get_alternative(alternatives, index);
            let variant = winner.as_ref().map(|winner| &winner.variant);
            log::debug!(
                "measured {} variants of kernel {kernel_name}: {:.2}x with {:?}",
                alternatives.len() + 1,
                trial.get_median(0) / trial.get_median(index),
                variant.map(|variant| (variant.code_options, &variant.specialized_arguments)),
            );
            cache::store_value(*key, &variant);
            *state = TuningState::Finished(winner);
        }
    }
}

/// `None` for candidate 0, the incumbent.
fn get_alternative(
    alternatives: &[Arc<CompiledVariant>],
    candidate: usize,
) -> Option<Arc<CompiledVariant>> {
    Some(alternatives[candidate.checked_sub(1)?].clone())
}
