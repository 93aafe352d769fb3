//! The passes in the order in which they run, each with its name, its condition and the
//! [`Invariants`] that it requires and establishes. `docs/passes.md` describes each.
//!
//! [`FUNCTION_PASSES`] run once for each function, callees first, and all kernels and variants share
//! the result. [`VARIANT_PASSES`] and then [`LEGALIZATION_PASSES`] run for each shader.

mod context;
mod function_cache;
mod manager;
mod trace;

pub use context::{PassContext, PassUnit};
pub use function_cache::FunctionCache;
pub use manager::{
    PassResult, get_pass_names, optimize_function, run_named_passes, run_shader_passes,
};
pub use trace::PassTrace;

use crate::workarounds::narrow_integers::NARROW_INTEGER_BUGS;
use crate::{analysis, legalize, optimize, sanitize, transform_utils, workarounds};
use manager::Step::{self, IfChanged, Repeat, Run, Sequence};
use manager::{function_pass, iterative_pass, unit_pass};
use vulcl_ir::{Invariants, Type, Workarounds};

const REDUCIBLE: Invariants = Invariants::REDUCIBLE;
const PLAIN_ACCESSES: Invariants =
    Invariants::NO_GENERIC_ACCESSES.union(Invariants::ALIGNED_ACCESSES);
const NO_POINTERS: Invariants = Invariants::NO_POINTERS;

const SROA: Step = Run(iterative_pass("sroa", optimize::promote_slots));
const DCE: Step = Run(function_pass("dce", optimize::eliminate_dead_code));
const INFER_ADDRESS_SPACES: Step =
    Run(iterative_pass("infer-address-spaces", optimize::infer_address_spaces));
const COMPACT: Step =
    Run(function_pass("compact", |body, _| *body = transform_utils::compact_body(body)));

const CLEAR_UNCALLED_FUNCTIONS: Step =
    Run(unit_pass("clear-uncalled-functions", optimize::clear_uncalled_functions));

const REPLACE_FAILED_OPERATIONS: Step =
    Run(unit_pass("replace-failed-operations", legalize::replace_failed_operations)
        .only_if(|cx| !cx.get_variant().replaced_operations.is_empty()));

const CLEANUP_PASSES: Step = Sequence(&[
    Run(function_pass("simplify", optimize::simplify_body).requires(REDUCIBLE)),
    Run(iterative_pass("simplify-cfg", optimize::simplify_cfg).requires(REDUCIBLE)),
    DCE,
]);

/// Each of these exposes work for the others. Trip counts are constant only at their fixed point.
const SCALAR_PASSES: Step = Repeat {
    steps: &[
        CLEANUP_PASSES,
        Run(iterative_pass("retype-params", optimize::retype_params).only_if(is_optimizing)),
        SROA,
        INFER_ADDRESS_SPACES,
        Run(iterative_pass("if-convert", optimize::convert_branches_to_selects)
            .only_if(is_optimizing)),
    ],
    at_fixed_point: &[Run(iterative_pass("unroll", optimize::unroll_loops)
        .only_if(is_optimizing)
        .requires(REDUCIBLE))],
    max_rounds: 48,
    at_round_limit: &[SROA, CLEANUP_PASSES],
};

const FUNCTION_PASSES: &[Step] = &[
    Run(unit_pass("clamp-indices", sanitize::clamp_indices).only_if(|cx| cx.target.checked)),
    Run(function_pass("contract", optimize::fuse_multiply_adds)),
    Run(function_pass("expand-dot-products", legalize::expand_dot_products)
        .only_if(|cx| !cx.target.features.integer_dot_product)),
    Run(function_pass("fix-irreducible", optimize::make_reducible).establishes(REDUCIBLE)),
    // Before inlining, so that callees in dead code are never compiled.
    SROA,
    CLEANUP_PASSES,
    Run(function_pass("inline", optimize::inline_calls)),
    SCALAR_PASSES,
    Run(function_pass("contract-statements", optimize::fuse_across_statements)
        .only_if(is_optimizing)),
    COMPACT,
];

const VARIANT_PASSES: &[Step] = &[
    Sequence(FUNCTION_PASSES),
    IfChanged(
        iterative_pass("form-float-atomics", optimize::form_float_atomics)
            .only_if(may_remove_accesses)
            .requires(REDUCIBLE),
        &[SCALAR_PASSES, COMPACT],
    ),
    // Before specialization, which must see every float that can become a constant.
    IfChanged(
        unit_pass("promote-memory", optimize::promote_memory)
            .only_if(may_remove_accesses)
            .requires(REDUCIBLE),
        &[SCALAR_PASSES, COMPACT],
    ),
    IfChanged(
        unit_pass("forward-stores", optimize::forward_stores)
            .only_if(may_remove_accesses)
            .requires(REDUCIBLE),
        &[SCALAR_PASSES, COMPACT],
    ),
    IfChanged(
        unit_pass("dse", optimize::eliminate_dead_stores).only_if(may_remove_accesses),
        &[CLEANUP_PASSES, COMPACT],
    ),
    IfChanged(
        unit_pass("specialize-arguments", optimize::specialize_arguments).requires(REDUCIBLE),
        &[SCALAR_PASSES, COMPACT],
    ),
    IfChanged(
        unit_pass("coarsen", optimize::coarsen_threads)
            .only_if(|cx| may_remove_accesses(cx) && cx.get_variant().may_coarsen_x)
            .requires(REDUCIBLE),
        &[SCALAR_PASSES, COMPACT],
    ),
    Run(unit_pass("import-callees", optimize::import_callees)),
    IfChanged(
        unit_pass("infer-parameter-spaces", optimize::infer_parameter_spaces)
            .only_if(is_optimizing),
        &[INFER_ADDRESS_SPACES, CLEANUP_PASSES],
    ),
    IfChanged(unit_pass("partition-subgroups", legalize::partition_subgroups), &[CLEANUP_PASSES]),
    IfChanged(
        unit_pass("instrument", sanitize::instrument_module).only_if(|cx| cx.target.checked),
        &[
            // Enough rounds to fold a shadow through a loop, and then the check that uses it.
            CLEANUP_PASSES,
            CLEANUP_PASSES,
            CLEANUP_PASSES,
            CLEAR_UNCALLED_FUNCTIONS,
        ],
    ),
];

const LEGALIZATION_PASSES: &[Step] = &[
    Run(unit_pass("dispatch-generic-accesses", legalize::dispatch_generic_accesses)
        .establishes(Invariants::NO_GENERIC_ACCESSES)),
    Run(function_pass("expand-float-atomics", legalize::expand_float_atomics)
        .requires(Invariants::NO_GENERIC_ACCESSES)),
    Run(function_pass("split-unaligned-accesses", legalize::split_unaligned_accesses)
        .establishes(Invariants::ALIGNED_ACCESSES)),
    Run(unit_pass("mark-invariant-loads", optimize::mark_invariant_loads)
        .only_if(|cx| cx.optimize && cx.get_variant().distinct_buffers)
        .requires(PLAIN_ACCESSES)),
    Run(function_pass("licm", optimize::hoist_invariants)
        .only_if(is_optimizing_for_gpu)
        .requires(REDUCIBLE)),
    Run(function_pass("unroll-partial", optimize::unroll_partially)
        .only_if(|cx| {
            is_optimizing_for_gpu(cx)
                || cx.optimize && cx.target.workarounds.contains(Workarounds::SLOW_UNIFORM_LOOPS)
        })
        .requires(REDUCIBLE)),
    CLEANUP_PASSES,
    Run(function_pass("schedule-loads", optimize::schedule_loads)
        .only_if(is_optimizing_for_gpu)
        .requires(REDUCIBLE)),
    Run(function_pass("vectorize", optimize::vectorize_accesses)
        .only_if(is_optimizing)
        .requires(PLAIN_ACCESSES)),
    Run(function_pass("reroll-stores", optimize::reroll_stores)
        .only_if(|cx| cx.optimize && cx.target.tuning.cpu)
        .requires(PLAIN_ACCESSES)),
    Run(unit_pass("order-volatile-accesses", legalize::order_volatile_accesses)
        .requires(PLAIN_ACCESSES.union(REDUCIBLE))),
    Run(unit_pass("lower-pointers", legalize::lower_pointers)
        .requires(PLAIN_ACCESSES)
        .establishes(NO_POINTERS)),
    Run(function_pass("access-mapped-images", optimize::access_mapped_images)
        .only_if(|cx| !cx.get_variant().mapped_images.is_empty())
        .requires(NO_POINTERS)),
    IfChanged(
        unit_pass("propagate-constant-arguments", optimize::propagate_constant_arguments)
            .only_if(|cx| cx.optimize && cx.optimize_for_size)
            .requires(NO_POINTERS.union(REDUCIBLE)),
        &[
            CLEANUP_PASSES,
            CLEAR_UNCALLED_FUNCTIONS,
            Run(unit_pass("eliminate-dead-arguments", optimize::eliminate_dead_arguments)),
        ],
    ),
    IfChanged(
        unit_pass("select-real-calls", optimize::select_real_calls)
            .only_if(|cx| cx.target.tuning.real_calls),
        &[Run(function_pass("lower-switches", workarounds::switch_trees::lower_switches).only_if(
            |cx| cx.target.workarounds.contains(Workarounds::MISCOMPILES_SWITCHES_ON_ONE_VALUE),
        ))],
    ),
    IfChanged(
        unit_pass("merge-calls", optimize::merge_calls).requires(NO_POINTERS.union(REDUCIBLE)),
        &[CLEAR_UNCALLED_FUNCTIONS],
    ),
    Run(function_pass(
        "widen-narrow-integers",
        workarounds::narrow_integers::widen_narrow_integers,
    )
    .only_if(|cx| cx.target.workarounds.intersects(NARROW_INTEGER_BUGS))),
    CLEANUP_PASSES,
    // From here on nothing may simplify the code: that would undo the passes below.
    Run(function_pass("guard-divisions", legalize::guard_divisions)
        .establishes(Invariants::NO_SIGNED_REMAINDER)),
    Run(function_pass("lower-float-ops-to-fma", legalize::lower_float_ops_to_fma)),
    Run(function_pass("negate-doubles-as-bits", legalize::negate_doubles_as_bits)
        .only_if(|cx| !cx.target.tuning.cpu)),
    Run(function_pass("split-long-switches", legalize::split_long_switches)),
    Run(unit_pass("validate", legalize::validate_for_target).requires(REDUCIBLE)),
    Run(unit_pass("preserve-double-denormals", legalize::preserve_double_denormals)
        .only_if(|cx| cx.target.float_behavior(Type::F64).is_some_and(|double| !double.denormals))
        .requires(NO_POINTERS)),
    Run(unit_pass("emulate-doubles", legalize::emulate_doubles)
        .only_if(|cx| cx.target.features.emulates_double)),
    Run(unit_pass("lock-local-atomics", legalize::lock_local_atomics)
        .only_if(|cx| !cx.target.features.local_int64_atomics)
        .requires(NO_POINTERS)),
    Run(unit_pass(
        "shuffle-through-local-memory",
        workarounds::turnip::shuffle_through_local_memory,
    )
    .only_if(|cx| cx.target.workarounds.contains(Workarounds::COMPILES_SHUFFLES_SLOWLY))
    .requires(NO_POINTERS)),
    REPLACE_FAILED_OPERATIONS,
    Run(unit_pass(
        "separate-private-load-phis",
        workarounds::private_load_phis::separate_private_load_phis,
    )
    .only_if(|cx| cx.target.workarounds.contains(Workarounds::CRASHES_ON_PRIVATE_LOAD_PHI))
    .requires(NO_POINTERS)),
    Run(unit_pass(
        "insert-optimization-barriers",
        workarounds::nvidia::insert_optimization_barriers,
    )
    .only_if(|cx| cx.target.workarounds.intersects(workarounds::nvidia::IDIOM_BUGS))
    .requires(NO_POINTERS)),
    Run(function_pass(
        "separate-double-comparisons",
        workarounds::nvk::separate_double_comparisons,
    )
    .only_if(|cx| cx.target.workarounds.contains(Workarounds::CRASHES_ON_DOUBLE_COMPARISON_PAIR))),
    Run(function_pass("split-64-bit-phis", workarounds::nvk::split_64_bit_phis)
        .only_if(|cx| cx.target.workarounds.contains(Workarounds::CRASHES_ON_64_BIT_PHI))
        .requires(NO_POINTERS)),
    Run(function_pass("separate-packed-halves", workarounds::honeykrisp::separate_packed_halves)
        .only_if(|cx| cx.target.workarounds.contains(Workarounds::CRASHES_ON_64_BIT_PACKING))),
    Run(unit_pass("prevent-load-speculation", workarounds::lavapipe::prevent_load_speculation)
        .only_if(|cx| cx.target.workarounds.contains(Workarounds::SPECULATES_UNIFORM_LOADS))
        .requires(NO_POINTERS.union(REDUCIBLE))),
    // After the passes that take all arithmetic to be scalar.
    IfChanged(
        iterative_pass("pack-halves", optimize::pack_halves).only_if(|cx| {
            is_optimizing_for_gpu(cx)
                && cx.target.features.int64
                && cx.get_variant().faulty_operations.is_empty()
        }),
        &[DCE],
    ),
    Run(unit_pass("record-image-handle-effects", analysis::record_image_handle_effects)),
    Run(unit_pass("bind-image-arguments", legalize::bind_image_arguments)
        .only_if(|cx| !cx.target.features.descriptor_indexing)),
    Run(unit_pass("lower-dispatch-parameters", legalize::lower_dispatch_parameters)
        .requires(NO_POINTERS)
        .establishes(Invariants::ONLY_VULKAN_LEAVES)),
    // Types are lowered last, because the passes above may introduce any type.
    Run(function_pass("lower-narrow-storage", legalize::lower_narrow_storage)
        .only_if(|cx| cx.target.features.min_storage_bytes > 1)
        .requires(NO_POINTERS)),
    Run(unit_pass("split-64-bit-integers", legalize::split_64_bit_integers)
        .only_if(|cx| !cx.target.features.int64)
        .requires(Invariants::LEGAL)),
    Run(unit_pass("lower-narrow-integers", legalize::lower_narrow_integers)
        .only_if(|cx| !cx.target.features.narrow_integers)
        .requires(Invariants::LEGAL)),
    // For the 32-bit operations that those passes add.
    REPLACE_FAILED_OPERATIONS,
    Run(function_pass("inject-operation-faults", legalize::inject_operation_faults)
        .only_if(|cx| !cx.get_variant().faulty_operations.is_empty())),
];

fn is_optimizing(cx: PassContext) -> bool {
    cx.optimize
}

/// Checked mode reports a violation at the access that the source has.
fn may_remove_accesses(cx: PassContext) -> bool {
    cx.optimize && !cx.target.checked
}

fn is_optimizing_for_gpu(cx: PassContext) -> bool {
    cx.optimize && !cx.target.tuning.cpu
}
