//! Promotes memory locations with loop-invariant addresses to registers for the duration of a loop.
//!
//! Such a location is loaded before the loop and stored after it, if no other access in the loop may
//! alias it. The pass moves it to a stack slot, which `sroa` then promotes. It adds no access that the
//! program would not make: a load is guarded by the loop's entry condition, and a store by a dirty flag.
//!
//! A load of what the previous iteration stored becomes a register too, and that store remains.

mod recurrences;
mod rewrite;

use crate::analysis::{AliasAnalysis, MemoryAccess, MemoryLocation, find_defined_values};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, insert_preheader, rewrite_insts};
use recurrences::find_recurrences;
use rewrite::LoopPromoter;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Terminator, Value};

/// The most locations that one loop keeps in registers: those that it only reads, and all.
const MAX_READ_ONLY_LOCATIONS: usize = 12;
const MAX_LOCATIONS: usize = 32;
/// A larger loop gains little, and the alias queries are quadratic.
const MAX_LOOP_ACCESSES: usize = 512;

pub fn promote_memory(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let alias = AliasAnalysis::new(unit, cx);
    let body = unit.entry_body_mut();
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let plans: Vec<_> = loops
        .innermost_loops()
        .filter_map(|id| LoopPlan::new(body, &graph, &loops, id, &alias))
        .collect();
    // All preheaders first: an exit edge of one loop may enter another.
    let preheaders: Vec<_> =
        plans.iter().map(|plan| insert_preheader(body, &graph, &loops, plan.id)).collect();
    let mut registers = FxHashMap::default();
    for (plan, preheader) in plans.iter().zip(preheaders) {
        let mut promoter = LoopPromoter::new(body, plan);
        promoter.load_before_loop(body, preheader, loops.all[plan.id].header);
        promoter.store_at_latch(body);
        promoter.store_at_exits(body, &loops.all[plan.id].blocks);
        registers.extend(promoter.registers);
    }
    rewrite_insts(body, |b, value| {
        registers.get(&value).map_or(Rewrite::Keep, |register| register.replace_access(b, value))
    });
    Ok(!plans.is_empty())
}

type LoopAccess = (Block, Value, MemoryAccess);

#[derive(Default)]
struct PromotedLocation {
    /// In program order.
    accesses: Vec<Value>,
    /// An access that executes whenever the loop's body does, so that the address is valid then.
    /// `None` also if the loop only stores to the location.
    guaranteed_access: Option<Value>,
    first_store: Option<Value>,
    /// The blocks that store to it.
    store_blocks: BTreeSet<Block>,
    /// If set, the location moves with each iteration, and this block passes it this value.
    next_contents: Option<(Block, Value)>,
}

struct LoopPlan {
    id: Loop,
    defined_values: FxHashSet<Value>,
    /// The address of each depends only on earlier ones.
    locations: Vec<PromotedLocation>,
    /// The index of the header's edge into the body, if the header can exit the loop.
    body_edge: Option<usize>,
}

impl LoopPlan {
    fn new(
        body: &Body,
        graph: &ControlFlowGraph,
        loops: &Loops,
        id: Loop,
        alias: &AliasAnalysis,
    ) -> Option<LoopPlan> {
        let (header, blocks) = (loops.all[id].header, &loops.all[id].blocks);
        let insts = || {
            blocks
                .iter()
                .flat_map(|&block| body.blocks[block].insts.iter().map(move |&v| (block, v)))
        };
        let accesses: Vec<_> = insts()
            .map(|(block, value)| (block, value, alias.classify_access(body, &body[value])))
            .filter(|(.., access)| !matches!(access, MemoryAccess::None))
            .collect();
        if accesses.len() > MAX_LOOP_ACCESSES {
            return None;
        }
        let body_edge = find_entry_test(body, loops, id);
        let latches =
            graph.predecessors(header).iter().copied().filter(|&from| loops.contains(id, from));
        let exits =
            loops.exiting_blocks(body, id).filter(|&block| block != header || body_edge.is_none());
        let iteration_ends: Vec<_> = latches.chain(exits).collect();
        let is_guaranteed = |block| iteration_ends.iter().all(|&end| graph.dominates(block, end));

        let defined_values = find_defined_values(body, blocks);
        let mut plan = LoopPlan { id, defined_values, locations: Vec::new(), body_edge };
        let (mut variant_values, mut visited) = (plan.defined_values.clone(), FxHashSet::default());
        for (_, value) in insts() {
            let inst = &body[value];
            if inst.op.is_pure() && !inst.args.iter().any(|arg| variant_values.contains(arg)) {
                variant_values.remove(&value);
            }
            if let MemoryAccess::Load(location) | MemoryAccess::Store(location) =
                alias.classify_access(body, inst)
                && !variant_values.contains(&location.base)
                && visited.insert(location)
                && let Some(promoted) = collect_accesses(&location, &accesses, is_guaranteed)
                && plan.has_register_for(&promoted)
            {
                for access in promoted.accesses.iter().filter(|_| promoted.first_store.is_none()) {
                    variant_values.remove(access);
                }
                plan.locations.push(promoted);
            }
        }
        let promoted: FxHashSet<_> =
            plan.locations.iter().flat_map(|l| l.accesses.clone()).collect();
        let is_candidate =
            |&(block, value, _): &LoopAccess| is_guaranteed(block) && !promoted.contains(&value);
        let recurrences =
            find_recurrences(body, (graph, loops, id), &variant_values, &accesses, is_candidate);
        for recurrence in recurrences.into_iter().take(MAX_LOCATIONS - plan.locations.len()) {
            plan.locations.push(PromotedLocation {
                guaranteed_access: Some(recurrence.loads[0]),
                accesses: recurrence.loads,
                next_contents: Some((recurrence.latch, recurrence.value)),
                ..PromotedLocation::default()
            });
        }
        (!plan.locations.is_empty()).then_some(plan)
    }

    fn has_register_for(&self, location: &PromotedLocation) -> bool {
        let is_written = location.first_store.is_some();
        self.locations.len() < if is_written { MAX_LOCATIONS } else { MAX_READ_ONLY_LOCATIONS }
    }
}

/// The index of the header's edge into the body, if the header is an exit test that can be repeated.
fn find_entry_test(body: &Body, loops: &Loops, id: Loop) -> Option<usize> {
    let header = &body.blocks[loops.all[id].header];
    let Terminator::Branch(_, edges) = &header.terminator else { return None };
    let is_repeatable =
        |&value: &Value| !body[value].has_side_effects() && !body[value].is_convergent();
    let exit_edge = edges.iter().position(|edge| !loops.contains(id, edge.to))?;
    header.insts.iter().all(is_repeatable).then_some(1 - exit_edge)
}

/// The accesses to `location`, unless another access of the loop conflicts with them.
fn collect_accesses(
    location: &MemoryLocation,
    accesses: &[LoopAccess],
    is_guaranteed: impl Fn(Block) -> bool,
) -> Option<PromotedLocation> {
    let mut promoted = PromotedLocation::default();
    let (mut is_loaded, mut has_aliasing_load) = (false, false);
    for &(block, value, access) in accesses {
        match access {
            MemoryAccess::Load(other) | MemoryAccess::Store(other) if other == *location => {
                promoted.accesses.push(value);
                is_loaded |= matches!(access, MemoryAccess::Load(_));
                promoted.guaranteed_access =
                    promoted.guaranteed_access.or(is_guaranteed(block).then_some(value));
                if access.may_write(location) {
                    promoted.first_store.get_or_insert(value);
                    promoted.store_blocks.insert(block);
                }
            }
            _ if access.may_write(location) => return None,
            _ => has_aliasing_load |= access.may_access(location),
        }
    }
    promoted.guaranteed_access = promoted.guaranteed_access.filter(|_| is_loaded);
    let is_promotable = match promoted.first_store {
        Some(_) => !has_aliasing_load,
        None => promoted.guaranteed_access.is_some(),
    };
    is_promotable.then_some(promoted)
}
