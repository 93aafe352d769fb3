//! Dead code elimination: removes instructions and block parameters that no side effect depends on.

use crate::pipeline::PassContext;
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Op, Value};

pub fn eliminate_dead_code(body: &mut Body, _: PassContext) {
    let graph = ControlFlowGraph::new(body);
    let live = find_live_values(body, &graph);
    for block in body.blocks.keys() {
        if !graph.is_reachable(block) {
            body.blocks[block] = Default::default();
            continue;
        }
        body.blocks[block].insts.retain(|&value| live.contains(value));
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = body.blocks[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        }
        body.blocks[block].terminator = terminator;
    }
    for &block in &graph.order[1..] {
        body.blocks[block].params.retain(|&param| live.contains(param));
    }
}

fn find_live_values(body: &Body, graph: &ControlFlowGraph) -> EntitySet<Value> {
    let mut worklist = Vec::new();
    let mut positions = SecondaryMap::<Value, Option<(Block, u32)>>::new();
    for &block in &graph.order {
        let data = &body.blocks[block];
        (0..).zip(&data.params).for_each(|(index, &param)| positions[param] = Some((block, index)));
        worklist.extend(data.insts.iter().filter(|&&value| body[value].has_side_effects()));
        worklist.extend(data.terminator.operands());
    }
    let mut live = EntitySet::with_capacity(body.values.len());
    while let Some(value) = worklist.pop() {
        if !live.insert(value) {
            continue;
        }
        worklist.extend(&body[value].args);
        if body[value].op == Op::Param
            && let Some((block, index)) = positions[value]
        {
            worklist.extend(
                crate::analysis::get_incoming_edges(body, graph, block)
                    .map(|(_, edge)| edge.args[index as usize]),
            );
        }
    }
    live
}
