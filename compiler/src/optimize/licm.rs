//! Loop-invariant code motion.
//!
//! A Vulkan driver does this too, but it cannot hoist loads, since it has no alias information.

use crate::pipeline::PassContext;
use crate::transform_utils::insert_preheader;
use rustc_hash::FxHashSet;
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Body, Flags, Inst, Op};

/// Also gives each innermost loop a preheader.
pub fn hoist_invariants(body: &mut Body, _: PassContext) {
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    for id in loops.innermost_loops() {
        let data = &loops.all[id];
        let preheader = insert_preheader(body, &graph, &loops, id);

        let writes = data
            .blocks
            .iter()
            .flat_map(|&block| &body.blocks[block].insts)
            .any(|&value| body[value].has_side_effects());
        let is_invariant_load = |inst: &Inst| {
            matches!(inst.op, Op::Load(_))
                && !inst.has_side_effects()
                && (!writes || inst.flags.contains(Flags::INVARIANT))
        };
        let mut loop_variant = FxHashSet::default();
        for &block in &data.blocks {
            loop_variant.extend(body.blocks[block].params.iter().copied());
            for value in std::mem::take(&mut body.blocks[block].insts) {
                let inst = &body[value];
                // Only the header is certain to execute, and a load elsewhere might fault.
                let may_move = inst.op.is_pure() || block == data.header && is_invariant_load(inst);
                let moves = may_move && !inst.args.iter().any(|arg| loop_variant.contains(arg));
                loop_variant.extend((!moves).then_some(value));
                body.blocks[if moves { preheader } else { block }].insts.push(value);
            }
        }
    }
}
