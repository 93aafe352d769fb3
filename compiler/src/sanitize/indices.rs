//! Prevents a large index from wrapping into bounds when it is scaled to bytes.

use super::MemoryViolation;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Builder, Op, Type, Value};

/// Requires a body as a front end built it, where each scaling is still a product with a constant.
pub fn clamp_indices(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let is_library = unit.module.functions[PassUnit::ENTRY_POINT].is_library;
    rewrite_insts(unit.entry_body_mut(), |b, value| {
        if b.body[value].op == Op::PtrAdd {
            b.body[value].args[1] = clamp_index(b, b.body[value].args[1], None, is_library);
        }
        Rewrite::Keep
    });
    Ok(false)
}

/// Clamps an offset or, given the `max` that its scale allows, an index.
fn clamp_index(b: &mut Builder, value: Value, max: Option<u64>, is_library: bool) -> Value {
    let inst = b.body[value].clone();
    let scale = inst.args.get(1).and_then(|&scale| b.body.as_constant(scale));
    match (inst.op, scale, max) {
        (Op::SExt | Op::ZExt, ..) => value,
        _ if inst.ty != Type::I64 => value,
        // A program's own product may be meant to wrap. The library's, as in `vload4`, is a scaling.
        (Op::Mul, Some(scale @ 1..), _)
            if max.is_none() || is_library && max > Some(1 << 40) && scale > 1 =>
        {
            let remaining_budget =
                max.unwrap_or(MemoryViolation::MAX_OFFSET) / (scale as i64).unsigned_abs();
            let index = clamp_index(b, inst.args[0], Some(remaining_budget), is_library);
            b.binary_with_flags(Op::Mul, inst.flags, index, inst.args[1])
        }
        (.., Some(max)) => {
            let below = b.binary_const(Op::SMin, value, max);
            b.binary_const(Op::SMax, below, max.wrapping_neg())
        }
        _ => value,
    }
}
