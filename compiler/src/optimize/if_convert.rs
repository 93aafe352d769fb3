//! If-conversion: speculates short arms of a branch. `c ? a : b` becomes a select, and `a && b` one
//! condition, which structured control flow can then express without a selector variable.

use crate::pipeline::PassContext;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Builder, Edge, Op, Terminator, Value};

/// The size limit of an arm that is speculated.
const MAX_ARM_INSTS: usize = 6;

pub fn convert_branches_to_selects(body: &mut Body, _: PassContext) -> bool {
    let graph = ControlFlowGraph::new(body);
    let mut changed = false;
    for &block in graph.order.iter().rev() {
        let mut b = Builder::at(block, body);
        while convert_diamond(&mut b, &graph).or_else(|| merge_conditions(&mut b, &graph)).is_some()
        {
            changed = true;
        }
    }
    changed
}

/// The terminator of the target of `edge`, if that block has no other predecessor and is cheap.
fn get_speculatable_terminator<'a>(
    body: &'a Body,
    graph: &ControlFlowGraph,
    edge: &Edge,
) -> Option<&'a Terminator> {
    let is_cheap = |op: Op| {
        op.is_pure()
            && !matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::Sqrt)
    };
    let arm = &body.blocks[edge.to];
    let fits = graph.predecessors(edge.to).len() == 1
        && arm.params.is_empty()
        && arm.insts.len() <= MAX_ARM_INSTS;
    (fits && arm.insts.iter().all(|&value| is_cheap(body[value].op))).then_some(&arm.terminator)
}

fn speculate_block(b: &mut Builder, arm: Block) {
    let arm = std::mem::take(&mut b.body.blocks[arm]);
    b.body.blocks[b.block].insts.extend(arm.insts);
}

/// Merges two edges with the same target, and selects between their arguments.
fn merge_edges(b: &mut Builder, condition: Value, if_true: &Edge, if_false: &Edge) -> Edge {
    let choose = |(&if_true, &if_false)| {
        if if_true == if_false { if_true } else { b.select(condition, if_true, if_false) }
    };
    Edge { to: if_true.to, args: if_true.args.iter().zip(&if_false.args).map(choose).collect() }
}

/// Converts a branch whose arms reconverge immediately.
fn convert_diamond(b: &mut Builder, graph: &ControlFlowGraph) -> Option<()> {
    let Terminator::Branch(condition, edges) = b.body.blocks[b.block].terminator.clone() else {
        return None;
    };
    let get_paths = |edge: &Edge| {
        let next_edge = match get_speculatable_terminator(b.body, graph, edge) {
            Some(Terminator::Jump(next_edge)) => Some((Some(edge.to), next_edge.clone())),
            _ => None,
        };
        [Some((None, edge.clone())), next_edge].into_iter().flatten()
    };
    let mut pairs = get_paths(&edges[0])
        .flat_map(|if_true| get_paths(&edges[1]).map(move |if_false| (if_true.clone(), if_false)));
    let (if_true, if_false) = pairs.find(|(if_true, if_false)| if_true.1.to == if_false.1.to)?;
    drop(pairs);
    [if_true.0, if_false.0].into_iter().flatten().for_each(|arm| speculate_block(b, arm));
    let edge = merge_edges(b, condition, &if_true.1, &if_false.1);
    b.terminate(Terminator::Jump(edge));
    Some(())
}

/// Merges a branch with a second one in one of its arms, if they share a target.
fn merge_conditions(b: &mut Builder, graph: &ControlFlowGraph) -> Option<()> {
    let Terminator::Branch(first, outer) = b.body.blocks[b.block].terminator.clone() else {
        return None;
    };
    let (side, second, inner, shared) = (0..2).find_map(|side| {
        let Terminator::Branch(second, inner) =
            get_speculatable_terminator(b.body, graph, &outer[side])?
        else {
            return None;
        };
        let shared = inner.iter().position(|edge| edge.to == outer[1 - side].to)?;
        Some((side, *second, inner.clone(), shared))
    })?;
    speculate_block(b, outer[side].to);
    let first_holds = if side == 0 { first } else { b.not(first) };
    let second_holds = if shared == 1 { second } else { b.not(second) };
    let both = b.binary(Op::And, first_holds, second_holds);
    let otherwise = merge_edges(b, first_holds, &inner[shared], &outer[1 - side]);
    b.branch(both, inner[1 - shared].clone(), otherwise);
    Some(())
}
