//! Gives 8- and 16-bit block parameters the type in which their values are computed.
//!
//! SROA keeps the types that variables have in memory. A `bool` would be widened and tested on every
//! edge, and a `char4` that is computed as a word would be split and reassembled.

use crate::analysis::{for_each_edge_argument, get_incoming_edges};
use crate::pipeline::PassContext;
use crate::transform_utils::{Replacements, prepend_insts, rewrite_edges};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::collections::BTreeMap;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Op, Type, Value, Values};

/// Parameters that are replaced by one.
enum ParamGroup {
    /// The index of a parameter that is 0 or 1.
    Boolean(usize),
    /// The indices of the parts of a word, from the lowest.
    Word(Vec<usize>),
}

/// Dead code elimination then removes the old parameters.
pub fn retype_params(body: &mut Body, _: PassContext) -> bool {
    let is_narrow = |&param: &Value| matches!(body[param].ty, Type::I8 | Type::I16);
    if !body.blocks.values().skip(1).any(|block| block.params.iter().any(is_narrow)) {
        return false;
    }
    let (graph, non_booleans) = (ControlFlowGraph::new(body), find_non_booleans(body));
    let mut groups = BTreeMap::new();
    for &block in &graph.order[1..] {
        let params = body.blocks[block].params.iter().enumerate();
        let booleans = params
            .filter(|&(_, &param)| body[param].ty == Type::I8 && !non_booleans.contains(param));
        let booleans = booleans.map(|(index, _)| ParamGroup::Boolean(index));
        let mut found = Vec::from_iter(booleans);
        if found.is_empty() {
            found = find_words(body, &graph, block);
        }
        groups.extend((!found.is_empty()).then_some((block, found)));
    }
    rewrite_edges(body, |b, edge| {
        for group in groups.get(&edge.to).into_iter().flatten() {
            let argument = match group {
                ParamGroup::Boolean(index) => b.binary_const(Op::Ne, edge.args[*index], 0),
                ParamGroup::Word(indices) => {
                    let parts: Values = indices.iter().map(|&index| edge.args[index]).collect();
                    b.gather_bytes(&parts, 0, Type::I32)
                }
            };
            edge.args.push(argument);
        }
    });
    let mut replacements = Replacements::default();
    for (&block, groups) in &groups {
        let old = body.blocks[block].params.clone();
        prepend_insts(body, block, |b| {
            for group in groups {
                match group {
                    ParamGroup::Boolean(index) => {
                        let flag = b.body.add_param(block, Type::Bool);
                        replacements.set(old[*index], b.op(Op::ZExt, Type::I8, &[flag]));
                    }
                    ParamGroup::Word(indices) => {
                        let word = b.body.add_param(block, Type::I32);
                        for (position, &index) in (0..).zip(indices) {
                            let ty = b.ty(old[index]);
                            let part = b.gather_bytes(&[word], position * ty.bytes(), ty);
                            replacements.set(old[index], part);
                        }
                    }
                }
            }
        });
    }
    replacements.apply_to_body(body);
    !groups.is_empty()
}

/// The byte parameters that may receive another value than 0 or 1.
fn find_non_booleans(body: &Body) -> EntitySet<Value> {
    let mut worklist = body.params().to_vec();
    let mut receivers = SecondaryMap::<Value, Values>::new();
    for_each_edge_argument(body, |param, argument| match body[argument].op {
        _ if body[param].ty != Type::I8 => {}
        // Only a `Bool` can be extended to a byte.
        Op::Const(0 | 1) | Op::ZExt => {}
        Op::Param => receivers[argument].push(param),
        _ => worklist.push(param),
    });
    let mut found = EntitySet::new();
    while let Some(param) = worklist.pop() {
        if found.insert(param) {
            worklist.extend(&receivers[param]);
        }
    }
    found
}

/// The groups that receive the parts of one word on every edge, apart from the entries of a loop.
fn find_words(body: &Body, graph: &ControlFlowGraph, block: Block) -> Vec<ParamGroup> {
    let edges = get_incoming_edges(body, graph, block)
        .filter(|&(from, _)| !graph.is_loop_header(block) || graph.dominates(block, from));
    let edges = Vec::from_iter(edges.map(|(_, edge)| edge));
    // By the part size and the word on each edge: each part's shift and index.
    let mut parts = BTreeMap::<_, BTreeMap<u64, usize>>::new();
    for (index, &param) in body.blocks[block].params.iter().enumerate() {
        let sources = edges.iter().map(|edge| match_word_part(body, edge.args[index]));
        let Some(sources) = sources.collect::<Option<Vec<_>>>() else { continue };
        if sources.iter().all(|source| source.1 == sources[0].1) {
            let words = Vec::from_iter(sources.iter().map(|source| source.0));
            parts.entry((body[param].ty.bits(), words)).or_default().insert(sources[0].1, index);
        }
    }
    let words = parts
        .into_iter()
        .filter(|((bits, _), parts)| parts.keys().copied().eq((0..32).step_by(*bits as usize)));
    words.map(|(_, parts)| ParamGroup::Word(parts.into_values().collect())).collect()
}

/// The word and the shift, if `value` is 8 or 16 bits of a word.
fn match_word_part(body: &Body, value: Value) -> Option<(Value, u64)> {
    let inst = &body[value];
    let &word = inst.args.first().filter(|_| inst.op == Op::Trunc && inst.ty != Type::Bool)?;
    let source = &body[word];
    (source.ty == Type::I32).then(|| match source.op {
        Op::LShr if let Some(shift) = body.as_constant(source.args[1]) => (source.args[0], shift),
        _ => (word, 0),
    })
}
