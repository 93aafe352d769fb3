//! Wraps a kernel's function in the shader's entry point, which loads its arguments.

use crate::Variant;
use vulcl_ir::{
    Body, Builder, Builtin, DispatchParameter, Flags, Function, Kernel, Op, ParameterKind,
    StackSlotData, Terminator, Type, Value, Values,
};

pub fn build_entry_point(kernel: &Kernel, function: &Function, variant: &Variant) -> Function {
    let mut body = Body::new(&[]);
    let mut b = Builder::new(&mut body);
    b.location = function.location;
    let call = |b: &mut Builder| {
        let arguments = load_arguments(b, kernel, function);
        b.op(Op::Call(kernel.function), Type::Void, &arguments);
        Values::new()
    };
    if variant.has_bounds_guard && !variant.fills_work_groups {
        let inside = build_bounds_guard(&mut b, variant);
        b.if_else(inside, call, |_| Values::new());
    } else {
        call(&mut b);
    }
    b.terminate(Terminator::Return(Values::new()));
    Function { params: Vec::new(), body: Some(body), ..function.clone_declaration() }
}

fn build_bounds_guard(b: &mut Builder, variant: &Variant) -> Value {
    let mut inside = b.constant(Type::Bool, 1);
    for axis in (0..3).filter(|&axis| variant.local_size[usize::from(axis)] > 1) {
        let id = b.op(Op::Builtin(Builtin::GlobalId(axis)), Type::I32, &[]);
        let size =
            b.op(Op::DispatchParameter(DispatchParameter::DispatchSize(axis)), Type::I32, &[]);
        let below = b.binary(Op::ULt, id, size);
        inside = b.binary(Op::And, inside, below);
    }
    inside
}

fn load_arguments(b: &mut Builder, kernel: &Kernel, function: &Function) -> Vec<Value> {
    let mut values = Vec::new();
    for (index, parameter) in (0..).zip(&kernel.signature.parameters) {
        let ty = function.params[values.len()];
        let part = |b: &mut Builder, offset: u32, ty| {
            b.op(Op::DispatchParameter(DispatchParameter::Argument(index, offset as u16)), ty, &[])
        };
        match parameter.kind {
            ParameterKind::Value { component_count, .. } => values.extend(
                (0..component_count.into())
                    .map(|component: u32| part(b, component * ty.bytes(), ty)),
            ),
            ParameterKind::Aggregate { size, align } => {
                let name =
                    Some(parameter.name.as_str()).filter(|name| !name.is_empty()).map(Into::into);
                let copy = b.body.add_stack_slot_from(StackSlotData {
                    size: size.next_multiple_of(4),
                    align: align.max(4),
                    name,
                });
                for offset in (0..size).step_by(4) {
                    let word = part(b, offset, Type::I32);
                    b.store(word, copy, offset.into(), 4, Flags::empty());
                }
                values.push(copy);
            }
            _ => values.push(part(b, 0, ty)),
        }
    }
    values
}
