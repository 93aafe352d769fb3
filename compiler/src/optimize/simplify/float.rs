//! Rules for floating point. None changes a result beyond what the operation leaves open.

use super::Simplifier;
use vulcl_ir::{Flags, Inst, Op, Type, Value, decode_float, encode_float};

impl Simplifier<'_> {
    pub(super) fn fold_float(&mut self, inst: &Inst) -> Option<Value> {
        let is_one = |value| self.get_float_constant(value) == Some(1.0);
        match (inst.op, &inst.args[..]) {
            (Op::FMul, &[x, one]) if is_one(one) => Some(x),
            (Op::Fma, &[x, one, y] | &[one, x, y]) if is_one(one) => Some(
                self.insert_inst(Inst { op: Op::FAdd, args: [x, y][..].into(), ..*inst }, None),
            ),
            (Op::Fma, &[x, factor, y]) if self.as_constant(factor).is_some() => {
                let (x, negated) =
                    (self.match_unary(x, Op::FNeg)?, self.build_op(Op::FNeg, inst.ty, &[factor]));
                Some(self.rebuild_inst(inst, &[x, negated, y]))
            }
            (Op::FDiv, &[x, divisor]) => self.multiply_by_inverse(inst, x, divisor),
            (Op::FNeg, &[x]) => self.match_unary(x, Op::FNeg),
            (Op::FAbs, &[x]) => {
                let inner = self.match_unary(x, Op::FNeg).or(self.match_unary(x, Op::FAbs))?;
                Some(self.rebuild_inst(inst, &[inner]))
            }
            (Op::FConvert, &[x]) if self.ty(x) == inst.ty => Some(x),
            (Op::FConvert, &[x]) if self.ty(x).bits() > inst.ty.bits() => {
                self.narrow_losslessly(x, inst.ty).or_else(|| self.narrow_double_op(x, inst.ty))
            }
            _ => None,
        }
    }

    fn get_float_constant(&self, value: Value) -> Option<f64> {
        self.as_constant(value).map(|bits| decode_float(self.ty(value), bits))
    }

    fn multiply_by_inverse(&mut self, inst: &Inst, x: Value, divisor: Value) -> Option<Value> {
        let divisor = self.get_float_constant(divisor)?;
        let is_power_of_two = divisor.to_bits() << 12 == 0;
        // A GPU's own float division multiplies by a reciprocal too, and a less accurate one.
        let allows_reciprocal = inst.flags.contains(Flags::RELAXED)
            || inst.ty == Type::F32 && !self.cx.target.behavior.float.exact_divide;
        // The divisor and its reciprocal are both normal.
        let max_exponent = if inst.ty == Type::F16 { 14.0 } else { 126.0 };
        (divisor.abs().log2().abs() <= max_exponent && (is_power_of_two || allows_reciprocal)).then(
            || {
                let inverse = self.constant(inst.ty, encode_float(inst.ty, divisor.recip()));
                self.insert_inst(
                    Inst { op: Op::FMul, args: [x, inverse][..].into(), ..*inst },
                    None,
                )
            },
        )
    }

    /// `value` in the narrower type `ty`, if that is exact.
    fn narrow_losslessly(&mut self, value: Value, ty: Type) -> Option<Value> {
        match self.get_float_constant(value) {
            Some(number) => {
                let is_normal = number == 0.0 || (number as f32).is_normal();
                let bits = encode_float(ty, number);
                (is_normal && decode_float(ty, bits) == number).then(|| self.constant(ty, bits))
            }
            None => self.match_unary(value, Op::FConvert).filter(|&inner| self.ty(inner) == ty),
        }
    }

    /// `x * 0.5` on a float computes in double, which most GPUs do slowly, and rounds the same.
    fn narrow_double_op(&mut self, value: Value, ty: Type) -> Option<Value> {
        let inst = self.body[value].clone();
        if ty != Type::F32 || !matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul) {
            return None;
        }
        let args =
            inst.args.iter().map(|&arg| self.narrow_losslessly(arg, ty)).collect::<Option<_>>()?;
        Some(self.insert_inst(Inst { ty, args, ..inst }, None))
    }
}
