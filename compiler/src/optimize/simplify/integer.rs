//! Rules for integer arithmetic and bit operations.

use super::Simplifier;
use vulcl_ir::{Flags, Inst, Op, Type, Value};

/// The recursion limit of a rule.
pub const MAX_DEPTH: u32 = 6;

impl Simplifier<'_> {
    pub(super) fn fold_integer(&mut self, inst: &Inst) -> Option<Value> {
        let (a, b) = (inst.args[0], inst.args[1]);
        if self.known_bits.compute_inst_bits(self.body, inst) == 0 {
            return Some(self.constant(inst.ty, 0));
        }
        let folded = match self.as_constant(b) {
            Some(bits) => self.fold_with_constant(inst, a, bits),
            None => self.fold_variables(inst, a, b),
        };
        folded
            .or_else(|| self.convert_to_unsigned(inst, a, b))
            .or_else(|| self.compute_in_32_bits(inst, a, b))
    }

    fn fold_with_constant(&mut self, inst: &Inst, a: Value, k: u64) -> Option<Value> {
        use Op::*;
        let (op, ty) = (inst.op, inst.ty);
        let power = k.is_power_of_two().then(|| u64::from(k.trailing_zeros()));
        let keeps_sign = k != (ty.mask() >> 1) + 1;
        let mut like = |op, bits| {
            let flags = if keeps_sign { inst.flags } else { Flags::empty() };
            let b = self.constant(ty, bits);
            self.insert_inst(Inst { flags, ..Inst::new(op, ty, &[a, b]) }, None)
        };
        Some(match (op, k, power) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0, _) | (Mul | UDiv | SDiv, 1, _) => a,
            (Sub, ..) => like(Add, k.wrapping_neg()),
            (Mul, _, Some(power)) => like(Shl, power),
            (UDiv, _, Some(power)) => like(LShr, power),
            (URem, _, Some(_)) => like(And, k - 1),
            (Or, ..) if k == ty.mask() => inst.args[1],
            (Xor, ..) if ty == Type::Bool && self.body[a].op != Xor => {
                return self.invert_comparison(a);
            }
            (Add | Mul | And | Or | Xor, ..) if self.match_constant_operand(a, op).is_some() => {
                self.combine_constants(inst, a, k)?
            }
            (And, ..) => self.fold_mask(a, k).or_else(|| self.fold_index_mask(inst, a, k))?,
            (Shl | LShr | AShr, ..) => self.fold_shift(inst, a, k)?,
            _ => return None,
        })
    }

    /// `(x op j) op k` is `x op (j op k)`.
    fn combine_constants(&mut self, inst: &Inst, a: Value, k: u64) -> Option<Value> {
        let (x, j) = self.match_constant_operand(a, inst.op)?;
        let both = self.binary_const(inst.op, self.body[a].args[1], k);
        let fits = inst.op == Op::Add
            && inst.ty.sign_extend(j).checked_add(inst.ty.sign_extend(k))
                == self.as_constant(both).map(|sum| inst.ty.sign_extend(sum));
        let flags = if fits { inst.flags & self.body[a].flags } else { Flags::empty() };
        Some(self.insert_inst(Inst { flags, ..Inst::new(inst.op, inst.ty, &[x, both]) }, None))
    }

    fn fold_mask(&mut self, a: Value, mask: u64) -> Option<Value> {
        if self.get_maybe_set_bits(a) & !mask == 0 {
            return Some(a);
        }
        self.simplify_demanded_bits(a, mask, MAX_DEPTH)
            .map(|simpler| self.binary_const(Op::And, simpler, mask))
    }

    /// Moves a small constant out of an index's mask, so that a driver can detect adjacent
    /// accesses. The remaining term is then small too, but of either sign.
    fn fold_index_mask(&mut self, inst: &Inst, index: Value, mask: u64) -> Option<Value> {
        let (rest, constant) = self.match_constant_operand(index, Op::Add)?;
        (inst.flags.contains(Flags::EXACT) && inst.ty.sign_extend(constant).abs() < 1 << 20).then(
            || {
                let corrupted_bits = u64::from(inst.ty.bits() - mask.count_ones());
                let raised = self.binary_const(Op::Shl, rest, corrupted_bits);
                let rest = self.binary_const(Op::AShr, raised, corrupted_bits);
                self.binary_const(Op::Add, rest, constant)
            },
        )
    }

    fn fold_shift(&mut self, inst: &Inst, a: Value, count: u64) -> Option<Value> {
        let (op, mask, width) = (inst.op, inst.ty.mask(), u64::from(inst.ty.bits()));
        if count >= width {
            return Some(self.binary_const(op, a, count % width));
        }
        if inst.flags.contains(Flags::EXACT) {
            return self.fold_exact_shift(inst, a, count);
        }
        if let Some((x, inner)) =
            self.match_constant_operand(a, op).filter(|&(_, inner)| inner + count < width)
        {
            return Some(self.binary_const(op, x, inner + count));
        }
        let is_back = |&(_, inner): &(Value, u64)| inner == count;
        match op {
            Op::LShr => match self.match_constant_operand(a, Op::Shl).filter(is_back) {
                Some((x, _)) => Some(self.binary_const(Op::And, x, mask >> count)),
                None => self
                    .simplify_demanded_bits(a, mask << count & mask, MAX_DEPTH)
                    .map(|x| self.binary_const(op, x, count)),
            },
            Op::Shl => {
                let (field, kept) = self.match_constant_operand(a, Op::And).unwrap_or((a, mask));
                let (x, _) = self.match_constant_operand(field, Op::LShr).filter(is_back)?;
                Some(self.binary_const(Op::And, x, kept << count))
            }
            _ => None,
        }
    }

    /// Divides a byte offset term by term, so that scaling an index up and down again cancels.
    fn fold_exact_shift(&mut self, inst: &Inst, a: Value, count: u64) -> Option<Value> {
        let Inst { op, args, .. } = self.body[a].clone();
        let divides = |bits: u64| u64::from(bits.trailing_zeros()) >= count;
        match (op, args.get(1).and_then(|&right| self.as_constant(right))) {
            (Op::Shl, Some(up)) if up >= count => {
                Some(self.binary_const(Op::Shl, args[0], up - count))
            }
            (Op::Mul, Some(k)) if divides(k) => {
                Some(self.binary_const(Op::Mul, args[0], (inst.ty.sign_extend(k) >> count) as u64))
            }
            (Op::Add | Op::Sub, _)
                if divides(self.get_maybe_set_bits(args[1]))
                    && self.is_shallow_sum(args[0], MAX_DEPTH) =>
            {
                let [x, y] =
                    [args[0], args[1]].map(|term| self.rebuild_inst(inst, &[term, inst.args[1]]));
                Some(self.binary(op, x, y))
            }
            _ => None,
        }
    }

    /// Whether `value` is a shallow sum, as addresses are. Splitting a deep one could take long.
    fn is_shallow_sum(&self, value: Value, depth: u32) -> bool {
        let inst = &self.body[value];
        !matches!(inst.op, Op::Add | Op::Sub)
            || depth > 0 && inst.args.iter().all(|&term| self.is_shallow_sum(term, depth - 1))
    }

    fn fold_variables(&mut self, inst: &Inst, a: Value, b: Value) -> Option<Value> {
        match inst.op {
            Op::Sub | Op::Xor if a == b => Some(self.constant(inst.ty, 0)),
            Op::And | Op::Or if a == b => Some(a),
            Op::Or => {
                let ((x, j), (y, k)) = (
                    self.match_constant_operand(a, Op::And)?,
                    self.match_constant_operand(b, Op::And)?,
                );
                (x == y).then(|| self.binary_const(Op::And, x, j | k))
            }
            Op::Sub => match (self.body[a].op, &self.body[a].args[..]) {
                (Op::Add, &[x, y]) if x == b => Some(y),
                (Op::Add, &[x, y]) if y == b => Some(x),
                _ => self.fold_pointer_difference(a, b),
            },
            _ => None,
        }
    }

    /// Unsigned operations are cheaper, and have more known bits.
    fn convert_to_unsigned(&mut self, inst: &Inst, a: Value, b: Value) -> Option<Value> {
        let unsigned = match inst.op {
            Op::SDiv => Op::UDiv,
            Op::SRem => Op::URem,
            Op::AShr if !inst.flags.contains(Flags::EXACT) => Op::LShr,
            _ => return None,
        };
        if !self.is_non_negative(a) {
            return None;
        }
        if self.is_non_negative(b) {
            return Some(self.binary(unsigned, a, b));
        }
        (unsigned != Op::LShr).then(|| self.divide_by_magnitude(unsigned, a, b))
    }

    /// An index is often divided by an argument, whose magnitude is uniform.
    fn divide_by_magnitude(&mut self, unsigned: Op, a: Value, b: Value) -> Value {
        let (ty, zero) = (self.ty(a), self.constant(self.ty(a), 0));
        let negated = self.binary(Op::Sub, zero, b);
        let magnitude = self.binary(Op::SMax, b, negated);
        let result = self.binary(unsigned, a, magnitude);
        if unsigned == Op::URem {
            return result;
        }
        let (is_negative, negated) =
            (self.binary(Op::SLt, b, zero), self.binary(Op::Sub, zero, result));
        self.build_op(Op::Select, ty, &[is_negative, negated, result])
    }

    /// GPUs have 32-bit registers, so `size_t` arithmetic on small numbers is done in those.
    fn compute_in_32_bits(&mut self, inst: &Inst, a: Value, b: Value) -> Option<Value> {
        let max = u64::from(u32::MAX);
        let counts_fit = !matches!(inst.op, Op::Shl | Op::LShr) || self.get_maybe_set_bits(b) < 32;
        let is_small = inst.ty == Type::I64
            && !matches!(inst.op, Op::SDiv | Op::SRem | Op::AShr)
            && counts_fit
            && self.get_maybe_set_bits(a)
                | self.get_maybe_set_bits(b)
                | self.known_bits.compute_inst_bits(self.body, inst)
                <= max;
        let is_widened =
            |value| self.as_constant(value).is_some() || self.body[value].op == Op::ZExt;
        let is_profitable =
            matches!(inst.op, Op::UDiv | Op::URem) || is_widened(a) && is_widened(b);
        (is_small && is_profitable).then(|| {
            let [x, y] = [a, b].map(|value| self.build_op(Op::Trunc, Type::I32, &[value]));
            let narrow = self.binary(inst.op, x, y);
            self.build_op(Op::ZExt, Type::I64, &[narrow])
        })
    }

    /// A simpler value that equals `value` in the `demanded` bits. It recovers a field from a word
    /// that was packed from several.
    pub(super) fn simplify_demanded_bits(
        &mut self,
        value: Value,
        demanded: u64,
        depth: u32,
    ) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        let (op, &[a, b]) = (self.body[value].op, &self.body[value].args[..]) else { return None };
        let part = match (op, self.as_constant(b)) {
            (Op::Or | Op::Xor, _) if self.get_maybe_set_bits(b) & demanded == 0 => a,
            (Op::Or | Op::Xor, _) if self.get_maybe_set_bits(a) & demanded == 0 => b,
            (Op::And, Some(mask)) if demanded & !mask == 0 => a,
            (Op::LShr, Some(count)) if count < 64 => {
                let simpler =
                    self.simplify_demanded_bits(a, demanded << count & self.ty(a).mask(), depth)?;
                return Some(self.binary(op, simpler, b));
            }
            _ => return None,
        };
        Some(self.simplify_demanded_bits(part, demanded, depth).unwrap_or(part))
    }
}
