//! Lowers operations that Vulkan leaves undefined, or that a device computes inconsistently.

use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Body, Builder, Flags, Inst, Op, Type, Value, Values, encode_float};

/// Vulkan leaves undefined a division by zero or with overflow, and the remainder of negative numbers.
pub fn guard_divisions(body: &mut Body, _: PassContext) {
    rewrite_insts(body, |b, value| {
        let (op @ (Op::UDiv | Op::URem | Op::SDiv | Op::SRem), &[dividend, divisor]) =
            (b.body[value].op, &b.body[value].args[..])
        else {
            return Rewrite::Keep;
        };
        let (dividend, divisor) =
            guard_division_operands(b, dividend, divisor, matches!(op, Op::SDiv | Op::SRem));
        if op != Op::SRem {
            return Rewrite::Replace(b.binary(op, dividend, divisor));
        }
        let quotient = b.binary(Op::SDiv, dividend, divisor);
        let whole = b.binary(Op::Mul, quotient, divisor);
        Rewrite::Replace(b.binary(Op::Sub, dividend, whole))
    });
}

/// Where only `Fma` flushes denormals, arithmetic that may not be contracted is lowered to it, so
/// that every operation flushes.
pub fn lower_float_ops_to_fma(body: &mut Body, cx: PassContext) {
    let only_fma_flushes = |ty| {
        cx.target.float_behavior(ty).is_some_and(|float| float.only_fma_flushes && float.fused_fma)
    };
    rewrite_insts(body, |b, value| {
        let inst = b.body[value].clone();
        let is_strict = !inst.flags.intersects(Flags::CONTRACT | Flags::RELAXED);
        if !(matches!(inst.op, Op::FMul | Op::FAdd | Op::FSub)
            && is_strict
            && only_fma_flushes(inst.ty))
        {
            return Rewrite::Keep;
        }
        let args = convert_to_fma_operands(b, &inst);
        Rewrite::Replace(b.op(Op::Fma, inst.ty, &args))
    });
}

/// The operands of a fused multiply-add that equals `inst`.
pub fn convert_to_fma_operands(b: &mut Builder, inst: &Inst) -> Values {
    let mut number = |number| b.constant(inst.ty, encode_float(inst.ty, number));
    match (inst.op, &inst.args[..]) {
        (Op::FMul, &[x, y]) => Values::from(&[x, y, number(-0.0)]),
        (Op::FAdd, &[x, y]) => Values::from(&[x, number(1.0), y]),
        (Op::FSub, &[x, y]) => Values::from(&[y, number(-1.0), x]),
        _ => inst.args.clone(),
    }
}

/// A GPU that must preserve signed zeros negates in its few double-precision units.
pub fn negate_doubles_as_bits(body: &mut Body, _: PassContext) {
    rewrite_insts(body, |b, value| {
        let Inst { op: Op::FNeg, ty: Type::F64, args, .. } = b.body[value].clone() else {
            return Rewrite::Keep;
        };
        let bits = b.reinterpret(args[0], Type::I64);
        let negated = b.binary_const(Op::Xor, bits, 1 << 63);
        Rewrite::Replace(b.reinterpret(negated, Type::F64))
    });
}

/// A zero divisor becomes one, and a dividend that would overflow becomes zero. The divisor never
/// depends on the dividend, so that a driver can share its reciprocal between divisions.
fn guard_division_operands(
    b: &mut Builder,
    dividend: Value,
    divisor: Value,
    is_signed: bool,
) -> (Value, Value) {
    let ty = b.ty(divisor);
    if b.body.as_constant(divisor).is_some_and(|bits| bits != 0 && bits != ty.mask()) {
        return (dividend, divisor);
    }
    let safe_divisor = b.binary_const(Op::UMax, divisor, 1);
    if !is_signed {
        return (dividend, safe_divisor);
    }
    let is_min = b.binary_const(Op::Eq, dividend, 1 << (ty.bits() - 1));
    let is_minus_one = b.binary_const(Op::Eq, divisor, u64::MAX);
    let (overflows, zero) = (b.binary(Op::And, is_min, is_minus_one), b.constant(ty, 0));
    (b.select(overflows, zero, dividend), safe_divisor)
}
