//! CFG simplification: threads jumps, merges chains of blocks, and removes block parameters that
//! have only one value.

use crate::analysis::{find_defining_blocks, get_incoming_edges, get_taken_edge};
use crate::pipeline::PassContext;
use crate::transform_utils::Replacements;
use cranelift_entity::EntitySet;
use smallvec::SmallVec;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Body, Edge, Terminator, Value};

/// Returns whether values became known that may fold further.
pub fn simplify_cfg(body: &mut Body, _: PassContext) -> bool {
    if body.successors(body.entry()).next().is_none() {
        return false;
    }
    let threaded = thread_jumps(body);
    let graph = ControlFlowGraph::new(body);
    let mut replacements = Replacements::default();
    let found = find_trivial_params(body, &graph, &mut replacements);
    merge_blocks(body, &graph);
    if found {
        replacements.apply_to_body(body);
    }
    threaded || found
}

/// Redirects each edge past a block whose only effect for it is a known successor.
fn thread_jumps(body: &mut Body) -> bool {
    let graph = ControlFlowGraph::new(body);
    let defining_blocks = find_defining_blocks(body, &graph);
    let mut has_live_outs = EntitySet::new();
    for &block in &graph.order {
        has_live_outs.extend(
            body.uses(block)
                .filter_map(|value| defining_blocks[value].expand())
                .filter(|&defining_block| defining_block != block),
        );
    }
    let mut decided = false;
    // Last blocks first, so that a chain of empty blocks is crossed in one step.
    for &block in graph.order.iter().rev() {
        for index in 0..body.blocks[block].terminator.edges().len() {
            let edge = body.blocks[block].terminator.edges()[index].clone();
            // Bypassing a header could merge two loops, and so prevent reconvergence.
            if !has_live_outs.contains(edge.to)
                && !graph.is_loop_header(edge.to)
                && let Some(next_edge) = find_threaded_edge(body, &edge)
            {
                decided |= !matches!(body.blocks[edge.to].terminator, Terminator::Jump(_));
                body.blocks[block].terminator.edges_mut()[index] = next_edge;
            }
        }
    }
    decided
}

/// The edge that follows `edge`, if every instruction of its target folds to a constant.
fn find_threaded_edge(body: &mut Body, edge: &Edge) -> Option<Edge> {
    const MAX_INSTS: usize = 3;
    let data = &body.blocks[edge.to];
    if data.insts.len() > MAX_INSTS {
        return None;
    }
    let mut known: SmallVec<_, 8> =
        data.params.iter().copied().zip(edge.args.iter().copied()).collect();
    let lookup = |known: &[(Value, Value)], value| {
        known.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
    };
    for value in data.insts.clone() {
        let bits = body.evaluate(&body[value], |arg| body.as_constant(lookup(&known, arg)))?;
        known.push((value, body.constant(body[value].ty, bits)));
    }
    let next_edge = match &body.blocks[edge.to].terminator {
        Terminator::Jump(next_edge) => next_edge,
        terminator => get_taken_edge(
            terminator,
            body.as_constant(lookup(&known, *terminator.operands().first()?))?,
        )?,
    };
    Some(Edge {
        to: next_edge.to,
        args: next_edge.args.iter().map(|&arg| lookup(&known, arg)).collect(),
    })
}

fn find_trivial_params(
    body: &Body,
    graph: &ControlFlowGraph,
    replacements: &mut Replacements,
) -> bool {
    let (mut found, mut again) = (false, true);
    while std::mem::take(&mut again) {
        for &block in &graph.order[1..] {
            for (index, &param) in body.blocks[block].params.iter().enumerate() {
                let values = get_incoming_edges(body, graph, block)
                    .map(|(_, edge)| replacements.get(edge.args[index]));
                let mut others = values.filter(|&value| value != param);
                if replacements.get(param) == param
                    && let Some(only) = others.next()
                    && others.all(|value| value == only)
                {
                    replacements.set(param, only);
                    (found, again) = (true, true);
                }
            }
        }
    }
    found
}

/// Appends a block to its only predecessor. Its parameters are trivial, and so replaced already.
fn merge_blocks(body: &mut Body, graph: &ControlFlowGraph) {
    for &block in &graph.order {
        while let Terminator::Jump(edge) = &body.blocks[block].terminator
            && graph.predecessors(edge.to).len() == 1
        {
            let next = edge.to;
            let next = std::mem::take(&mut body.blocks[next]);
            body.blocks[block].insts.extend(next.insts);
            body.blocks[block].terminator = next.terminator;
        }
    }
}
