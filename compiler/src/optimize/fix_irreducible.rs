//! Gives every loop one entry, without copying code.
//!
//! A cycle with several entries gets a new header that receives all edges to them and dispatches on
//! a selector. Definitions still dominate their uses, since every entry of a cycle already reaches
//! all of it.

use crate::pipeline::PassContext;
use rustc_hash::FxHashSet;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Edge, Terminator, Type, Values};

pub fn make_reducible(body: &mut Body, _: PassContext) {
    loop {
        let graph = ControlFlowGraph::new(body);
        let cycles = find_disjoint_cycles(body, &graph);
        if cycles.is_empty() {
            return;
        }
        cycles.iter().for_each(|entries| add_header(body, &graph, entries));
    }
}

/// The entries of some cycles that have several, and that share no block.
fn find_disjoint_cycles(body: &Body, graph: &ControlFlowGraph) -> Vec<Vec<Block>> {
    let (mut taken, mut cycles) = (FxHashSet::default(), Vec::new());
    for (from, to) in
        graph.order.iter().flat_map(|&from| body.successors(from).map(move |to| (from, to)))
    {
        if graph.rpo_index(to) > graph.rpo_index(from)
            || graph.dominates(to, from)
            || taken.contains(&to)
        {
            continue;
        }
        let cycle = find_cycle(body, graph, to, graph.find_common_dominator(from, to));
        if cycle.is_disjoint(&taken) {
            let is_entry =
                |&block: &Block| graph.predecessors(block).iter().any(|from| !cycle.contains(from));
            let mut entries: Vec<_> = cycle.iter().copied().filter(is_entry).collect();
            entries.sort_unstable();
            cycles.push(entries);
        }
        taken.extend(cycle);
    }
    cycles
}

/// The blocks on a cycle with `start` that stays strictly below `top` in the dominator tree.
fn find_cycle(body: &Body, graph: &ControlFlowGraph, start: Block, top: Block) -> FxHashSet<Block> {
    let flood = |next: &dyn Fn(Block) -> Vec<Block>| {
        let (mut seen, mut worklist) = (FxHashSet::default(), vec![start]);
        while let Some(block) = worklist.pop() {
            if block != top && graph.dominates(top, block) && seen.insert(block) {
                worklist.extend(next(block));
            }
        }
        seen
    };
    let behind = flood(&|block| graph.predecessors(block).to_vec());
    flood(&|block| body.successors(block).filter(|to| behind.contains(to)).collect())
}

fn add_header(body: &mut Body, graph: &ControlFlowGraph, entries: &[Block]) {
    let header = body.add_block(&[Type::I32]);
    let selector = body.blocks[header].params[0];
    let mut next_edge = Vec::new();
    for &entry in entries {
        let params = body.blocks[entry].params.clone();
        next_edge.push(Edge {
            to: entry,
            args: params.iter().map(|&param| body.add_param(header, body[param].ty)).collect(),
        });
    }
    for &block in entries.iter().flat_map(|&entry| graph.predecessors(entry)) {
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let Some(chosen) = entries.iter().position(|&entry| entry == edge.to) else { continue };
            let mut args = Values::from(&[body.constant(Type::I32, chosen as u64)]);
            for other in &next_edge {
                if other.to == edge.to {
                    args.extend(&edge.args);
                } else {
                    args.extend(other.args.iter().map(|&param| body.undef(body[param].ty)));
                }
            }
            *edge = Edge { to: header, args };
        }
        body.blocks[block].terminator = terminator;
    }
    body.blocks[header].terminator = Terminator::Switch {
        selector,
        cases: (0..entries.len() as u64 - 1).collect(),
        edges: next_edge,
    };
}
