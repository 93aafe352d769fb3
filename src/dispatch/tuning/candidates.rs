//! The variants that compete for a hot kernel. All give the same bits.

use super::LaunchClass;
use crate::dispatch::{CompiledVariant, KernelPipelines};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use vulcl_compiler::{CodeOptions, Variant};

const COARSENING_FACTORS: [[u32; 2]; 6] = [[1, 1], [2, 1], [4, 1], [1, 4], [2, 2], [4, 4]];
const UNROLL_MULTIPLIERS: [u8; 3] = [0, 1, 4];

/// Compiles the alternatives to `incumbent` that have different code.
pub fn compile_alternatives(
    kernel: &Arc<KernelPipelines>,
    incumbent: &CompiledVariant,
    class: LaunchClass,
) -> Vec<Arc<CompiledVariant>> {
    let mut variants =
        vec![Variant { specialized_arguments: Vec::new(), ..incumbent.variant.clone() }];
    // A CPU driver compiles on its queue's thread, which would stall the application.
    if !kernel.scheduler.device.untested_target().tuning.cpu {
        variants.extend(list_code_variants(kernel, incumbent, class));
    }
    // The trial starts only when all are compiled, so idle threads take some.
    for variant in &variants[1..] {
        let variant = variant.clone();
        kernel.run_in_background(move |kernel| _ = kernel.get_or_compile(&variant));
    }
    let mut hashes = FxHashSet::from_iter([incumbent.spirv_hash]);
    let compiled = variants.iter().filter_map(|variant| kernel.get_or_compile(variant).ok());
    compiled.filter(|compiled| hashes.insert(compiled.spirv_hash)).collect()
}

/// Each differs from `incumbent` in one option.
fn list_code_variants(
    kernel: &KernelPipelines,
    incumbent: &CompiledVariant,
    class: LaunchClass,
) -> impl Iterator<Item = Variant> {
    let (base, current_factor) = (&incumbent.variant, incumbent.shader.coarsening_factor);
    let [may_coarsen_x, may_coarsen_y] = class.coarsenable_axes;
    let is_alternative = move |factor: &[u32; 2]| {
        may_coarsen_x && (may_coarsen_y || factor[1] == 1) && *factor != current_factor
    };
    let coarsened = COARSENING_FACTORS.into_iter().filter(is_alternative).map(move |factor| {
        let code_options = CodeOptions { coarsening_factor: Some(factor), unroll_multiplier: None };
        Variant { may_coarsen_x, may_coarsen_y, code_options, ..base.clone() }
    });
    let has_loops = kernel.get_work_group_usage().has_loops;
    let unrolled = UNROLL_MULTIPLIERS.into_iter().filter(move |_| has_loops).map(|multiplier| {
        let code_options =
            CodeOptions { coarsening_factor: None, unroll_multiplier: Some(multiplier) };
        Variant { code_options, ..base.clone() }
    });
    coarsened.chain(unrolled)
}
