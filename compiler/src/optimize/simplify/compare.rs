//! Rules for integer comparisons and selects.

use super::Simplifier;
use crate::analysis::split_constant_offset;
use vulcl_ir::{Inst, Op, Type, Value};

impl Simplifier<'_> {
    pub(super) fn fold_comparison(&mut self, inst: &Inst) -> Option<Value> {
        let (op, a, b) = (inst.op, inst.args[0], inst.args[1]);
        if a == b {
            return Some(
                self.constant(Type::Bool, matches!(op, Op::Eq | Op::ULe | Op::SLe).into()),
            );
        }
        match (self.ty(a), self.as_constant(b)) {
            (Type::Ptr(_), _) => self.compare_pointers(op, a, b),
            (Type::Bool, Some(bits)) => {
                Some(if (op == Op::Eq) == (bits != 0) { a } else { self.not(a) })
            }
            _ => (self.compare_by_range(op, a, b))
                .or_else(|| self.compare_select(op, a, b))
                .or_else(|| self.compare_in_32_bits(op, a, b)),
        }
    }

    fn compare_by_range(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if matches!(op, Op::SLt | Op::SLe) && !(self.is_non_negative(a) && self.is_non_negative(b))
        {
            return None;
        }
        let [(a_min, a_max), (b_min, b_max)] = [a, b]
            .map(|value| (self.as_constant(value).unwrap_or(0), self.get_maybe_set_bits(value)));
        let result = match op {
            Op::Eq | Op::Ne if b_min & !a_max != 0 => op == Op::Ne,
            Op::ULt | Op::SLt if a_max < b_min || b_max <= a_min => a_max < b_min,
            Op::ULe | Op::SLe if a_max <= b_min || b_max < a_min => a_max <= b_min,
            _ => return None,
        };
        Some(self.constant(Type::Bool, result.into()))
    }

    /// C's conditions are integers, which are compared with constants to become conditions again.
    fn compare_select(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let chosen = [a, b].into_iter().find(|&value| self.as_constant(value).is_none())?;
        self.as_constant(if chosen == a { b } else { a })?;
        let Inst { op: source, ty, args, .. } = self.body[chosen].clone();
        let outcomes = match (source, &args[..]) {
            (Op::ZExt, &[condition]) if self.ty(condition) == Type::Bool => [1, 0],
            (Op::SExt, &[condition]) if self.ty(condition) == Type::Bool => [u64::MAX, 0],
            (Op::Select, &[_, if_true, if_false]) => {
                [self.as_constant(if_true)?, self.as_constant(if_false)?]
            }
            _ => return None,
        };
        let [if_true, if_false] = outcomes.map(|bits| {
            let outcome = self.constant(ty, bits);
            if chosen == a { self.binary(op, outcome, b) } else { self.binary(op, a, outcome) }
        });
        Some(self.build_op(Op::Select, Type::Bool, &[args[0], if_true, if_false]))
    }

    fn compare_in_32_bits(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if self.ty(a) != Type::I64 {
            return None;
        }
        let narrow_op = if [a, b].into_iter().all(|value| self.is_sign_extended(value)) {
            op
        } else if self.get_maybe_set_bits(a) | self.get_maybe_set_bits(b) <= u32::MAX.into() {
            match op {
                Op::SLt => Op::ULt,
                Op::SLe => Op::ULe,
                unsigned => unsigned,
            }
        } else {
            return None;
        };
        let [x, y] = [a, b].map(|value| self.build_op(Op::Trunc, Type::I32, &[value]));
        Some(self.binary(narrow_op, x, y))
    }

    /// Whether an `I64` is the sign extension of its low half, which preserves both orderings.
    fn is_sign_extended(&mut self, value: Value) -> bool {
        self.body[value].op == Op::SExt
            || self.as_constant(value).is_some_and(|bits| i32::try_from(bits as i64).is_ok())
            || self.get_maybe_set_bits(value) <= i32::MAX as u64
    }

    fn compare_pointers(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if let Some([x, y]) = self.strip_common_casts(a, b) {
            return Some(self.binary(op, x, y));
        }
        let [(x, i), (y, j)] = [a, b].map(|pointer| split_constant_offset(self.body, pointer));
        let is_object = matches!(self.body[x].op, Op::StackSlot(_) | Op::Global(_));
        let result = match op {
            Op::Eq | Op::Ne if x == y => (i == j) == (op == Op::Eq),
            Op::ULt if x == y => i < j,
            Op::ULe if x == y => i <= j,
            Op::Eq | Op::Ne if is_object && self.as_constant(b) == Some(0) => op == Op::Ne,
            _ => return None,
        };
        Some(self.constant(Type::Bool, result.into()))
    }

    /// The comparison that gives the opposite of `condition`.
    pub(super) fn invert_comparison(&mut self, condition: Value) -> Option<Value> {
        let opposite = match self.body[condition].op {
            Op::Eq => Op::Ne,
            Op::Ne => Op::Eq,
            Op::FEq => Op::FNe,
            Op::FNe => Op::FEq,
            Op::ULt => Op::ULe,
            Op::ULe => Op::ULt,
            Op::SLt => Op::SLe,
            Op::SLe => Op::SLt,
            _ => return None,
        };
        Some(self.binary(opposite, self.body[condition].args[1], self.body[condition].args[0]))
    }

    pub(super) fn fold_select(&mut self, inst: &Inst) -> Option<Value> {
        let (condition, if_true, if_false) = (inst.args[0], inst.args[1], inst.args[2]);
        if let Some(bits) = self.as_constant(condition) {
            return Some(if bits != 0 { if_true } else { if_false });
        }
        if let Some((opposite, _)) = self.match_constant_operand(condition, Op::Xor) {
            return Some(self.rebuild_inst(inst, &[opposite, if_false, if_true]));
        }
        Some(match (inst.ty, self.as_constant(if_true), self.as_constant(if_false)) {
            _ if if_true == if_false => if_true,
            (Type::Bool, Some(1), _) => self.binary(Op::Or, condition, if_false),
            (Type::Bool, _, Some(0)) => self.binary(Op::And, condition, if_true),
            (Type::Bool, Some(_), _) | (Type::Bool, _, Some(_)) => {
                let opposite = self.not(condition);
                let (op, other) = if self.as_constant(if_true).is_some() {
                    (Op::And, if_false)
                } else {
                    (Op::Or, if_true)
                };
                self.binary(op, opposite, other)
            }
            (ty, Some(1), Some(0)) if ty.is_int() => self.build_op(Op::ZExt, ty, &[condition]),
            (ty, ..) if ty.is_int() => {
                // A select between conditions that C promoted to integers.
                let [x, y] = [self.as_condition(if_true)?, self.as_condition(if_false)?];
                let chosen = self.build_op(Op::Select, Type::Bool, &[condition, x, y]);
                self.build_op(Op::ZExt, ty, &[chosen])
            }
            _ => {
                let [x, y] = self.strip_common_casts(if_true, if_false)?;
                let chosen = self.build_op(Op::Select, self.ty(x), &[condition, x, y]);
                self.build_op(Op::SpaceCast, inst.ty, &[chosen])
            }
        })
    }

    fn as_condition(&mut self, value: Value) -> Option<Value> {
        match self.as_constant(value) {
            Some(bits @ 0..=1) => Some(self.constant(Type::Bool, bits)),
            _ => self.match_unary(value, Op::ZExt).filter(|&inner| self.ty(inner) == Type::Bool),
        }
    }
}
