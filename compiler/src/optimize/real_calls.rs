//! Chooses the functions of a large shader that stay calls, on a driver that honors `DontInline`.
//!
//! Such a driver compiles each of them alone. That is much faster than compiling the one large loop
//! that `merge-calls` builds for other drivers.

use crate::analysis::{CallGraph, compute_expanded_size};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use cranelift_entity::SecondaryMap;

/// The size from which a function stays a call, once the driver has inlined its smaller callees.
const MIN_CALLED_SIZE: u64 = 30;

pub fn select_real_calls(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let graph = CallGraph::new(&unit.module);
    // The driver does not reconverge the work-items after a call, and a barrier then lets some pass.
    if !graph.is_too_large_to_inline() || graph.convergent.contains(PassUnit::ENTRY_POINT) {
        return Ok(false);
    }
    let mut inlined_sizes = SecondaryMap::new();
    for &id in graph.post_order.iter().filter(|&&id| id != PassUnit::ENTRY_POINT) {
        let body =
            unit.module.functions[id].body.as_ref().expect("a reachable function has a body");
        let size = compute_expanded_size(body, |callee| inlined_sizes[callee]);
        if size >= MIN_CALLED_SIZE {
            unit.real_calls.insert(id);
        } else {
            inlined_sizes[id] = size;
        }
    }
    Ok(!unit.real_calls.is_empty())
}
