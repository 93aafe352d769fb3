//! Scalar replacement of aggregates (SROA) and promotion to SSA values, with any type punning.
//!
//! A slot qualifies when it is only loaded and stored at constant offsets. Its bytes are split into
//! partitions, and each partition becomes a variable, renamed as in Cytron et al., "Efficiently
//! Computing Static Single Assignment Form and the Control Dependence Graph".

mod partitions;

use crate::analysis::get_accessed_type;
use crate::pipeline::PassContext;
use crate::transform_utils::Replacements;
use cranelift_entity::{EntitySet, SecondaryMap};
use partitions::{SlotAccess, SlotPartitions};
use smallvec::SmallVec;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Builder, Flags, Op, StackSlot, Value};

pub fn promote_slots(body: &mut Body, cx: PassContext) -> bool {
    if body.stack_slots.is_empty() {
        return false;
    }
    let graph = ControlFlowGraph::new(body);
    let mut accesses = find_promotable_accesses(body, &graph);
    exclude_volatile_slots(body, &mut accesses);
    if cx.target.checked {
        exclude_overrun_slots(body, &mut accesses);
    }
    if accesses.is_empty() {
        return false;
    }
    let partitions = SlotPartitions::new(body, accesses);
    let params = insert_block_params(body, &graph, &partitions);
    rename_variables(body, &graph, &partitions, &params);
    true
}

/// Programs make a variable `volatile` to force a float's rounding, to prevent constant folding, to
/// count in a delay loop or to keep a result live. The remaining case, an integer with one store,
/// is only a hint for another compiler's register allocator.
fn exclude_volatile_slots(body: &Body, accesses: &mut Vec<SlotAccess>) {
    let is_volatile = |access: &SlotAccess| body[access.value].flags.contains(Flags::VOLATILE);
    if !accesses.iter().any(is_volatile) {
        return;
    }
    accesses.sort_by_key(|access| access.slot);
    let mut excluded = EntitySet::new();
    for uses in accesses.chunk_by(|a, b| a.slot == b.slot) {
        let mut stored = uses.iter().filter_map(|access| body[access.value].args.get(1));
        let is_computed = stored.next().is_some_and(|&value| body.as_constant(value).is_none());
        let is_hint = is_computed
            && stored.next().is_none()
            && uses.len() > 1
            && uses.iter().all(|at| at.ty.is_int());
        excluded.extend((uses.iter().any(is_volatile) && !is_hint).then_some(uses[0].slot));
    }
    accesses.retain(|access| !excluded.contains(access.slot));
}

/// All accesses to the slots whose address does not escape.
fn find_promotable_accesses(body: &Body, graph: &ControlFlowGraph) -> Vec<SlotAccess> {
    let mut derived = SecondaryMap::<Value, Option<(StackSlot, i64)>>::new();
    let (mut accesses, mut escaped) = (Vec::new(), EntitySet::new());
    let get_slot_offset = |derived: &SecondaryMap<_, _>, value: Value| match body[value].op {
        Op::StackSlot(slot) => Some((slot, 0i64)),
        _ => derived[value],
    };
    for &block in &graph.order {
        for &value in &body.blocks[block].insts {
            let inst = &body[value];
            let is_promotable = match (
                inst.op,
                inst.args.first().and_then(|&first| get_slot_offset(&derived, first)),
            ) {
                (Op::PtrAdd, Some((slot, offset))) => body.as_constant(inst.args[1]).map(|bits| {
                    derived[value] =
                        Some((slot, offset.wrapping_add(body[inst.args[1]].ty.sign_extend(bits))));
                }),
                (Op::Load(_) | Op::Store(_), Some((slot, offset))) => {
                    accesses.push(SlotAccess {
                        value,
                        slot,
                        offset,
                        ty: get_accessed_type(body, inst),
                        stores_data: inst
                            .args
                            .get(1)
                            .is_some_and(|&stored| body.as_constant(stored) != Some(0)),
                    });
                    Some(())
                }
                _ => None,
            };
            let others = &inst.args[usize::from(is_promotable.is_some())..];
            escaped.extend(
                others
                    .iter()
                    .filter_map(|&arg| get_slot_offset(&derived, arg))
                    .map(|(slot, _)| slot),
            );
        }
        escaped.extend(
            body.blocks[block]
                .terminator
                .values()
                .filter_map(|value| get_slot_offset(&derived, value))
                .map(|(slot, _)| slot),
        );
    }
    accesses.retain(|access| !escaped.contains(access.slot));
    accesses
}

/// An access outside its slot must stay an access, for checked mode to report it.
fn exclude_overrun_slots(body: &Body, accesses: &mut Vec<SlotAccess>) {
    let overruns = |access: &&SlotAccess| {
        let last_start =
            i64::from(body.stack_slots[access.slot].size) - i64::from(access.ty.bytes());
        !(0..=last_start).contains(&access.offset)
    };
    let mut overrun = EntitySet::new();
    overrun.extend(accesses.iter().filter(overruns).map(|access| access.slot));
    accesses.retain(|access| !overrun.contains(access.slot));
}

/// The partitions that each block takes as new parameters.
type Params = SecondaryMap<Block, Vec<usize>>;

fn insert_block_params(
    body: &Body,
    graph: &ControlFlowGraph,
    partitions: &SlotPartitions,
) -> Params {
    let mut writers = vec![SmallVec::<Block, 2>::new(); partitions.len()];
    let mut crosses_blocks = vec![false; partitions.len()];
    for &block in &graph.order {
        for &value in &body.blocks[block].insts {
            let Some(span) = partitions.get_span(value) else { continue };
            let is_store = matches!(body[value].op, Op::Store(_));
            for partition in span.partitions.clone() {
                if writers[partition].last() != Some(&block) {
                    crosses_blocks[partition] |=
                        !(is_store && partitions.is_covered(span, partition));
                    writers[partition].extend(is_store.then_some(block));
                }
            }
        }
    }
    let frontiers = compute_dominance_frontiers(graph);
    let mut params = Params::new();
    for (partition, mut worklist) in
        writers.into_iter().enumerate().filter(|&(partition, _)| crosses_blocks[partition])
    {
        while let Some(block) = worklist.pop() {
            for &join in &frontiers[block] {
                if params[join].last() != Some(&partition) {
                    params[join].push(partition);
                    worklist.push(join);
                }
            }
        }
    }
    params
}

fn compute_dominance_frontiers(
    graph: &ControlFlowGraph,
) -> SecondaryMap<Block, SmallVec<Block, 2>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<Block, 2>>::new();
    for &join in &graph.order {
        for &from in graph.predecessors(join) {
            let mut runner = Some(from);
            while let Some(block) = runner
                && runner != graph.immediate_dominator(join)
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = graph.immediate_dominator(block);
            }
        }
    }
    frontiers
}

fn rename_variables(
    body: &mut Body,
    graph: &ControlFlowGraph,
    partitions: &SlotPartitions,
    params: &Params,
) {
    let mut current: Vec<_> =
        (0..partitions.len()).map(|partition| body.constant(partitions.ty(partition), 0)).collect();
    let mut undo = Vec::new();
    let mut path = Vec::new();
    let mut replacements = Replacements::default();
    for &block in &graph.tree_order {
        while let Some(&(outer, mark)) = path.last()
            && !graph.dominates(outer, block)
        {
            undo.drain(mark..).rev().for_each(|(partition, value)| current[partition] = value);
            path.pop();
        }
        path.push((block, undo.len()));
        let mut assign = |current: &mut [Value], partition, value| {
            undo.push((partition, std::mem::replace(&mut current[partition], value)))
        };
        for &partition in &params[block] {
            assign(&mut current, partition, body.add_param(block, partitions.ty(partition)));
        }
        let mut b = Builder::at(block, body);
        for value in std::mem::take(&mut b.body.blocks[block].insts) {
            replacements.update_values(&mut b.body[value].args);
            b.location = b.body[value].location;
            match (partitions.get_span(value), b.body[value].args.get(1).copied()) {
                (None, _) => b.body.blocks[block].insts.push(value),
                (Some(span), None) => {
                    replacements.set(value, partitions.build_read(&mut b, span, &current))
                }
                (Some(span), Some(stored)) => {
                    for partition in span.partitions.clone() {
                        let new = partitions.build_write(
                            &mut b,
                            span,
                            partition,
                            current[partition],
                            stored,
                        );
                        assign(&mut current, partition, new);
                    }
                }
            }
        }
        let terminator = &mut body.blocks[block].terminator;
        replacements.update_values(terminator.values_mut());
        for edge in terminator.edges_mut() {
            edge.args.extend(params[edge.to].iter().map(|&partition| current[partition]));
        }
    }
}
