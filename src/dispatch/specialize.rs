//! Kernel argument specialization: detects integer arguments whose values are stable, and compiles
//! a variant in which they are constants.

use super::pipelines::{CompiledVariant, KernelPipelines};
use crate::error::Result;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;
use std::time::{Duration, Instant};
use vulcl_compiler::Variant;

/// A value is stable after this many launches, and after about the duration of a compilation.
const MIN_STABLE_LAUNCHES: u32 = 3;
const MIN_STABLE_TIME: Duration = Duration::from_millis(50);
/// For one unspecialized variant.
const MAX_SPECIALIZATIONS: usize = 8;

/// The index of an argument, and its bits.
type ArgumentValue = (u16, u64);

/// Profiles the argument values in the launches of one variant.
#[derive(Default)]
pub struct ArgumentProfiler(Mutex<ValueProfile>);

#[derive(Default)]
struct ValueProfile {
    /// One for each specializable argument.
    runs: Vec<StableValueRun>,
    specializations: Vec<Arc<Specialization>>,
}

/// Consecutive launches in which an argument had the same value.
#[derive(Clone, Copy)]
struct StableValueRun {
    value: ArgumentValue,
    launch_count: u32,
    start: Instant,
}

struct Specialization {
    values: SmallVec<ArgumentValue, 8>,
    compiled: OnceCell<Arc<CompiledVariant>>,
}

impl CompiledVariant {
    /// Records a launch whose specializable arguments have `values`. Returns the most specialized
    /// variant for them that is compiled.
    pub(super) fn select_specialization(
        &self,
        kernel: &Arc<KernelPipelines>,
        values: &[ArgumentValue],
    ) -> Result<Option<Arc<CompiledVariant>>> {
        let specialize = |values: &[_]| Variant {
            specialized_arguments: values.to_vec(),
            ..self.variant.clone()
        };
        if kernel.scheduler.device.adapter.policy().specializes_eagerly {
            return kernel.get_or_compile(&specialize(values)).map(Some);
        }
        let mut profile = self.argument_profiler.0.lock();
        let (mut best, mut max_value_count) = (None, 0);
        for specialization in &profile.specializations {
            if specialization.values.iter().all(|value| values.contains(value)) {
                max_value_count = max_value_count.max(specialization.values.len());
                best = specialization.compiled.get().cloned().or(best);
            }
        }
        if max_value_count == values.len() || profile.specializations.len() == MAX_SPECIALIZATIONS {
            return Ok(best);
        }
        let stable_values = profile.record_launch(values, Instant::now());
        if stable_values.len() > max_value_count {
            let variant = specialize(&stable_values);
            let specialization =
                Arc::new(Specialization { values: stable_values, compiled: OnceCell::new() });
            profile.specializations.push(specialization.clone());
            // After a failure, the launches keep their current variant.
            kernel.run_in_background(move |kernel| {
                let _ = specialization.compiled.get_or_try_init(|| kernel.get_or_compile(&variant));
            });
        }
        Ok(best)
    }
}

impl ValueProfile {
    /// Returns those of `values` that are stable.
    fn record_launch(
        &mut self,
        values: &[ArgumentValue],
        now: Instant,
    ) -> SmallVec<ArgumentValue, 8> {
        let start_run = |value| StableValueRun { value, launch_count: 0, start: now };
        self.runs.extend(values[self.runs.len()..].iter().copied().map(start_run));
        for (run, &value) in self.runs.iter_mut().zip(values) {
            if run.value != value {
                *run = start_run(value);
            }
            run.launch_count = run.launch_count.saturating_add(1);
        }
        let is_stable = |run: &&StableValueRun| {
            run.launch_count >= MIN_STABLE_LAUNCHES && now - run.start >= MIN_STABLE_TIME
        };
        self.runs.iter().filter(is_stable).map(|run| run.value).collect()
    }
}

#[test]
fn a_value_is_stable_after_the_minimum_launch_count_and_time() {
    let (mut profile, start) = (ValueProfile::default(), Instant::now());
    for step in 0..100 {
        assert!(profile.record_launch(&[(1, 7), (2, step)], start).is_empty());
    }
    let later = start + MIN_STABLE_TIME;
    assert_eq!(*profile.record_launch(&[(1, 7), (2, 0)], later), [(1, 7)]);
    for _ in 1..MIN_STABLE_LAUNCHES {
        assert!(profile.record_launch(&[(1, 8), (2, 1)], later).is_empty());
    }
    let values = [(1, 8), (2, 1)];
    assert_eq!(*profile.record_launch(&values, later + MIN_STABLE_TIME), values);
}
