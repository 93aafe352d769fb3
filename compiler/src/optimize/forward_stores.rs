//! Store-to-load forwarding, redundant load elimination and dead store elimination.
//!
//! Between synchronization points a data-race-free program cannot observe another work-item, so only
//! the work-item's own accesses matter. A Vulkan driver cannot do this, as all its addresses may alias.

use crate::analysis::{AliasAnalysis, MemoryAccess, MemoryLocation};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::Replacements;
use cranelift_entity::{EntitySet, SecondaryMap};
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Block, Body, Type, Value};

/// How many locations are tracked at once. It keeps the passes linear, and live ranges short.
const MAX_TRACKED_LOCATIONS: usize = 32;

/// The locations whose contents are known, oldest first.
type AvailableValues = Vec<(MemoryLocation, Value)>;

/// Replaces each load of a location whose contents are known on every path.
pub fn forward_stores(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let alias = AliasAnalysis::new(unit, cx);
    let body = unit.entry_body_mut();
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let mut at_end = SecondaryMap::<Block, AvailableValues>::new();
    let (mut replacements, mut forwarded) = (Replacements::default(), EntitySet::new());
    for &block in &graph.order {
        let mut available = merge_predecessors(&graph, block, &at_end);
        if let Some(id) = loops.innermost(block).filter(|_| graph.is_loop_header(block)) {
            for &value in loops.all[id].blocks.iter().flat_map(|&block| &body.blocks[block].insts) {
                let access = alias.classify_access(body, &body[value]);
                available.retain(|(location, _)| !access.may_write(location));
            }
        }
        for &value in &body.blocks[block].insts {
            let access = alias.classify_access(body, &body[value]);
            available.retain(|(location, _)| !access.may_write(location));
            match access {
                MemoryAccess::Load(location) => {
                    match available.iter().find(|(known, _)| *known == location) {
                        Some(&(_, contents)) => {
                            replacements.set(value, contents);
                            forwarded.insert(value);
                        }
                        None => available.push((location, value)),
                    }
                }
                MemoryAccess::Store(location) => available.push((location, body[value].args[1])),
                _ => {}
            }
            available.drain(..available.len().saturating_sub(MAX_TRACKED_LOCATIONS));
        }
        at_end[block] = available;
    }
    replacements.apply_to_body(body);
    Ok(remove_insts(body, &forwarded))
}

/// What is available at the end of every forward predecessor. Such a value dominates `block`.
fn merge_predecessors(
    graph: &ControlFlowGraph,
    block: Block,
    at_end: &SecondaryMap<Block, AvailableValues>,
) -> AvailableValues {
    let is_forward = |&&from: &&Block| graph.rpo_index(from) < graph.rpo_index(block);
    let mut predecessors = graph.predecessors(block).iter().filter(is_forward);
    let mut available = predecessors.next().map(|&first| at_end[first].clone()).unwrap_or_default();
    predecessors.for_each(|&from| available.retain(|entry| at_end[from].contains(entry)));
    available
}

/// Removes each store that is overwritten on every path before anything may read it.
pub fn eliminate_dead_stores(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let alias = AliasAnalysis::new(unit, cx);
    let body = unit.entry_body_mut();
    let graph = ControlFlowGraph::new(body);
    // A back edge's target is not yet visited, so nothing counts as overwritten along it.
    let mut at_start = SecondaryMap::<Block, Vec<MemoryLocation>>::new();
    let mut dead = EntitySet::new();
    for &block in graph.order.iter().rev() {
        let mut successors = body.successors(block);
        let mut overwritten =
            successors.next().map(|first| at_start[first].clone()).unwrap_or_default();
        successors.for_each(|to| overwritten.retain(|location| at_start[to].contains(location)));
        for &value in body.blocks[block].insts.iter().rev() {
            match alias.classify_access(body, &body[value]) {
                MemoryAccess::Store(location) if overwritten.contains(&location) => {
                    dead.insert(value);
                }
                // Code that omits `volatile` still expects its sub-group to see each local store.
                MemoryAccess::Store(location) if body[location.base].ty != Type::LOCAL => {
                    overwritten.push(location)
                }
                MemoryAccess::Store(_) => {}
                access => overwritten.retain(|location| !access.may_access(location)),
            }
            overwritten.drain(..overwritten.len().saturating_sub(MAX_TRACKED_LOCATIONS));
        }
        at_start[block] = overwritten;
    }
    Ok(remove_insts(body, &dead))
}

/// Returns whether there were any.
fn remove_insts(body: &mut Body, insts: &EntitySet<Value>) -> bool {
    body.blocks.values_mut().for_each(|block| block.insts.retain(|&value| !insts.contains(value)));
    !insts.is_empty()
}
