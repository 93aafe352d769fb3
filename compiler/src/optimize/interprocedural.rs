//! Propagates to each function what all of its calls agree on.
//!
//! A large kernel keeps its calls. Without these passes, a function would test the address space of
//! a generic pointer at each access, and index its caller's variables dynamically.

use super::address_spaces::{cast_to_parameter_types, narrow_parameter, propagate_spaces};
use super::{eliminate_dead_code, simplify_body};
use crate::analysis::CallGraph;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Replacements, Rewrite, rewrite_insts};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use vulcl_ir::{Body, FuncId, Inst, Op, Space, Type, Value};

/// One fact for each parameter of each function. It is `None` until a call provides one.
type ParameterFacts<T> = SecondaryMap<FuncId, Vec<Option<T>>>;

/// Gives a specific space to each generic parameter whose arguments all point into that space.
pub fn infer_parameter_spaces(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let module = &mut unit.module;
    let callers_first = CallGraph::new(module).post_order.into_iter().rev();
    if callers_first.len() == 1 {
        return Ok(false);
    }
    let (mut facts, mut changed) = (ParameterFacts::new(), false);
    for id in callers_first {
        let function = &mut module.functions[id];
        let body = function.body.as_mut().expect("a reachable function has a body");
        for (index, &space) in facts[id].iter().enumerate() {
            if let Some(space) = space.filter(|&space| space != Space::Generic) {
                narrow_parameter(body, body.entry(), index, space);
                function.params[index] = Type::Ptr(space);
                changed = true;
            }
        }
        let spaces = propagate_spaces(body);
        join_arguments(body, &mut facts, Space::Generic, |arg| spaces[arg]);
    }
    if changed {
        let param_types: SecondaryMap<FuncId, _> =
            module.functions.iter().map(|(id, function)| (id, function.params.clone())).collect();
        for (_, body) in module.bodies_mut() {
            rewrite_insts(body, |b, call| {
                if let Op::Call(callee) = b.body[call].op {
                    let mut args = std::mem::take(&mut b.body[call].args);
                    cast_to_parameter_types(b, &mut args, |_, index| param_types[callee][index]);
                    b.body[call].args = args;
                }
                Rewrite::Keep
            });
        }
    }
    Ok(changed)
}

/// Replaces each parameter that always receives the same integer or kernel argument. Once pointers
/// are lowered, that includes the address of a private or local object.
pub fn propagate_constant_arguments(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let module = &mut unit.module;
    let (mut facts, mut changed) = (ParameterFacts::<Option<Op>>::new(), false);
    for id in CallGraph::new(module).post_order.into_iter().rev() {
        let body = module.functions[id].body.as_mut().expect("a reachable function has a body");
        let mut replacements = Replacements::default();
        for (param, leaf) in body.params().to_vec().into_iter().zip(&facts[id]) {
            if let Some(leaf) = leaf.flatten() {
                replacements.set(param, body.leaf(leaf, body[param].ty));
                changed = true;
            }
        }
        replacements.apply_to_body(body);
        // Folds the arguments that this function computes from those constants.
        simplify_body(body, cx);
        let is_propagated = |inst: &&Inst| match inst.op {
            Op::Const(_) => !inst.ty.is_float(),
            op => matches!(op, Op::DispatchParameter(_)),
        };
        join_arguments(body, &mut facts, None, |arg| {
            Some(Some(&body[arg]).filter(is_propagated).map(|inst| inst.op))
        });
    }
    Ok(changed)
}

/// Removes the parameters that a function does not use, callees first.
pub fn eliminate_dead_arguments(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let mut used_flags = SecondaryMap::<FuncId, Vec<bool>>::new();
    for id in CallGraph::new(&unit.module).post_order {
        let function = &mut unit.module.functions[id];
        let body = function.body.as_mut().expect("a reachable function has a body");
        rewrite_insts(body, |b, call| {
            if let Op::Call(callee) = b.body[call].op {
                let mut is_used = used_flags[callee].iter();
                b.body[call].args.retain(|_| is_used.next() == Some(&true));
            }
            Rewrite::Keep
        });
        eliminate_dead_code(body, cx);
        let uses = FxHashSet::from_iter(body.blocks.keys().flat_map(|block| body.uses(block)));
        used_flags[id] = body.params().iter().map(|&param| uses.contains(&param)).collect();
        let entry = body.entry();
        body.blocks[entry].params.retain(|param| uses.contains(param));
        function.params = body.params().iter().map(|&param| body[param].ty).collect();
    }
    Ok(false)
}

/// Joins the facts of the arguments of each call in `body` with those of its callee's parameters.
/// Different facts give `conflict`.
fn join_arguments<T: Copy + Eq>(
    body: &Body,
    facts: &mut ParameterFacts<T>,
    conflict: T,
    get_fact: impl Fn(Value) -> Option<T>,
) {
    for inst in body.insts() {
        let Op::Call(callee) = inst.op else { continue };
        facts[callee].resize(inst.args.len(), None);
        for (known, &arg) in facts[callee].iter_mut().zip(&inst.args) {
            if let Some(fact) = get_fact(arg) {
                *known =
                    Some(if known.is_none_or(|known| known == fact) { fact } else { conflict });
            }
        }
    }
}
