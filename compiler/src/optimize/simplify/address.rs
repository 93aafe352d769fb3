//! Rules for pointers.
//!
//! The canonical address is `SpaceCast(PtrAdd(PtrAdd(base, variable), constant))`. So accesses lose
//! their casts, and adjacent ones differ only in an immediate offset.

use super::Simplifier;
use super::integer::MAX_DEPTH;
use crate::analysis::split_constant_offset;
use vulcl_ir::{Flags, Inst, Op, Space, Type, Value};

impl Simplifier<'_> {
    pub(super) fn fold_address(&mut self, inst: &Inst) -> Option<Value> {
        let pointer = inst.args[0];
        let specific = self.strip_generic_cast(pointer);
        match (inst.op, specific) {
            (Op::SpaceCast, _) if self.ty(pointer) == inst.ty => Some(pointer),
            (Op::SpaceCast, _) => specific.filter(|&specific| self.ty(specific) == inst.ty),
            (Op::InSpace(space), Some(specific)) => {
                // Null is in the global space, whichever it came from.
                let null = self.constant(self.ty(specific), 0);
                Some(match (self.ty(specific) == Type::Ptr(space), space) {
                    (true, Space::Global) => self.constant(Type::Bool, 1),
                    (true, _) => self.binary(Op::Ne, specific, null),
                    (false, Space::Global) => self.binary(Op::Eq, specific, null),
                    (false, _) => self.constant(Type::Bool, 0),
                })
            }
            (Op::PtrAdd, Some(specific)) => {
                let moved = self.binary(Op::PtrAdd, specific, inst.args[1]);
                Some(self.build_op(Op::SpaceCast, inst.ty, &[moved]))
            }
            (Op::PtrAdd, None) => self.fold_offset(pointer, inst.args[1]),
            (_, Some(specific)) => {
                Some(self.rebuild_inst(inst, &[&[specific], &inst.args[1..]].concat()))
            }
            (Op::Load(_), None) => self.fold_constant_load(inst),
            _ => None,
        }
    }

    /// The pointer that was cast to give the generic `pointer`.
    fn strip_generic_cast(&self, pointer: Value) -> Option<Value> {
        self.match_unary(pointer, Op::SpaceCast).filter(|_| self.ty(pointer) == Type::GENERIC)
    }

    /// Two generic pointers as they were before their casts, if they come from one space.
    pub(super) fn strip_common_casts(&mut self, a: Value, b: Value) -> Option<[Value; 2]> {
        let ty = self.ty(self.strip_generic_cast(a).or(self.strip_generic_cast(b))?);
        let [x, y] = [a, b].map(|pointer| match self.as_constant(pointer) {
            Some(0) => Some(self.constant(ty, 0)),
            _ => self.strip_generic_cast(pointer).filter(|&specific| self.ty(specific) == ty),
        });
        Some([x?, y?])
    }

    /// The difference of two pointers, as integers, that have one base.
    pub(super) fn fold_pointer_difference(&mut self, a: Value, b: Value) -> Option<Value> {
        let pointers = [self.match_unary(a, Op::PtrToInt)?, self.match_unary(b, Op::PtrToInt)?];
        let pointers = self.strip_common_casts(pointers[0], pointers[1]).unwrap_or(pointers);
        let [(x, i), (y, j)] = pointers.map(|pointer| split_constant_offset(self.body, pointer));
        (x == y).then(|| self.constant(Type::I64, i.wrapping_sub(j) as u64))
    }

    fn fold_offset(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        if self.as_constant(offset) == Some(0) {
            return Some(pointer);
        }
        let ty = self.ty(offset);
        // Checked mode must see the upper half of an offset.
        if ty == Type::I64
            && matches!(self.ty(pointer), Type::PRIVATE | Type::LOCAL)
            && !self.cx.target.checked
        {
            let narrow = self.narrow_to_32_bits(offset, MAX_DEPTH);
            return Some(self.binary(Op::PtrAdd, pointer, narrow));
        }
        let (base, before) = split_constant_offset(self.body, pointer);
        let (variable, constant) = match self.split_offset(offset, None, MAX_DEPTH) {
            _ if before == 0 && self.as_constant(offset).is_some() => return None,
            None if before == 0 => return None,
            parts => parts.unwrap_or((offset, 0)),
        };
        let moved = self.binary(Op::PtrAdd, base, variable);
        let constant = self.constant(ty, constant.wrapping_add_signed(before));
        Some(self.binary(Op::PtrAdd, moved, constant))
    }

    /// Splits `value`, after `extend` if given, into a variable part and a constant, if it has one.
    fn split_offset(
        &mut self,
        value: Value,
        extend: Option<Op>,
        depth: u32,
    ) -> Option<(Value, u64)> {
        let depth = depth.checked_sub(1)?;
        let inst = self.body[value].clone();
        let widen =
            |this: &mut Self, part| extend.map_or(part, |op| this.build_op(op, Type::I64, &[part]));
        match (inst.op, &inst.args[..]) {
            (Op::Const(1..), _) => {
                let wide = widen(self, value);
                Some((self.constant(self.ty(wide), 0), self.as_constant(wide)?))
            }
            (Op::SExt | Op::ZExt, &[inner]) if extend.is_none() && inst.ty == Type::I64 => {
                self.split_offset(inner, Some(inst.op), depth + 1)
            }
            (Op::Add | Op::Sub, &[a, b]) if self.commutes_with(&inst, extend) => {
                let parts = [a, b].map(|term| self.split_offset(term, extend, depth));
                parts[0].or(parts[1])?;
                let [(x, j), (y, k)] = [(a, parts[0]), (b, parts[1])]
                    .map(|(term, part)| part.unwrap_or_else(|| (widen(self, term), 0)));
                Some((
                    self.binary(inst.op, x, y),
                    if inst.op == Op::Add { j.wrapping_add(k) } else { j.wrapping_sub(k) },
                ))
                .filter(|&(_, constant)| constant & self.ty(x).mask() != 0)
            }
            (Op::Mul | Op::Shl, &[a, b])
                if self.as_constant(b).is_some() && self.commutes_with(&inst, extend) =>
            {
                let (x, j) = self.split_offset(a, extend, depth)?;
                let (scale, j) = (widen(self, b), self.constant(self.ty(x), j));
                let constant = self.binary(inst.op, j, scale);
                Some((
                    self.binary(inst.op, x, scale),
                    self.as_constant(constant).filter(|&bits| bits != 0)?,
                ))
            }
            _ => None,
        }
    }

    /// Whether extending the result of `inst` equals computing it on extended arguments.
    fn commutes_with(&mut self, inst: &Inst, extend: Option<Op>) -> bool {
        let (a, b) = (self.get_maybe_set_bits(inst.args[0]), self.get_maybe_set_bits(inst.args[1]));
        let max = match inst.op {
            Op::Add => a.saturating_add(b),
            Op::Mul => a.saturating_mul(b),
            Op::Shl => a.saturating_mul(1 << b.min(63)),
            _ => u64::MAX,
        };
        match extend {
            None => true,
            Some(Op::SExt) => {
                inst.flags.contains(Flags::NO_SIGNED_WRAP) || max <= inst.ty.mask() >> 1
            }
            Some(_) => max <= inst.ty.mask(),
        }
    }

    fn fold_constant_load(&mut self, load: &Inst) -> Option<Value> {
        let (base, offset) = split_constant_offset(self.body, load.args[0]);
        let Op::Global(id) = self.body[base].op else { return None };
        let global = &self.cx.program.globals[id];
        let init = global.init.as_ref().filter(|_| {
            global.read_only && global.space == Space::Global && load.component_count == 1
        })?;
        let start = u64::try_from(offset)
            .ok()
            .filter(|start| start + u64::from(load.ty.bytes()) <= global.size)?;
        let end = start + u64::from(load.ty.bytes());
        if let Some(relocation) = init
            .relocations
            .iter()
            .find(|relocation| relocation.offset < end && start < relocation.offset + 8)
        {
            return (relocation.offset == start && load.ty == Type::GLOBAL).then(|| {
                let target = self.body.leaf(Op::Global(relocation.target), Type::GLOBAL);
                let addend = self.constant(Type::I64, relocation.addend as u64);
                self.binary(Op::PtrAdd, target, addend)
            });
        }
        let bits = (start..end)
            .rev()
            .fold(0, |bits, at| bits << 8 | u64::from(*init.bytes.get(at as usize).unwrap_or(&0)));
        (bits == 0 || load.ty.space().is_none()).then(|| self.constant(load.ty, bits))
    }
}
