//! Moves the read-only loads of a loop iteration above its branches.
//!
//! A driver cannot do that, because it does not know that the load is certain to execute. After
//! unrolling, the loads of all iterations are then in flight at once, and not one after the other.

use crate::analysis::find_defined_values;
use crate::pipeline::PassContext;
use rustc_hash::FxHashSet;
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Block, Body, Flags, Op, Value};

/// The bytes that the moved loads may hold in registers. A large launch needs occupancy more.
const LARGE_LAUNCH_BYTES: u32 = 64;
const SMALL_LAUNCH_BYTES: u32 = 256;
/// The depth limit of an address computation.
const MAX_DEPTH: u32 = 24;

pub fn schedule_loads(body: &mut Body, cx: PassContext) {
    let is_large = cx.variant.is_some_and(|variant| variant.may_coarsen_x);
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    for id in loops.innermost_loops() {
        let data = &loops.all[id];
        let latches = graph.predecessors(data.header).iter().filter(|&&b| loops.contains(id, b));
        let always_runs =
            |&block: &Block| latches.clone().all(|&latch| graph.dominates(block, latch));
        let spine = Vec::from_iter(data.blocks[1..].iter().copied().filter(always_runs));
        if let [top, ref later @ ..] = spine[..]
            && loops.exiting_blocks(body, id).eq([data.header])
        {
            let below_top =
                data.blocks.iter().copied().filter(|&b| b != top && graph.dominates(top, b));
            let mut motion = CodeMotion {
                unavailable: find_defined_values(body, &below_top.collect::<Vec<_>>()),
                remaining_bytes: if is_large { LARGE_LAUNCH_BYTES } else { SMALL_LAUNCH_BYTES },
                moved: Vec::new(),
            };
            motion.select_loads(body, later);
            for &block in &data.blocks {
                if block != top && graph.dominates(top, block) {
                    body.blocks[block].insts.retain(|value| motion.unavailable.contains(value));
                }
            }
            body.blocks[top].insts.extend(motion.moved);
        }
    }
}

struct CodeMotion {
    /// The loop's values that are defined after the end of the destination block.
    unavailable: FxHashSet<Value>,
    remaining_bytes: u32,
    /// Definitions precede uses.
    moved: Vec<Value>,
}

impl CodeMotion {
    fn select_loads(&mut self, body: &Body, blocks: &[Block]) {
        for &value in blocks.iter().flat_map(|&block| &body.blocks[block].insts) {
            let (inst, mut slice) = (&body[value], Vec::new());
            let bytes = inst.ty.bytes().max(4) * u32::from(inst.component_count);
            if matches!(inst.op, Op::Load(_))
                && inst.flags.contains(Flags::INVARIANT)
                && bytes <= self.remaining_bytes
                && self.collect_slice(body, inst.args[0], MAX_DEPTH, &mut slice)
            {
                self.remaining_bytes -= bytes;
                slice.push(value);
                slice.iter().for_each(|value| _ = self.unavailable.remove(value));
                self.moved.extend(slice);
            }
        }
    }

    /// Adds the instructions that must move for `value` to be available. Returns whether all can.
    fn collect_slice(&self, body: &Body, value: Value, depth: u32, slice: &mut Vec<Value>) -> bool {
        if !self.unavailable.contains(&value) || slice.contains(&value) {
            return true;
        }
        let inst = &body[value];
        let can_move = depth > 0
            && inst.op.is_pure()
            && inst.args.iter().all(|&arg| self.collect_slice(body, arg, depth - 1, slice));
        slice.push(value);
        can_move
    }
}
