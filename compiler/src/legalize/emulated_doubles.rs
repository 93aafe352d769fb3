//! Computes on doubles in software, for `VULCL_FP64=emulate` on a device without them.

use super::libcalls::Libcalls;
use super::subgroup_reductions::expand_subgroup_reductions;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Op, Type, TypedOperation};

/// Makes each operation on `F64` a libcall, and then each `F64` value an `I64` of the same bits.
pub fn emulate_doubles(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let uses_double =
        |operation: &TypedOperation| [operation.operand, operation.result].contains(&Type::F64);
    let operations: Vec<_> = TypedOperation::all().filter(uses_double).collect();
    Libcalls::rewrite_module(&mut unit.module, cx.target, |libcalls, body| {
        expand_subgroup_reductions(body, Type::F64);
        libcalls.replace_operations(body, &operations);
    });

    let retype = |ty: &mut Type| *ty = if *ty == Type::F64 { Type::I64 } else { *ty };
    unit.module.arrays.values_mut().for_each(|array| retype(&mut array.element));
    for function in unit.module.functions.values_mut() {
        function.params.iter_mut().chain([&mut function.returns]).for_each(retype);
        let Some(body) = &mut function.body else { continue };
        body.update_insts(|inst| retype(&mut inst.ty));
        rewrite_insts(body, |b, value| match (b.body[value].op, b.ty(value)) {
            (Op::Bitcast, Type::I64) => Rewrite::Replace(b.body[value].args[0]),
            _ => Rewrite::Keep,
        });
    }
    Ok(false)
}
