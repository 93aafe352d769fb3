//! Turns a function's tail calls of itself into a loop.

use rustc_hash::FxHashMap;
use vulcl_ir::{Block, Body, Edge, FuncId, Op, Terminator, Type, Value, Values};

/// `body` is the optimized body of function `id`.
pub fn eliminate_tail_recursion(body: &mut Body, id: FuncId) {
    let find_call = |block| Some((block, find_tail_call(body, block, id)?));
    let tail_calls: Vec<_> = body.blocks.keys().filter_map(find_call).collect();
    if tail_calls.is_empty() {
        return;
    }
    // No edge may lead to the entry block, so its contents move to the loop's header.
    let (entry, header) = (body.entry(), body.add_block(&[]));
    for (block, index) in tail_calls {
        let call = body.blocks[block].insts.split_off(index)[0];
        body.blocks[block].terminator = Terminator::Jump(Edge::new(header, &body[call].args));
    }
    body.blocks[header] = std::mem::take(&mut body.blocks[entry]);
    let parameters = body.blocks[header].params.clone();
    let arguments: Values =
        parameters.iter().map(|&old| body.add_param(entry, body[old].ty)).collect();
    body.blocks[entry].terminator = Terminator::Jump(Edge::new(header, &arguments));
}

/// The index in `block` of a call of `id` whose results the function returns at once.
fn find_tail_call(body: &Body, block: Block, id: FuncId) -> Option<usize> {
    let insts = &body.blocks[block].insts;
    let index = insts.iter().rposition(|&value| !body[value].op.is_pure())?;
    let call = insts[index];
    // Iterations share the stack slots, so the callee must not be able to reach the caller's.
    let may_point_to_slot =
        |&argument: &Value| matches!(body[argument].ty, Type::PRIVATE | Type::GENERIC);
    if body[call].op != Op::Call(id)
        || !body.stack_slots.is_empty() && body[call].args.iter().any(may_point_to_slot)
    {
        return None;
    }
    returns_call_result(body, block, index).then_some(index)
}

/// Whether only pure code follows the call at `index` in `block`, and returns its components.
fn returns_call_result(body: &Body, mut block: Block, index: usize) -> bool {
    let call = body.blocks[block].insts[index];
    // Which component each value is. C's promotions may have widened it.
    let mut components = FxHashMap::from_iter([(call, 0)]);
    let mut insts = &body.blocks[block].insts[index + 1..];
    for _ in 0..body.blocks.len() {
        for &value in insts {
            let inst = &body[value];
            let operand = inst.args.first().and_then(|operand| components.get(operand).copied());
            let component = match inst.op {
                op if !op.is_pure() => return false,
                Op::Extract(component) if inst.args[0] == call => Some(component),
                Op::ZExt | Op::SExt => operand,
                Op::Trunc if inst.ty.bits() >= body[call].ty.bits() => operand,
                Op::Ne
                    if body[call].ty == Type::Bool && body.as_constant(inst.args[1]) == Some(0) =>
                {
                    operand
                }
                _ => None,
            };
            components.extend(component.map(|component| (value, component)));
        }
        let edge = match &body.blocks[block].terminator {
            Terminator::Return(values) => {
                return values
                    .iter()
                    .zip(0..)
                    .all(|(value, index)| components.get(value) == Some(&index));
            }
            Terminator::Jump(edge) => edge,
            _ => return false,
        };
        for (&parameter, argument) in body.blocks[edge.to].params.iter().zip(&edge.args) {
            components.extend(components.get(argument).map(|&component| (parameter, component)));
        }
        (block, insts) = (edge.to, &body.blocks[edge.to].insts);
    }
    false
}
