//! The prologue of a checked function: it zeroes its variables, and lists them for look-ups.

use super::access::build_generic_address;
use super::shadow::Objects;
use vulcl_ir::{
    Body, Builder, Builtin, Flags, Module, Op, Type, Value, Values, fence, get_offset_alignment,
    scope,
};

/// A function's list of variables, as `__check_in_variable` reads it.
#[derive(Clone, Copy)]
pub struct VariableList {
    pub address: Value,
    caller: Value,
}

impl VariableList {
    /// Any function but the entry point takes its caller's frame as a last parameter.
    pub fn new(body: &mut Body, variables: usize, is_entry: bool) -> VariableList {
        let caller = if is_entry {
            body.constant(Type::PRIVATE, 0)
        } else {
            body.add_param(body.entry(), Type::PRIVATE)
        };
        VariableList { address: body.add_stack_slot(16 * (1 + variables as u32), 8), caller }
    }
}

/// The leaves of the `local` variables and arguments that any function uses.
pub fn find_local_objects(module: &Module) -> Vec<Op> {
    let mut objects = Vec::new();
    for leaf in module.bodies().flat_map(|(_, body)| body.used_leaves().map(|leaf| &body[leaf])) {
        if leaf.ty == Type::LOCAL
            && matches!(leaf.op, Op::Global(_) | Op::DispatchParameter(_))
            && !objects.contains(&leaf.op)
        {
            objects.push(leaf.op);
        }
    }
    objects
}

/// The addresses of a function's private variables, and of `locals`.
pub fn collect_variables(body: &mut Body, locals: &[Op]) -> Vec<Value> {
    let mut variables: Vec<_> =
        body.used_leaves().filter(|&leaf| matches!(body[leaf].op, Op::StackSlot(_))).collect();
    variables.sort_unstable();
    variables.dedup();
    variables.extend(locals.iter().map(|&leaf| body.leaf(leaf, Type::LOCAL)));
    variables
}

pub fn insert_prologue(
    body: &mut Body,
    variables: &[Value],
    frame: Option<VariableList>,
    objects: &mut Objects,
) {
    let (entry, rest) = (body.entry(), body.add_block(&[]));
    body.blocks[rest].insts = std::mem::take(&mut body.blocks[entry].insts);
    body.blocks[rest].terminator = std::mem::take(&mut body.blocks[entry].terminator);
    let b = &mut Builder::new(body);
    let sizes: Vec<_> = variables
        .iter()
        .map(|&variable| objects.get_size(b.body, b.body[variable].op).unwrap_or(0))
        .collect();
    for (&variable, &size) in variables.iter().zip(&sizes) {
        match b.body[variable].op {
            Op::StackSlot(slot) => {
                b.copy_bytes(variable, None, size, b.body.stack_slots[slot].align, Flags::empty())
            }
            _ => zero_local_object(b, variable, size, objects.variant.local_size),
        }
    }
    if variables.iter().any(|&variable| b.ty(variable) == Type::LOCAL) {
        let arguments =
            [fence::LOCAL, scope::WORK_GROUP].map(|number| b.constant(Type::I32, number));
        b.op(Op::Barrier, Type::Void, &arguments);
    }
    if let Some(frame) = frame {
        let mut words = vec![
            b.reinterpret(frame.caller, Type::I64),
            b.constant(Type::I64, variables.len() as u64),
        ];
        for (&variable, &size) in variables.iter().zip(&sizes) {
            words.extend([build_generic_address(b, variable), b.constant(Type::I64, size)]);
        }
        for (word, offset) in words.into_iter().zip((0..).step_by(8)) {
            b.store(word, frame.address, offset, 8, Flags::empty());
        }
    }
    b.jump(rest, &[]);
}

/// Each work-item of the work-group zeroes a part of the local object.
fn zero_local_object(b: &mut Builder, object: Value, size: u64, local_size: [u32; 3]) {
    let step = get_offset_alignment(4, size);
    let (mut own, mut stride) = (b.constant(Type::I32, 0), u64::from(step));
    for (axis, side) in (0..).zip(local_size) {
        let id = b.op(Op::Builtin(Builtin::LocalId(axis)), Type::I32, &[]);
        let part = b.binary_const(Op::Mul, id, stride);
        own = b.binary(Op::Add, own, part);
        stride *= u64::from(side);
    }
    let end = b.constant(Type::I32, size);
    b.build_counted_loop(end, stride, |b, start| {
        let offset = b.binary(Op::Add, start, own);
        let is_inside = b.binary(Op::ULt, offset, end);
        let zero = |b: &mut Builder| {
            let address = b.ptr_add(object, offset);
            b.copy_bytes(address, None, step.into(), step, Flags::empty());
            Values::new()
        };
        b.if_else(is_inside, zero, |_| Values::new());
    });
}
