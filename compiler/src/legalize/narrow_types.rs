//! Lowers 8- and 16-bit storage and arithmetic, for a device that lacks either.

use super::array_accesses::build_atomic_field_store;
use super::subgroup_reductions::expand_subgroup_reductions;
use crate::analysis::get_accessed_type;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, compact_body, rewrite_insts};
use crate::workarounds::narrow_integers::widen_narrow_integers;
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Body, Builder, Op, Type, Value, order, scope};

/// Turns each global access that is too narrow into one of the enclosing word. A store is a pair of
/// atomics, so it never disturbs bytes that another work-item writes.
pub fn lower_narrow_storage(body: &mut Body, cx: PassContext) {
    rewrite_insts(body, |b, value| {
        let access = b.body[value].clone();
        let (Op::Load(align) | Op::Store(align)) = access.op else { return Rewrite::Keep };
        let ty = get_accessed_type(b.body, &access);
        if ty.bytes() >= cx.target.features.min_storage_bytes {
            return Rewrite::Keep;
        }
        let (mut address, mut shift) = (access.args[0], b.constant(Type::I32, 0));
        if align < 4 {
            let low_word = b.resize(address, Type::I32, false);
            let byte_offset = b.binary_const(Op::And, low_word, 3);
            (address, shift) =
                (b.binary_const(Op::And, address, !3), b.binary_const(Op::Shl, byte_offset, 3));
        }
        let Some(&stored) = access.args.get(1) else {
            let word = b.load(Type::I32, address, 0, 4, access.flags);
            let field = b.binary(Op::LShr, word, shift);
            return Rewrite::Replace(b.gather_bytes(&[field], 0, ty));
        };
        let [relaxed, device] =
            [order::RELAXED, scope::DEVICE].map(|bits| b.constant(Type::I32, bits));
        for (op, operand) in build_atomic_field_store(b, stored, shift) {
            b.op(Op::Atomic(op), Type::I32, &[address, operand, relaxed, device]);
        }
        Rewrite::Remove
    });
}

/// Holds every `I8` and `I16` value zero-extended in an `I32`. No memory access may be narrow.
pub fn lower_narrow_integers(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    for function in unit.module.functions.values_mut() {
        function
            .params
            .iter_mut()
            .chain([&mut function.returns])
            .for_each(|ty| *ty = widen_type(*ty));
        let Some(body) = &mut function.body else { continue };
        [Type::I8, Type::I16].into_iter().for_each(|ty| expand_subgroup_reductions(body, ty));
        widen_narrow_integers(body, cx);
        *body = compact_body(body);
        widen_remaining_values(body);
    }
    Ok(false)
}

fn widen_type(ty: Type) -> Type {
    if matches!(ty, Type::I8 | Type::I16) { Type::I32 } else { ty }
}

/// No arithmetic on narrow types is left: only conversions and instructions that move data.
fn widen_remaining_values(body: &mut Body) {
    // The type of each instruction's result and last operand, before they are widened.
    let mut types = SecondaryMap::<Value, Option<(Type, Type)>>::new();
    for (value, inst) in &body.values {
        types[value] = inst.args.last().map(|&last| (inst.ty, body[last].ty));
    }
    body.update_insts(|inst| inst.ty = widen_type(inst.ty));
    rewrite_insts(body, |b, value| {
        let Some((to, from)) = types[value] else { return Rewrite::Keep };
        if (to, from) == (widen_type(to), widen_type(from)) {
            return Rewrite::Keep;
        }
        let (op @ (Op::Trunc | Op::ZExt | Op::SExt), &[operand]) =
            (b.body[value].op, &b.body[value].args[..])
        else {
            return Rewrite::Keep;
        };
        Rewrite::Replace(build_conversion(b, op, operand, from, to))
    });
}

fn build_conversion(b: &mut Builder, op: Op, mut value: Value, from: Type, to: Type) -> Value {
    if op == Op::SExt && from != widen_type(from) {
        let unused_bits = (32 - from.bits()).into();
        value = b.binary_const(Op::Shl, value, unused_bits);
        value = b.binary_const(Op::AShr, value, unused_bits);
    }
    value = b.resize(value, widen_type(to), op == Op::SExt);
    if op != Op::ZExt && to != widen_type(to) {
        b.binary_const(Op::And, value, to.mask())
    } else {
        value
    }
}
