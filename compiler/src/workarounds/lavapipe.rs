//! The workaround for lavapipe's speculative loads.
//!
//! It executes a load from a uniform address even when no work-item is active: in a short branch
//! that none takes, or once more after a loop. The address may then be null or out of bounds.
//! Loads from divergent addresses are masked correctly. An atomic load is a plain load there.

use crate::analysis::{DivergenceSource, Uniformity, Users};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{
    Rewrite, build_divergent_zero, make_opaque, prepend_insts, rewrite_insts,
};
use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{
    Array, ArrayData, AtomicOp, Block, Body, Builder, DispatchParameter, Inst, Op, Space,
    SubgroupOp, Type, Value,
};

/// Makes each conditional load safe. A uniform global address is redirected to the program's
/// variables if no work-item is active, and a uniform local index is clamped. Any other address is
/// made divergent for the driver too, which costs a load per work-item.
pub fn prevent_load_speculation(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let module = &mut unit.module;
    for (id, function) in &mut module.functions {
        if let Some(body) = &mut function.body {
            guard_loads(body, id == PassUnit::ENTRY_POINT, &module.arrays);
        }
    }
    Ok(false)
}

fn guard_loads(body: &mut Body, is_entry_point: bool, arrays: &PrimaryMap<Array, ArrayData>) {
    let entry = body.entry();
    let unconditional =
        if is_entry_point { find_unconditional_blocks(body) } else { EntitySet::new() };
    // This driver is also twice as slow where a local load shares its index with a store.
    let stores = body.insts().filter(|inst| matches!(inst.op, Op::StoreElement(_)));
    let stored_indices: FxHashSet<_> = stores.map(|store| store.args[0]).collect();
    let needs_guard = |block: Block, inst: &Inst| match inst.op {
        Op::LoadElement(array) if arrays[array].space == Space::Local => {
            !unconditional.contains(block)
                || block != entry && stored_indices.contains(&inst.args[0])
        }
        Op::Load(_) | Op::Atomic(AtomicOp::Load) | Op::AtomicElement(AtomicOp::Load, _) => {
            !unconditional.contains(block)
        }
        _ => false,
    };
    let has_guarded_load = |block: Block| {
        body.blocks[block].insts.iter().any(|&value| needs_guard(block, &body[value]))
    };
    if !body.blocks.keys().any(has_guarded_load) {
        return;
    }
    let uniformity = Uniformity::new(body, &Users::new(body), DivergenceSource::WorkItemIds);
    let zero = prepend_insts(body, entry, build_divergent_zero);
    let mut activity_tests = FxHashMap::default();
    rewrite_insts(body, |b, value| {
        if needs_guard(b.block, &b.body[value]) {
            let address = b.body[value].args[0];
            b.body[value].args[0] = match b.body[value].op {
                Op::LoadElement(array) if !uniformity.is_divergent(value) => {
                    b.binary_const(Op::UMin, address, (arrays[array].length - 1).into())
                }
                Op::Load(_) if !uniformity.is_divergent(value) => {
                    let is_active =
                        *activity_tests.entry(b.block).or_insert_with(|| build_activity_test(b));
                    let globals =
                        b.op(Op::DispatchParameter(DispatchParameter::Globals), Type::I64, &[]);
                    b.select(is_active, address, globals)
                }
                _ => make_opaque(b, address, zero),
            };
        }
        Rewrite::Keep
    });
}

/// Whether any work-item of the sub-group is active. Lavapipe's have fewer than 32.
fn build_activity_test(b: &mut Builder) -> Value {
    let always = b.constant(Type::Bool, 1);
    let ballot = b.push_vector_op(Op::Subgroup(SubgroupOp::Ballot), Type::I32, 4, &[always]);
    b.binary_const(Op::Ne, ballot[0], 0)
}

/// The blocks outside loops that lie on every path to the function's end.
fn find_unconditional_blocks(body: &Body) -> EntitySet<Block> {
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let exits =
        graph.order.iter().copied().filter(|&block| body.successors(block).next().is_none());
    let last = exits.reduce(|a, b| graph.find_common_dominator(a, b)).unwrap_or(body.entry());
    let dominators = std::iter::successors(Some(last), |&block| graph.immediate_dominator(block));
    let mut blocks = EntitySet::new();
    blocks.extend(dominators.filter(|&block| loops.innermost(block).is_none()));
    blocks
}
