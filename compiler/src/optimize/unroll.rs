//! Fully unrolls loops with a constant trip count, especially those that index private memory.
//!
//! The loop is peeled once per iteration, and `simplify` removes the exit tests. The last copy is
//! still a loop, so correctness does not depend on the computed count.

use crate::analysis::{compute_header_visit_count, find_base_pointer, find_constant_per_iteration};
use crate::pipeline::PassContext;
use crate::transform_utils::{Copier, demote_values, redirect_edges};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Inst, Op, Target, Type, Unroll, Value, Workarounds};

// The size limits of one unrolled loop.
const REQUESTED_SIZE: usize = 32_768;
const PRIVATE_MEMORY_SIZE: usize = 8192;
const GPU_SIZE: usize = 768;
const CPU_SIZE: usize = 192;
const SLOW_LOOP_SIZE: usize = 512;
/// The size limit of a function.
const MAX_FUNCTION_SIZE: usize = 150_000;

pub fn unroll_loops(body: &mut Body, cx: PassContext) -> bool {
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let mut remaining_budget = MAX_FUNCTION_SIZE.saturating_sub(body.inst_count());
    // The loop to unroll for each block. An outer loop is unrolled in a later round than its inner
    // ones.
    let mut chosen = SecondaryMap::<Block, Option<Loop>>::new();
    let mut plan = Vec::new();
    for (id, data) in &loops.all {
        if data.blocks.iter().any(|&block| chosen[block].is_some()) {
            continue;
        }
        let size: usize = data.blocks.iter().map(|&block| body.blocks[block].insts.len() + 1).sum();
        // The last execution of the header only exits.
        let max_visits = get_max_trip_count(body, &graph, &loops, id, size, cx.target)
            .min(remaining_budget / size)
            + 1;
        if let Some(visits) = compute_header_visit_count(body, &graph, &loops, id, max_visits) {
            remaining_budget = remaining_budget.saturating_sub(visits * size);
            data.blocks.iter().for_each(|&block| chosen[block] = Some(id));
            plan.push((id, visits));
        }
    }
    if plan.is_empty() {
        return false;
    }
    demote_live_outs(body, &graph, &chosen);
    let snapshot = body.clone();
    let mut copier = Copier::within_function(&snapshot);
    for (id, visits) in plan {
        peel_iterations(body, &mut copier, &loops.all[id].blocks, visits);
    }
    true
}

fn get_max_trip_count(
    body: &Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    id: Loop,
    size: usize,
    target: &Target,
) -> usize {
    let data = &loops.all[id];
    let counted = find_constant_per_iteration(body, graph, &data.blocks);
    let is_counted = |value: &Value| counted.contains(value) || body.as_constant(*value).is_some();
    let insts = data.blocks.iter().flat_map(|&block| body.blocks[block].insts.iter().copied());
    let self_indexed = find_self_indexed_bases(body, insts.clone());
    let indexes_private_memory = insts.clone().any(|value| {
        let inst = &body[value];
        inst.op == Op::PtrAdd
            && matches!(inst.ty, Type::PRIVATE | Type::GENERIC)
            && inst.args.iter().any(|arg| counted.contains(arg))
            && !self_indexed.contains(&find_base_pointer(body, value))
    });
    let inner_headers: Vec<_> =
        data.blocks[1..].iter().filter(|&&block| graph.is_loop_header(block)).collect();
    // Inner loops that do not unroll would only be copied, and still prevent SROA.
    let all_unroll = inner_headers
        .iter()
        .all(|&&header| body.blocks[header].terminator.operands().iter().all(is_counted));
    let default_limit = match (indexes_private_memory && all_unroll, inner_headers.is_empty()) {
        (true, _) => PRIVATE_MEMORY_SIZE,
        (false, true) if target.workarounds.contains(Workarounds::SLOW_UNIFORM_LOOPS) => {
            SLOW_LOOP_SIZE
        }
        (false, true) if target.tuning.cpu => CPU_SIZE,
        (false, true) => GPU_SIZE,
        (false, false) => 0,
    };
    match body.blocks[data.header].unroll {
        Unroll::Never => 0,
        Unroll::Auto => default_limit / size,
        Unroll::Full => REQUESTED_SIZE / size,
        Unroll::By(factor) => {
            (REQUESTED_SIZE / size).min(factor as usize).max(default_limit / size)
        }
    }
}

/// The arrays that `insts` index with their own elements, as in a permutation. Unrolling cannot make
/// those indices constant, so SROA never promotes such an array.
fn find_self_indexed_bases(body: &Body, insts: impl Iterator<Item = Value>) -> FxHashSet<Value> {
    // The private array from which each value derives. Of several, it is the first.
    let (mut sources, mut self_indexed) = (FxHashMap::default(), FxHashSet::default());
    for value in insts {
        let inst = &body[value];
        let source = match inst.op {
            Op::Load(_) => Some(find_base_pointer(body, inst.args[0]))
                .filter(|&base| body[base].ty == Type::PRIVATE),
            _ => inst.args.iter().find_map(|arg| sources.get(arg).copied()),
        };
        sources.extend(source.map(|source| (value, source)));
        self_indexed.extend(
            source.filter(|&base| inst.op == Op::PtrAdd && base == find_base_pointer(body, value)),
        );
    }
    self_indexed
}

/// Each copy of a loop redefines its values, so those that are live after it are demoted to a stack
/// slot, which the next round promotes again.
fn demote_live_outs(
    body: &mut Body,
    graph: &ControlFlowGraph,
    chosen: &SecondaryMap<Block, Option<Loop>>,
) {
    let is_live_out =
        |definition, user| chosen[definition].is_some() && chosen[definition] != chosen[user];
    demote_values(body, graph, is_live_out, |body, value| {
        let slot = body.add_stack_slot(8, 8);
        (
            Inst::new(Op::Store(8), Type::Void, &[slot, value]),
            Inst::new(Op::Load(8), body[value].ty, &[slot]),
        )
    });
}

/// Chains `count` copies after the loop's first iteration. `blocks` starts with the header.
fn peel_iterations(body: &mut Body, copier: &mut Copier, blocks: &[Block], count: usize) {
    let mut previous = blocks.to_vec();
    for _ in 0..count {
        let copies = copier.copy_blocks(body, blocks);
        redirect_edges(body, &previous, previous[0], copies[0]);
        body.blocks[previous[0]].unroll = Unroll::Auto;
        previous = copies;
    }
    body.blocks[previous[0]].unroll = Unroll::Never;
    copier.unmap_blocks(blocks);
}
