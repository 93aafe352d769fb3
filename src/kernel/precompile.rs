//! Compiles kernels on background threads before their first launch.
//!
//! A pipeline depends on the launch, so this predicts one: from the kernel's declaration and size,
//! or else from the launch of another kernel of the program. A misprediction costs only background
//! time, and still runs the optimizations that all variants share.

use super::arguments::KernelArguments;
use crate::dispatch::{DispatchPlan, KernelPipelines, NdRange};
use crate::worker::get_processor_count;
use parking_lot::Mutex;
use std::sync::Arc;

/// Bounds the wasted work for an application that creates many kernels and launches few.
const MAX_CANDIDATES: usize = 64;

/// The kernels of one executable that have been created, but not launched.
#[derive(Default)]
pub struct Precompiler(Mutex<Vec<Arc<KernelPipelines>>>);

impl Precompiler {
    pub fn add_candidate(&self, kernel: &Arc<KernelPipelines>) {
        let mut candidates = self.0.lock();
        if candidates.len() < MAX_CANDIDATES
            && get_processor_count() > 1
            && !candidates.iter().any(|other| Arc::ptr_eq(other, kernel))
        {
            candidates.push(kernel.clone());
        }
    }

    /// Compiles the candidates other than `launched` for its `range`.
    pub fn precompile_others(&self, launched: &Arc<KernelPipelines>, range: &NdRange) {
        let candidates = std::mem::take(&mut *self.0.lock());
        for kernel in candidates.iter().filter(|kernel| !Arc::ptr_eq(kernel, launched)) {
            precompile_kernel(kernel, Some(*range));
        }
    }
}

pub fn precompile_kernel(kernel: &Arc<KernelPipelines>, similar_range: Option<NdRange>) {
    kernel.run_in_background(move |kernel| {
        let (usage, arguments) =
            (kernel.get_work_group_usage(), KernelArguments::new(&kernel.signature));
        let make_range = |global| NdRange { dimensions: 3, offset: [0; 3], global, local: None };
        let range = match kernel.signature.required_local_size {
            Some(local) if usage.depends_on_work_group_shape => {
                Some(make_range(local.map(u64::from)))
            }
            // All 1D launches of such a kernel share one variant.
            _ if usage.exceeds_instruction_threshold && !usage.depends_on_work_group_shape => {
                similar_range.or(Some(make_range([1, 1, 1])))
            }
            _ => similar_range,
        };
        if let Some(range) =
            range.filter(|_| arguments.has_predictable_variant() && !kernel.has_variants())
        {
            let _ = DispatchPlan::new(kernel, &range, &arguments.get_variant(true));
        }
    });
}
