//! Rules for conversions.

use super::Simplifier;
use super::integer::MAX_DEPTH;
use vulcl_ir::{Inst, Op, Type, Value};

impl Simplifier<'_> {
    pub(super) fn fold_conversion(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        let (value, to) = (inst.args[0], inst.ty);
        if self.ty(value) == to {
            return Some(value);
        }
        let inner = self.body[value].args.first().copied().unwrap_or(value);
        let from = self.ty(inner);
        Some(match (inst.op, self.body[value].op) {
            (Bitcast, Bitcast) | (Trunc, Trunc) | (ZExt, ZExt) | (SExt, SExt) => {
                self.rebuild_inst(inst, &[inner])
            }
            (SExt, ZExt) => self.build_op(ZExt, to, &[inner]),
            (SExt, _) if self.is_non_negative(value) => self.build_op(ZExt, to, &[value]),
            (ZExt, Trunc)
                if from == to
                    && (to != Type::I64
                        || self.ty(value) != Type::I32
                        || self.get_maybe_set_bits(inner) > u32::MAX.into()) =>
            {
                self.binary_const(And, inner, self.ty(value).mask())
            }
            (Trunc, extend @ (ZExt | SExt)) => {
                self.build_op(if from.bits() < to.bits() { extend } else { Trunc }, to, &[inner])
            }
            (Trunc, _) if to == Type::I32 && self.is_widened(value, MAX_DEPTH) => {
                self.narrow_to_32_bits(value, MAX_DEPTH)
            }
            (Trunc, _) => {
                let simpler = self.simplify_demanded_bits(value, to.mask(), MAX_DEPTH)?;
                self.rebuild_inst(inst, &[simpler])
            }
            (IntToPtr, PtrToInt) if from == to => inner,
            (PtrToInt, IntToPtr) => inner,
            (UToF | SToF, ZExt) if from == Type::I32 => self.build_op(UToF, to, &[inner]),
            (SToF, SExt) if from == Type::I32 => self.build_op(SToF, to, &[inner]),
            _ => return None,
        })
    }

    /// The arguments of `value`, if its low half depends only on their low halves.
    fn get_narrowable_operands(&self, value: Value) -> Option<[Value; 2]> {
        let inst = &self.body[value];
        let is_closed = match inst.op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
            Op::Shl => self.as_constant(inst.args[1]).is_some_and(|count| count < 32),
            _ => false,
        };
        is_closed.then(|| [inst.args[0], inst.args[1]])
    }

    /// Whether an `I64` was computed from narrower numbers alone.
    fn is_widened(&self, value: Value, depth: u32) -> bool {
        match self.get_narrowable_operands(value) {
            Some(operands) => {
                depth > 0 && operands.iter().all(|&operand| self.is_widened(operand, depth - 1))
            }
            None if depth == MAX_DEPTH => false,
            None => {
                matches!(
                    self.body[value].op,
                    Op::Const(_) | Op::ZExt | Op::SExt | Op::DispatchParameter(_)
                )
            }
        }
    }

    /// Computes the low half of an `I64` in 32 bits.
    pub(super) fn narrow_to_32_bits(&mut self, value: Value, depth: u32) -> Value {
        match self.get_narrowable_operands(value) {
            Some(operands) if depth > 0 => {
                let [a, b] = operands.map(|operand| self.narrow_to_32_bits(operand, depth - 1));
                self.binary(self.body[value].op, a, b)
            }
            _ => self.build_op(Op::Trunc, Type::I32, &[value]),
        }
    }
}
