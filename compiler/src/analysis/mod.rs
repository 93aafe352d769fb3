//! The analyses that passes share. Dominators and loops are in [`vulcl_ir::graph`].

mod alias;
mod call_graph;
mod image_handles;
mod induction;
mod kernel_info;
mod known_bits;
mod memory_effects;
mod points_to;
mod polynomials;
mod symbolic;
mod uniformity;
mod users;

pub use alias::{AliasAnalysis, MemoryAccess, MemoryLocation};
pub use call_graph::{CallGraph, MAX_EXPANDED_SIZE, compute_expanded_size, get_callees};
pub use image_handles::{find_image_argument, record_image_handle_effects};
pub use induction::{
    CountedLoop, compute_header_visit_count, find_constant_per_iteration, find_defined_values,
};
pub use kernel_info::{compute_resource_usage, compute_work_group_usage, visit_reachable_values};
pub use known_bits::KnownBits;
pub use memory_effects::{MemoryEffects, collect_global_effects, compute_memory_effects};
pub use points_to::{AliasClass, MemoryObject, PointsTo};
pub use polynomials::Polynomials;
pub use symbolic::{Iteration, SymbolicEvaluator};
pub use uniformity::{DivergenceSource, Uniformity};
pub use users::{Users, find_values};

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Edge, Inst, Op, Terminator, Type, Value};

/// The block that defines each value of the reachable blocks.
pub fn find_defining_blocks(
    body: &Body,
    graph: &ControlFlowGraph,
) -> SecondaryMap<Value, PackedOption<Block>> {
    let mut defining_blocks = SecondaryMap::with_capacity(body.values.len());
    for &block in &graph.order {
        for &value in body.blocks[block].params.iter().chain(&body.blocks[block].insts) {
            defining_blocks[value] = block.into();
        }
    }
    defining_blocks
}

/// Calls `visit` with each block parameter and each value that an edge gives it.
pub fn for_each_edge_argument(body: &Body, mut visit: impl FnMut(Value, Value)) {
    for edge in body.blocks.values().flat_map(|block| block.terminator.edges()) {
        body.blocks[edge.to]
            .params
            .iter()
            .zip(&edge.args)
            .for_each(|(&param, &arg)| visit(param, arg));
    }
}

/// `pointer` without the offsets that are added to it.
pub fn find_base_pointer(body: &Body, mut pointer: Value) -> Value {
    while body[pointer].op == Op::PtrAdd {
        pointer = body[pointer].args[0];
    }
    pointer
}

/// Splits a pointer into a base and a constant offset from it.
pub fn split_constant_offset(body: &Body, pointer: Value) -> (Value, i64) {
    let inst = &body[pointer];
    if inst.op == Op::PtrAdd
        && let Some(bits) = body.as_constant(inst.args[1])
    {
        return (inst.args[0], body[inst.args[1]].ty.sign_extend(bits));
    }
    (pointer, 0)
}

/// The type that a load, store or atomic reads or writes.
pub fn get_accessed_type(body: &Body, access: &Inst) -> Type {
    if access.ty == Type::Void { body[access.args[1]].ty } else { access.ty }
}

/// The edges that lead to `block`, with their sources.
pub fn get_incoming_edges<'a>(
    body: &'a Body,
    graph: &'a ControlFlowGraph,
    block: Block,
) -> impl Iterator<Item = (Block, &'a Edge)> {
    graph.predecessors(block).chunk_by(|a, b| a == b).flat_map(move |sources| {
        let edges = body.blocks[sources[0]].terminator.edges().iter();
        edges.filter(move |edge| edge.to == block).map(|edge| (sources[0], edge))
    })
}

/// The edge that `terminator` takes when its operand equals `bits`.
pub fn get_taken_edge(terminator: &Terminator, bits: u64) -> Option<&Edge> {
    match terminator {
        Terminator::Branch(_, edges) => Some(&edges[usize::from(bits == 0)]),
        Terminator::Switch { cases, edges, .. } => {
            Some(&edges[cases.iter().position(|&case| case == bits).unwrap_or(cases.len())])
        }
        _ => None,
    }
}
