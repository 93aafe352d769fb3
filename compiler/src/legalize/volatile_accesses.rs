//! Keeps volatile accesses to local and global memory in program order across a sub-group.
//!
//! Code that assumes lockstep execution, such as the barrier-free end of a reduction, exchanges data
//! through them. Vulkan orders them only within one invocation and one address, and NVIDIA's driver
//! forwards a volatile store to a later load. So a sub-group fence goes between two volatile
//! accesses of which one is a store, unless a barrier, a fence or a data dependence orders them.
//! A control barrier cannot serve: the accesses are usually in divergent control flow.

use crate::analysis::{DivergenceSource, Uniformity, Users, split_constant_offset};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::BTreeSet;
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Block, Body, Flags, Inst, Op, Type, Value, fence, order, scope};

/// The most instructions that the search for a data dependence visits.
const MAX_DEPENDENCE_STEPS: usize = 128;

pub fn order_volatile_accesses(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let has_access = |body: &Body| body.insts().any(|inst| is_shared_volatile(body, inst));
    let callees_access = unit.module.bodies().skip(1).any(|(_, body)| has_access(body));
    let mut has_fences = false;
    for (id, body) in unit.module.bodies_mut().filter(|(_, body)| has_access(body)) {
        let at_entry =
            PendingAccesses { has_store: id != PassUnit::ENTRY_POINT, ..Default::default() };
        let unordered = find_unordered_accesses(body, at_entry, callees_access);
        has_fences |= !unordered.is_empty();
        insert_fences(body, &unordered);
    }
    // Forced reconvergence would deadlock a work-item that waits for another of its sub-group.
    unit.assumes_lockstep = has_fences && !unit.module.bodies().any(|(_, body)| may_spin(body));
    Ok(false)
}

fn is_shared_volatile(body: &Body, inst: &Inst) -> bool {
    inst.op.is_memory_access()
        && inst.flags.contains(Flags::VOLATILE)
        && body[inst.args[0]].ty != Type::PRIVATE
}

/// The volatile accesses that may have executed since the last barrier or fence.
#[derive(Clone, Default, PartialEq)]
struct PendingAccesses {
    has_store: bool,
    loads: BTreeSet<Value>,
}

/// The accesses that need a fence before them, by forward data-flow analysis.
fn find_unordered_accesses(
    body: &Body,
    at_entry: PendingAccesses,
    callees_access: bool,
) -> EntitySet<Value> {
    let graph = ControlFlowGraph::new(body);
    let mut at_start = SecondaryMap::<Block, PendingAccesses>::new();
    at_start[body.entry()] = at_entry;
    let (mut unordered, mut changed) = (EntitySet::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &graph.order {
            let mut pending = at_start[block].clone();
            scan_block(body, block, callees_access, &mut pending, &mut unordered);
            for successor in body.successors(block) {
                let merged = PendingAccesses {
                    has_store: pending.has_store || at_start[successor].has_store,
                    loads: &pending.loads | &at_start[successor].loads,
                };
                changed |= merged != at_start[successor];
                at_start[successor] = merged;
            }
        }
    }
    unordered
}

fn scan_block(
    body: &Body,
    block: Block,
    callees_access: bool,
    pending: &mut PendingAccesses,
    unordered: &mut EntitySet<Value>,
) {
    let mut first_component = None;
    let insts = &body.blocks[block].insts;
    for (index, &value) in insts.iter().enumerate() {
        let inst = &body[value];
        match inst.op {
            Op::Barrier | Op::SubgroupBarrier | Op::Fence => *pending = PendingAccesses::default(),
            Op::Call(_) => pending.has_store |= callees_access && inst.has_side_effects(),
            Op::Load(_) | Op::Store(_) if is_shared_volatile(body, inst) => {
                let is_store = inst.ty == Type::Void;
                if is_store && first_component.is_some_and(|first| is_in_vector(body, first, inst))
                {
                    continue;
                }
                let later_effects =
                    insts[index + 1..].iter().filter(|&&later| body[later].has_side_effects());
                let components =
                    later_effects.take_while(|&&later| is_in_vector(body, inst, &body[later]));
                let stores = [value].into_iter().chain(components.copied());
                if pending.has_store
                    || is_store && !depends_on_all(body, stores.collect(), &pending.loads)
                {
                    unordered.insert(value);
                }
                if is_store || unordered.contains(value) {
                    *pending = PendingAccesses { has_store: is_store, ..Default::default() };
                }
                pending.loads.extend((!is_store).then_some(value));
                first_component = is_store.then_some(inst);
            }
            _ => {}
        }
    }
}

/// Whether `store` writes a later component of the aligned vector that `first` starts. No work-item
/// can then write one of the two where another work-item writes the other.
fn is_in_vector(body: &Body, first: &Inst, store: &Inst) -> bool {
    let (Op::Store(align), Op::Store(_)) = (first.op, store.op) else { return false };
    let [(first_base, start), (base, offset)] =
        [first, store].map(|access| split_constant_offset(body, access.args[0]));
    base == first_base && (1..align.into()).contains(&offset.wrapping_sub(start))
}

fn depends_on_all(body: &Body, mut worklist: Vec<Value>, loads: &BTreeSet<Value>) -> bool {
    let mut remaining = loads.clone();
    for index in 0..MAX_DEPENDENCE_STEPS {
        let Some(&value) = worklist.get(index) else { break };
        remaining.remove(&value);
        worklist.extend(&body[value].args);
    }
    remaining.is_empty()
}

fn insert_fences(body: &mut Body, unordered: &EntitySet<Value>) {
    let is_global = |inst: &Inst| body[inst.args[0]].ty == Type::GLOBAL;
    let has_global = body.insts().any(|inst| is_shared_volatile(body, inst) && is_global(inst));
    let flags = if has_global { fence::LOCAL | fence::GLOBAL } else { fence::LOCAL };
    let args = [flags, order::ACQ_REL, scope::SUB_GROUP].map(|bits| body.constant(Type::I32, bits));
    rewrite_insts(body, |b, value| {
        if unordered.contains(value) {
            b.push(Inst { flags: Flags::VOLATILE, ..Inst::new(Op::Fence, Type::Void, &args) });
        }
        Rewrite::Keep
    });
}

/// Whether a loop exits on what it polls: by an atomic, or by a volatile load with no volatile store.
fn may_spin(body: &Body) -> bool {
    let loops = Loops::new(&ControlFlowGraph::new(body));
    let polled = Uniformity::new(body, &Users::new(body), DivergenceSource::SharedMemoryPolling);
    loops.all.keys().any(|id| {
        let blocks = &loops.all[id].blocks;
        let insts =
            || blocks.iter().flat_map(|&block| &body.blocks[block].insts).map(|&v| &body[v]);
        let has_volatile = |is_store: bool| {
            insts()
                .any(|inst| is_shared_volatile(body, inst) && is_store == (inst.ty == Type::Void))
        };
        let polls = insts().any(|inst| matches!(inst.op, Op::Atomic(_)))
            || has_volatile(false) && !has_volatile(true);
        let mut conditions = loops
            .exiting_blocks(body, id)
            .flat_map(|block| body.blocks[block].terminator.operands());
        polls && conditions.any(|&condition| polled.is_divergent(condition))
    })
}
