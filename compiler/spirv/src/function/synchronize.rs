//! Atomic operations, barriers and fences.

use super::{Translated, Translator, ValueInstruction, single_value};
use crate::instruction::Operands;
use crate::{Id, Result};
use spirv::{MemorySemantics, Op as Spv, Scope};
use vulcl_ir::{self as ir, AtomicOp, Op, Value, fence, order, scope};

/// The memory that an atomic instruction works on, with its order and scope.
#[derive(Clone, Copy)]
struct AtomicOperand {
    address: Value,
    order: Value,
    scope: Value,
}

fn map_atomic_operation(op: Spv) -> Option<AtomicOp> {
    Some(match op {
        Spv::AtomicExchange => AtomicOp::Exchange,
        Spv::AtomicIAdd => AtomicOp::Add,
        Spv::AtomicISub => AtomicOp::Sub,
        Spv::AtomicSMin => AtomicOp::SMin,
        Spv::AtomicUMin => AtomicOp::UMin,
        Spv::AtomicSMax => AtomicOp::SMax,
        Spv::AtomicUMax => AtomicOp::UMax,
        Spv::AtomicAnd => AtomicOp::And,
        Spv::AtomicOr => AtomicOp::Or,
        Spv::AtomicXor => AtomicOp::Xor,
        Spv::AtomicFAddEXT => AtomicOp::FAdd,
        Spv::AtomicFMinEXT => AtomicOp::FMin,
        Spv::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}

impl Translator<'_, '_, '_> {
    pub(super) fn translate_atomic(&mut self, instruction: &ValueInstruction) -> Translated {
        let &ValueInstruction { op, ref ty, operands, .. } = instruction;
        let Ok(ty) = ty.component_type().map(|scalar| scalar.ty) else { return Ok(None) };
        let (update, values): (_, &[Value]) = match op {
            Spv::AtomicLoad => (AtomicOp::Load, &[]),
            Spv::AtomicIIncrement => (AtomicOp::Add, &[self.b.constant(ty, 1)]),
            Spv::AtomicIDecrement => (AtomicOp::Sub, &[self.b.constant(ty, 1)]),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => (
                AtomicOp::CompareExchange,
                &[self.get_scalar(operands.get(5)?)?, self.get_scalar(operands.get(4)?)?],
            ),
            Spv::AtomicFlagTestAndSet => {
                let (target, set) =
                    (self.read_atomic_operand(operands)?, self.b.constant(ir::Type::I32, 1));
                let old = self.emit_atomic(AtomicOp::Exchange, ir::Type::I32, target, &[set]);
                return Ok(Some(single_value(self.b.binary_const(Op::Ne, old, 0))));
            }

            Spv::GenericPtrMemSemantics => return self.translate_pointer_semantics(operands),
            _ => match map_atomic_operation(op) {
                Some(update) => (update, &[self.get_scalar(operands.get(3)?)?]),
                None => return Ok(None),
            },
        };
        let target = self.read_atomic_operand(operands)?;
        Ok(Some(single_value(self.emit_atomic(update, ty, target, values))))
    }

    pub(super) fn translate_atomic_store(&mut self, op: Spv, operands: Operands) -> Result<()> {
        let value = match op {
            Spv::AtomicFlagClear => self.b.constant(ir::Type::I32, 0),
            _ => self.get_scalar(operands.get(3)?)?,
        };
        let target = self.read_atomic_operand(operands)?;
        self.emit_atomic(AtomicOp::Store, ir::Type::Void, target, &[value]);
        Ok(())
    }

    pub(super) fn translate_barrier(&mut self, op: Spv, operands: Operands) -> Result<()> {
        let [first, second, third] = [0, 1, 2].map(|index| operands.get(index));
        let first = self.read_scope(first?);
        let wait = if first == scope::SUB_GROUP { Op::SubgroupBarrier } else { Op::Barrier };
        let (op, numbers): (_, &[u64]) = match op {
            Spv::MemoryBarrier => {
                let (flags, order) = self.read_semantics(second?);
                (Op::Fence, &[flags, order, first])
            }
            // The library's copies are done when they return, so only a barrier is left to wait for.
            Spv::GroupWaitEvents => (wait, &[fence::LOCAL | fence::GLOBAL, first]),
            _ => (wait, &[self.read_semantics(third?).0, self.read_scope(second?)]),
        };
        let arguments: Vec<_> =
            numbers.iter().map(|&number| self.b.constant(ir::Type::I32, number)).collect();
        self.b.op(op, ir::Type::Void, &arguments);
        Ok(())
    }

    /// The IR's number for a scope. One that is not constant counts as the widest.
    pub(super) fn read_scope(&self, id: Id) -> u64 {
        match self
            .reader
            .get_integer_constant(id)
            .ok()
            .and_then(|number| Scope::from_u32(number as u32))
        {
            Some(Scope::Invocation) => scope::WORK_ITEM,
            Some(Scope::Subgroup) => scope::SUB_GROUP,
            Some(Scope::Workgroup) => scope::WORK_GROUP,
            Some(Scope::Device) => scope::DEVICE,
            _ => scope::ALL_DEVICES,
        }
    }

    /// The IR's fence flags and order for memory semantics, the strongest if they are not constant.
    fn read_semantics(&self, id: Id) -> (u64, u64) {
        use MemorySemantics as S;
        let semantics = self
            .reader
            .get_integer_constant(id)
            .map_or(S::all(), |bits| S::from_bits_retain(bits as u32));
        let memories = [
            (S::WORKGROUP_MEMORY, fence::LOCAL),
            (S::CROSS_WORKGROUP_MEMORY, fence::GLOBAL),
            (S::IMAGE_MEMORY, fence::IMAGE),
        ];
        let orders = [
            (S::SEQUENTIALLY_CONSISTENT, order::SEQ_CST),
            (S::ACQUIRE_RELEASE, order::ACQ_REL),
            (S::ACQUIRE | S::RELEASE, order::ACQ_REL),
            (S::ACQUIRE, order::ACQUIRE),
            (S::RELEASE, order::RELEASE),
        ];
        let named = |(bits, number)| semantics.contains(bits).then_some(number);
        (
            memories.into_iter().filter_map(named).sum(),
            orders.into_iter().find_map(named).unwrap_or(order::RELAXED),
        )
    }

    fn read_atomic_operand(&mut self, operands: Operands) -> Result<AtomicOperand> {
        let numbers = [self.read_semantics(operands.get(2)?).1, self.read_scope(operands.get(1)?)];
        let [order, scope] = numbers.map(|number| self.b.constant(ir::Type::I32, number));
        Ok(AtomicOperand { address: self.get_scalar(operands.get(0)?)?, order, scope })
    }

    /// Except in float arithmetic, floats and pointers go through integers of their size.
    fn emit_atomic(
        &mut self,
        op: AtomicOp,
        ty: ir::Type,
        target: AtomicOperand,
        values: &[Value],
    ) -> Value {
        if matches!(op, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) {
            let arguments = [target.address, values[0], target.order, target.scope];
            return self.b.op(Op::Atomic(op), ty, &arguments);
        }
        let mut arguments = vec![target.address];
        arguments.extend(
            values.iter().map(|&value| self.b.reinterpret(value, self.b.ty(value).as_int())),
        );
        arguments.extend([target.order, target.scope]);
        let old = self.b.op(
            Op::Atomic(op),
            if op == AtomicOp::Store { ty } else { ty.as_int() },
            &arguments,
        );
        self.b.reinterpret(old, ty)
    }

    fn translate_pointer_semantics(&mut self, operands: Operands) -> Translated {
        let pointer = self.get_scalar(operands.get(0)?)?;
        let is_local = self.b.op(Op::InSpace(ir::Space::Local), ir::Type::Bool, &[pointer]);
        let [local, global] =
            [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                .map(|semantics| self.b.constant(ir::Type::I32, semantics.bits().into()));
        Ok(Some(single_value(self.b.select(is_local, local, global))))
    }
}
