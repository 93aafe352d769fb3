//! Merges the call sites of large functions, so that each such function is compiled once.
//!
//! Vulkan drivers inline every call, which is exponential in the depth of the call graph. In a shader
//! that would become too large, this pass visits the functions callers first. All calls of one become
//! jumps to a single inlined copy, which returns through a switch on the index of the call site.
//! OpenCL has no recursion, so that copy is never active twice.
//!
//! Consecutive calls become a loop, whose iterations differ between work-items. So the pass leaves the
//! calls in functions with barriers or sub-group operations, and starts again at their callees.

use crate::analysis::{CallGraph, get_callees};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Copier, compact_body, demote_values};
use cranelift_entity::EntitySet;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{
    ArrayData, Block, Body, Builder, Edge, FuncId, Function, Inst, Module, Op, SourceLocation,
    Space, Terminator, Type,
};

/// Calls whose expansions total less than this stay calls.
const MIN_MERGED_SIZE: u64 = 4096;

pub fn merge_calls(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let module = &mut unit.module;
    let graph = CallGraph::new(module);
    if !graph.is_too_large_to_inline() || !unit.real_calls.is_empty() {
        return Ok(false);
    }
    let mut roots = EntitySet::new();
    roots.insert(PassUnit::ENTRY_POINT);
    for (index, &id) in graph.post_order.iter().enumerate().rev() {
        if !roots.contains(id) {
            continue;
        }
        let mut body = module.functions[id].body.take().expect("a reachable function has a body");
        if graph.convergent.contains(id) {
            roots.extend(get_callees(&body));
        } else {
            for &callee in graph.post_order[..index].iter().rev() {
                let site_count = get_callees(&body).filter(|&other| other == callee).count() as u64;
                if graph.expanded_sizes[callee].saturating_mul(site_count) >= MIN_MERGED_SIZE {
                    inline_once(&mut body, callee, &module.functions[callee]);
                }
            }
            super::make_reducible(&mut body, cx);
            repair_ssa(&mut body, module);
        }
        module.functions[id].body = Some(body);
    }
    Ok(true)
}

/// Definitions may no longer dominate their uses afterwards.
fn inline_once(body: &mut Body, id: FuncId, callee: &Function) {
    let shared = body.add_block(&[&[Type::I32], &callee.params[..]].concat());
    let result_types = vec![callee.returns; callee.return_component_count.into()];
    let mut continuations = Vec::new();
    for block in body.blocks.keys() {
        // From the last call, so that each instruction moves once.
        for index in (0..body.blocks[block].insts.len()).rev() {
            let call = body.blocks[block].insts[index];
            if body[call].op == Op::Call(id) {
                let site_index = body.constant(Type::I32, continuations.len() as u64);
                let args = [&[site_index], &body[call].args[..]].concat();
                continuations.push(split_at_call(body, block, index, &result_types));
                Builder::at(block, body).jump(shared, &args);
            }
        }
    }
    let params = body.blocks[shared].params.clone();
    let source = compact_body(callee.body.as_ref().expect("a reachable function has a body"));
    let mut b = Builder::at(shared, body);
    let copier = Copier::between_functions(&source, SourceLocation::default());
    let results = copier.inline_body(&mut b, &params[1..], &result_types);
    b.terminate(Terminator::Switch {
        selector: params[0],
        cases: (0..continuations.len() as u64 - 1).collect(),
        edges: continuations.into_iter().map(|block| Edge::new(block, &results)).collect(),
    });
}

/// Moves what follows a call into a new block, whose parameters define the call's result.
fn split_at_call(body: &mut Body, block: Block, index: usize, result_types: &[Type]) -> Block {
    let call = body.blocks[block].insts[index];
    let continuation = body.add_block(result_types);
    let mut insts = body.blocks[block].insts.split_off(index);
    match body.blocks[continuation].params.clone()[..] {
        [] => _ = insts.remove(0),
        [result] => {
            body[call] = body[result].clone();
            body.blocks[continuation].params[0] = insts.remove(0);
        }
        ref components => (body[call].op, body[call].args) = (Op::Pack, components.into()),
    }
    body.blocks[continuation].insts = insts;
    body.blocks[continuation].terminator = std::mem::take(&mut body.blocks[block].terminator);
    continuation
}

/// Passes each value that does not dominate a use through a private variable. Block parameters would
/// make the shader quadratic in size.
fn repair_ssa(body: &mut Body, module: &mut Module) {
    let graph = ControlFlowGraph::new(body);
    let needs_variable = |definition, user| !graph.dominates(definition, user);
    demote_values(body, &graph, needs_variable, |body, value| {
        let Inst { ty: element, component_count, .. } = body[value];
        let data = ArrayData {
            space: Space::Private,
            element,
            component_count,
            length: 1,
            is_view: false,
        };
        let (array, index) = (module.arrays.push(data), body.constant(Type::I32, 0));
        let load = Inst { component_count, ..Inst::new(Op::LoadElement(array), element, &[index]) };
        (Inst::new(Op::StoreElement(array), Type::Void, &[index, value]), load)
    });
}
