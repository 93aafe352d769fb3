//! Expands the float atomics that the device lacks into compare-exchange loops.

use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, build_compare_exchange_loop, rewrite_insts};
use vulcl_ir::{AtomicOp, Body, Op, Target, Type, order};

/// Whether the device adds `ty` atomically in global memory, with the denormals that vulcl reports.
pub fn has_native_float_add(target: &Target, ty: Type) -> bool {
    let keeps_denormals = target.float_behavior(ty).is_some_and(|behavior| behavior.denormals);
    match ty {
        // A GPU's atomic unit may flush floats even where its arithmetic does not.
        Type::F32 => target.features.float_atomic_add && (!keeps_denormals || target.tuning.cpu),
        Type::F64 => target.features.double_atomic_add && keeps_denormals,
        _ => false,
    }
}

pub fn expand_float_atomics(body: &mut Body, cx: PassContext) {
    if !body.insts().any(|inst| matches!(inst.op, Op::Atomic(_)) && inst.ty.is_float()) {
        return;
    }
    rewrite_insts(body, |b, value| {
        let (ty, &[pointer, operand, order, scope]) = (b.ty(value), &b.body[value].args[..]) else {
            return Rewrite::Keep;
        };
        let op = match b.body[value].op {
            Op::Atomic(AtomicOp::FAdd) => Op::FAdd,
            Op::Atomic(AtomicOp::FMin) => Op::FMin,
            Op::Atomic(AtomicOp::FMax) => Op::FMax,
            _ => return Rewrite::Keep,
        };
        if op == Op::FAdd && b.ty(pointer) == Type::GLOBAL && has_native_float_add(cx.target, ty) {
            return Rewrite::Keep;
        }
        let relaxed = b.constant(Type::I32, order::RELAXED);
        let initial = b.op(Op::Atomic(AtomicOp::Load), ty.as_int(), &[pointer, relaxed, scope]);
        let old_bits = build_compare_exchange_loop(b, initial, |b, expected| {
            let old = b.reinterpret(expected, ty);
            let new = b.binary(op, old, operand);
            let args = [pointer, expected, b.reinterpret(new, ty.as_int()), order, scope];
            b.op(Op::Atomic(AtomicOp::CompareExchange), ty.as_int(), &args)
        });
        Rewrite::Replace(b.reinterpret(old_bits, ty))
    });
}
