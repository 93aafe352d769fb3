//! The optimization passes. They handle what a Vulkan driver cannot analyze: calls, private memory,
//! address spaces and aliasing. Scheduling and register allocation are left to the driver.

mod address_spaces;
mod atomic_idiom;
mod callees;
mod coarsen;
mod contract;
mod dce;
mod fix_irreducible;
mod forward_stores;
mod if_convert;
mod inline;
mod interprocedural;
mod invariant_loads;
mod licm;
mod loop_alignment;
mod mapped_images;
mod merge_calls;
mod pack_halves;
mod promote_memory;
mod real_calls;
mod reroll_stores;
mod retype_params;
mod schedule_loads;
mod simplify;
mod simplify_cfg;
mod specialize;
mod sroa;
mod unroll;
mod unroll_partial;
mod vectorize;

pub use address_spaces::infer_address_spaces;
pub use atomic_idiom::form_float_atomics;
pub use callees::{clear_uncalled_functions, import_callees};
pub use coarsen::{Coarsening, coarsen_threads};
pub use contract::{fuse_across_statements, fuse_multiply_adds};
pub use dce::eliminate_dead_code;
pub use fix_irreducible::make_reducible;
pub use forward_stores::{eliminate_dead_stores, forward_stores};
pub use if_convert::convert_branches_to_selects;
pub use inline::inline_calls;
pub use interprocedural::{
    eliminate_dead_arguments, infer_parameter_spaces, propagate_constant_arguments,
};
pub use invariant_loads::mark_invariant_loads;
pub use licm::hoist_invariants;
pub use mapped_images::access_mapped_images;
pub use merge_calls::merge_calls;
pub use pack_halves::pack_halves;
pub use promote_memory::promote_memory;
pub use real_calls::select_real_calls;
pub use reroll_stores::reroll_stores;
pub use retype_params::retype_params;
pub use schedule_loads::schedule_loads;
pub use simplify::simplify_body;
pub use simplify_cfg::simplify_cfg;
pub use specialize::specialize_arguments;
pub use sroa::promote_slots;
pub use unroll::unroll_loops;
pub use unroll_partial::unroll_partially;
pub use vectorize::vectorize_accesses;
