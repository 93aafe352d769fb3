//! Finds the loads that read what the previous iteration stored, as in `a[i] = a[i - 1] + b[i]`.
//! A GPU would wait for each such store to reach its shared cache and come back.

use super::LoopAccess;
use crate::analysis::{Iteration, MemoryAccess, SymbolicEvaluator, get_incoming_edges};
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Value};

/// After the first iteration, `loads` return what `value` was at the end of `latch`.
pub struct Recurrence {
    pub loads: Vec<Value>,
    pub value: Value,
    pub latch: Block,
}

/// `accesses` are all those of the innermost loop `id`, in order. The loads and stores of the result
/// satisfy `is_candidate`, which implies that every iteration executes them.
pub fn find_recurrences(
    body: &Body,
    (graph, loops, id): (&ControlFlowGraph, &Loops, Loop),
    variant_values: &FxHashSet<Value>,
    accesses: &[LoopAccess],
    is_candidate: impl Fn(&LoopAccess) -> bool,
) -> Vec<Recurrence> {
    let header = loops.all[id].header;
    let edges = get_incoming_edges(body, graph, header);
    let back_edges: Vec<_> = edges.filter(|&(from, _)| loops.contains(id, from)).collect();
    let [(latch, back_edge)] = back_edges[..] else { return Vec::new() };
    let next_values = std::iter::zip(&body.blocks[header].params, &back_edge.args);
    let next_values = next_values.map(|(&param, &next)| (param, next)).collect();
    let mut evaluator = SymbolicEvaluator::new(body, variant_values, next_values);

    let (mut sources, mut loads_by_next_address) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
    for (index, entry @ &(_, value, access)) in accesses.iter().enumerate() {
        match access {
            MemoryAccess::Store(_) if is_candidate(entry) => sources.push(index),
            MemoryAccess::Load(location)
                if is_candidate(entry)
                    && let Some(address) =
                        evaluator.evaluate(body[value].args[0], Iteration::Next) =>
            {
                loads_by_next_address.entry((address, location.ty)).or_default().push(index)
            }
            _ => {}
        }
    }
    let mut recurrences = Vec::new();
    while let Some(source) = sources.pop() {
        let (inst, later) = (&body[accesses[source].1], &accesses[source + 1..]);
        let value = inst.args.get(1).copied().unwrap_or(accesses[source].1);
        if let Some(address) = evaluator.evaluate(inst.args[0], Iteration::Current)
            && let key = (address, body[value].ty)
            && loads_by_next_address.contains_key(&key)
            && is_preserved(body, &mut evaluator, &accesses[source], later)
        {
            let mut loads = loads_by_next_address.remove(&key).unwrap_or_default();
            loads.retain(|&i| is_preserved(body, &mut evaluator, &accesses[i], &accesses[..i]));
            // Such a load is in turn the source of `a[i - 2]`.
            sources.extend(loads.last());
            let loads: Vec<_> = loads.into_iter().map(|index| accesses[index].1).collect();
            recurrences.extend((!loads.is_empty()).then_some(Recurrence { loads, value, latch }));
        }
    }
    recurrences
}

/// Whether none of `others` writes the location of `access` in the same iteration.
fn is_preserved(
    body: &Body,
    evaluator: &mut SymbolicEvaluator,
    &(_, value, access): &LoopAccess,
    others: &[LoopAccess],
) -> bool {
    let (MemoryAccess::Load(location) | MemoryAccess::Store(location)) = access else {
        return false;
    };
    let mut get_address =
        |value: Value| evaluator.evaluate(body[value].args[0], Iteration::Current);
    let address = get_address(value);
    let mut writes = others.iter().filter(|(.., other)| other.may_write(&location));
    writes.all(|&(_, store, other)| {
        let MemoryAccess::Store(written) = other else { return false };
        let overlapping = 1 - i64::from(written.ty.bytes())..location.ty.bytes().into();
        let distance = get_address(store)
            .and_then(|start| start.get_distance(address.as_ref()?, body[location.base].ty));
        distance.is_some_and(|distance| !overlapping.contains(&distance))
    })
}
