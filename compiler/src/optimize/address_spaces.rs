//! Address space inference: gives a specific space to each generic block parameter that points into
//! only one. `simplify` then sinks the casts to the accesses, and removes them.

use crate::analysis::for_each_edge_argument;
use crate::pipeline::PassContext;
use crate::transform_utils::rewrite_edges;
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Block, Body, Builder, Inst, Op, Space, Type, Value, Values};

pub fn infer_address_spaces(body: &mut Body, _: PassContext) -> bool {
    let has_generic_params =
        |block| body.blocks[block].params.iter().any(|&param| body[param].ty == Type::GENERIC);
    let blocks: Vec<_> =
        body.blocks.keys().skip(1).filter(|&block| has_generic_params(block)).collect();
    if blocks.is_empty() {
        return false;
    }
    let spaces = propagate_spaces(body);
    let mut changed = false;
    for block in blocks {
        for index in 0..body.blocks[block].params.len() {
            let old = body.blocks[block].params[index];
            if let Some(space) = spaces[old].filter(|&space| space != Space::Generic) {
                narrow_parameter(body, block, index, space);
                changed = true;
            }
        }
    }
    if changed {
        rewrite_edges(body, |b, edge| {
            let get_type = |body: &Body, index: usize| body[body.blocks[edge.to].params[index]].ty;
            cast_to_parameter_types(b, &mut edge.args, get_type);
        });
    }
    changed
}

/// Changes a generic parameter of `block` to a pointer into `space`. Its arguments then need casts.
pub(super) fn narrow_parameter(body: &mut Body, block: Block, index: usize, space: Space) {
    let new = body.values.push(Inst::new(Op::Param, Type::Ptr(space), &[]));
    let old = std::mem::replace(&mut body.blocks[block].params[index], new);
    body[old] = Inst::new(Op::SpaceCast, Type::GENERIC, &[new]);
    body.blocks[block].insts.insert(0, old);
}

/// Where each generic value points: `None` for null, `Generic` for several spaces or unknown.
pub(super) fn propagate_spaces(body: &Body) -> SecondaryMap<Value, Option<Space>> {
    let mut flows = SecondaryMap::<Value, Values>::new();
    let mut worklist = Vec::new();
    let is_generic = |value: Value| body[value].ty == Type::GENERIC;
    for_each_edge_argument(body, |param, arg| {
        flows[arg].extend(is_generic(param).then_some(param))
    });
    worklist.extend(
        body.params()
            .iter()
            .filter(|&&param| is_generic(param))
            .map(|&param| (param, Space::Generic)),
    );
    for (value, inst) in body.values.iter().filter(|&(value, _)| is_generic(value)) {
        match inst.op {
            Op::Param | Op::Undef | Op::Const(0) => {}
            Op::PtrAdd | Op::Select => inst
                .args
                .iter()
                .filter(|&&arg| is_generic(arg))
                .for_each(|&arg| flows[arg].push(value)),
            Op::SpaceCast => {
                worklist.push((value, body[inst.args[0]].ty.space().unwrap_or(Space::Generic)))
            }
            _ => worklist.push((value, Space::Generic)),
        }
    }
    let mut spaces = SecondaryMap::<Value, Option<Space>>::new();
    while let Some((value, space)) = worklist.pop() {
        let joined =
            if spaces[value].is_none_or(|known| known == space) { space } else { Space::Generic };
        if spaces[value].replace(joined) != Some(joined) {
            worklist.extend(flows[value].iter().map(|&user| (user, joined)));
        }
    }
    spaces
}

pub(super) fn cast_to_parameter_types(
    b: &mut Builder,
    args: &mut [Value],
    get_type: impl Fn(&Body, usize) -> Type,
) {
    for (index, arg) in args.iter_mut().enumerate() {
        let ty = get_type(b.body, index);
        if ty != b.ty(*arg) {
            *arg = b.op(Op::SpaceCast, ty, &[*arg]);
        }
    }
}
