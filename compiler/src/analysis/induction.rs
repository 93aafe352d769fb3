//! Induction variables and trip counts.
//!
//! [`CountedLoop`] describes a loop symbolically, and [`compute_header_visit_count`] evaluates one
//! whose exit depends on constants alone.

use super::{get_incoming_edges, get_taken_edge};
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Op, Terminator, Value};

/// A loop whose only exit is in its header, where it compares an induction variable that moves
/// by an invariant step toward an invariant limit.
pub struct CountedLoop {
    /// The index of the header's edge that stays in the loop.
    pub body_edge: usize,
    /// The induction variable's index among the header's parameters.
    pub counter_index: usize,
    pub counter: Value,
    pub limit: Value,
    /// A constant step is a magnitude. Any other has the sign that the source gave it.
    pub step: Value,
    pub counts_down: bool,
}

impl CountedLoop {
    pub fn new(body: &mut Body, graph: &ControlFlowGraph, loops: &Loops, id: Loop) -> Option<Self> {
        let data = &loops.all[id];
        let header = &body.blocks[data.header];
        let Terminator::Branch(condition, edges) = &header.terminator else { return None };
        if !loops.exiting_blocks(body, id).eq([data.header]) {
            return None;
        }
        let defined_in_loop = find_defined_values(body, &data.blocks);
        let (comparison, body_edge) =
            (body[*condition].op, usize::from(!loops.contains(id, edges[0].to)));
        // The loop continues while `low < high`, `low <= high` or `low != high`.
        let (low, high) = match (comparison, &body[*condition].args[..], body_edge) {
            (Op::SLt | Op::SLe | Op::ULt | Op::ULe | Op::Ne, &[a, b], 0) => (a, b),
            (Op::SLt | Op::SLe | Op::ULt | Op::ULe | Op::Eq, &[a, b], 1) => (b, a),
            _ => return None,
        };
        let (counter, limit) =
            if defined_in_loop.contains(&low) { (low, high) } else { (high, low) };
        let ty = Some(body[counter].ty).filter(|ty| ty.is_int())?;
        let counter_index = header.params.iter().position(|&param| param == counter)?;
        let next_values: Vec<_> = get_incoming_edges(body, graph, data.header)
            .filter(|&(from, _)| loops.contains(id, from))
            .map(|(_, edge)| edge.args[counter_index])
            .collect();
        let next = *next_values.first().filter(|&first| next_values.iter().all(|v| v == first))?;
        let (step, subtracts) = match (body[next].op, &body[next].args[..]) {
            (Op::Add, &[a, step] | &[step, a]) if a == counter => (step, false),
            (Op::Sub, &[a, step]) if a == counter => (step, true),
            _ => return None,
        };
        let (step, counts_down) = match body.as_constant(step) {
            Some(bits) if ty.sign_extend(bits) < 0 => {
                (body.constant(ty, bits.wrapping_neg()), !subtracts)
            }
            _ => (step, subtracts),
        };
        let approaches_limit =
            matches!(comparison, Op::Eq | Op::Ne) || counts_down == (counter == high);
        let is_invariant = |value| !defined_in_loop.contains(&value);
        (approaches_limit && is_invariant(limit) && is_invariant(step)).then_some(CountedLoop {
            body_edge,
            counter_index,
            counter,
            limit,
            step,
            counts_down,
        })
    }
}

/// The parameters and instructions of `blocks`.
pub fn find_defined_values(body: &Body, blocks: &[Block]) -> FxHashSet<Value> {
    let blocks = blocks.iter().map(|&block| &body.blocks[block]);
    blocks.flat_map(|data| data.params.iter().chain(&data.insts)).copied().collect()
}

/// The values of a loop that depend only on counters and constants, so that unrolling folds them.
pub fn find_constant_per_iteration(
    body: &Body,
    graph: &ControlFlowGraph,
    blocks: &[Block],
) -> FxHashSet<Value> {
    let mut counted = FxHashSet::default();
    let is_known = |counted: &FxHashSet<Value>, value: Value| {
        counted.contains(&value) || matches!(body[value].op, Op::Const(_) | Op::StackSlot(_))
    };
    for &block in blocks {
        let entry =
            get_incoming_edges(body, graph, block).next().filter(|_| graph.is_loop_header(block));
        for (&param, &first) in
            body.blocks[block].params.iter().zip(entry.iter().flat_map(|(_, edge)| &edge.args))
        {
            counted.extend(
                (is_known(&counted, first) || body[first].ty.space().is_some()).then_some(param),
            );
        }
        for &value in &body.blocks[block].insts {
            let inst = &body[value];
            let is_counted =
                inst.op.is_pure() && inst.args.iter().all(|&arg| is_known(&counted, arg));
            counted.extend(is_counted.then_some(value));
        }
    }
    counted
}

/// Interprets the loop's constant values until an exit is certain to be taken.
pub fn compute_header_visit_count(
    body: &Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    id: Loop,
    max: usize,
) -> Option<usize> {
    let data = &loops.all[id];
    if max < 2 {
        return None;
    }
    let (latches, entries): (Vec<_>, Vec<_>) = get_incoming_edges(body, graph, data.header)
        .partition(|&(from, _)| loops.contains(id, from));
    let runs_always =
        |&block: &Block| latches.iter().all(|&(latch, _)| graph.dominates(block, latch));
    let tests: Vec<_> = loops.exiting_blocks(body, id).filter(runs_always).collect();

    let mut known = IterationValues { body, bits: FxHashMap::default() };
    for visit in 1..=max {
        let edges = if visit == 1 { &entries } else { &latches };
        let params = body.blocks[data.header].params.iter().enumerate().map(|(index, &param)| {
            let bits = known.get(edges[0].1.args[index]);
            (
                param,
                bits.filter(|_| {
                    edges[1..].iter().all(|(_, edge)| known.get(edge.args[index]) == bits)
                }),
            )
        });
        known.bits = params.collect();
        let exits = tests.iter().map(|&block| &body.blocks[block].terminator);
        let taken: Vec<_> = exits
            .filter_map(|terminator| {
                get_taken_edge(terminator, known.get(*terminator.operands().first()?)?)
            })
            .collect();
        if taken.is_empty() {
            return None;
        } else if taken.iter().any(|edge| !loops.contains(id, edge.to)) {
            return Some(visit);
        }
    }
    None
}

/// The known values of one iteration.
struct IterationValues<'a> {
    body: &'a Body,
    bits: FxHashMap<Value, Option<u64>>,
}

impl IterationValues<'_> {
    fn get(&mut self, value: Value) -> Option<u64> {
        if let Some(&bits) = self.bits.get(&value) {
            return bits;
        }
        let (body, inst) = (self.body, &self.body[value]);
        let bits = match inst.op {
            Op::Const(bits) => Some(bits),
            // A synthetic address suffices for pointers that iterate over one slot.
            Op::StackSlot(slot) => Some((slot.index() as u64 + 1) << 32),
            Op::SpaceCast => self.get(inst.args[0]),
            _ => body.evaluate(inst, |arg| self.get(arg)),
        };
        self.bits.insert(value, bits);
        bits
    }
}
