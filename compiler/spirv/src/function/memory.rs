//! Variables, addresses, loads, stores and copies.

use super::{Operand, Translated, Translator, ValueInstruction, single_value};
use crate::constants::Contents;
use crate::instruction::Operands;
use crate::types::{Kind, Scalar, Type};
use crate::variables::PrivateVariable;
use crate::{Id, Result, error};
use spirv::{MemoryAccess, Op as Spv, StorageClass};
use vulcl_ir::{self as ir, Flags, Op, Value, Values, get_offset_alignment};

/// An address with its alignment and access flags.
#[derive(Clone, Copy)]
pub(super) struct MemoryOperand {
    pub address: Value,
    align: u32,
    flags: Flags,
}

impl MemoryOperand {
    pub fn new(address: Value, align: u32) -> MemoryOperand {
        MemoryOperand { address, align, flags: Flags::empty() }
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn translate_memory_operation(
        &mut self,
        instruction: &ValueInstruction,
    ) -> Translated {
        let &ValueInstruction { op, ref ty, id, operands } = instruction;
        Ok(Some(match op {
            Spv::Variable => {
                let pointee = self.reader.get_pointee(ty)?;
                let variable = self
                    .allocate_temporary(&pointee, self.reader.annotations.get_alignment(id, 1))?;
                if let Op::StackSlot(slot) = self.b.body[variable.address].op {
                    self.b.body.stack_slots[slot].name =
                        self.reader.annotations.name(id).map(Into::into);
                }
                if let Some(initializer) = operands.get_optional(1) {
                    self.initialize_variable(variable, &pointee, initializer)?;
                }
                single_value(variable.address)
            }
            Spv::Load => match self.reader.private_variables.get(&operands.get(0)?) {
                Some(&(_, PrivateVariable::BuiltIn(built_in))) => {
                    self.load_built_in(built_in, ty)?
                }
                _ => {
                    let (access, _) =
                        self.read_memory_operand(operands.get(0)?, operands.skip(1))?;
                    self.load_value(ty, access)?
                }
            },
            Spv::AccessChain | Spv::InBoundsAccessChain => {
                single_value(self.translate_access_chain(instruction, false)?)
            }
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => {
                single_value(self.translate_access_chain(instruction, true)?)
            }
            Spv::PtrDiff => {
                let [a, b] = self.get_operands(operands)?;
                let size = self.reader.get_pointee(&a.ty)?.size.max(1);
                let [a, b] =
                    [a.scalar()?, b.scalar()?].map(|each| self.b.reinterpret(each, ir::Type::I64));
                let bytes = self.b.binary(Op::Sub, a, b);
                let elements = self.b.binary_const(Op::SDiv, bytes, size);
                single_value(self.b.resize(elements, ty.component_type()?.ty, true))
            }
            Spv::SizeOf => {
                let pointer = self.get_operand(operands.get(0)?)?;
                single_value(
                    self.b.constant(
                        ty.component_type()?.ty,
                        self.reader.get_pointee(&pointer.ty)?.size,
                    ),
                )
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn translate_store(&mut self, operands: Operands) -> Result<()> {
        let (access, _) = self.read_memory_operand(operands.get(0)?, operands.skip(2))?;
        let value = self.get_operand(operands.get(1)?)?;
        self.store_value(&value, access)
    }

    pub(super) fn copy_memory(&mut self, op: Spv, operands: Operands) -> Result<()> {
        let first = operands.skip(if op == Spv::CopyMemory { 2 } else { 3 });
        let (to, second) = self.read_memory_operand(operands.get(0)?, first)?;
        let (from, _) = self.read_memory_operand(
            operands.get(1)?,
            if second.words_from(0).is_empty() { first } else { second },
        )?;
        let (align, flags) = (to.align.min(from.align), (to.flags | from.flags) & Flags::VOLATILE);
        let size = if op == Spv::CopyMemory {
            let target = self.get_operand(operands.get(0)?)?;
            self.b.constant(ir::Type::I64, self.reader.get_pointee(&target.ty)?.size)
        } else {
            self.get_integer(operands.get(2)?, ir::Type::I64, false)?
        };
        match self.b.body.as_constant(size) {
            Some(size) => self.b.copy_bytes(to.address, Some(from.address), size, align, flags),
            None => self.b.build_counted_loop(size, 1, |b, offset| {
                let [to, from] = [to, from].map(|access| b.ptr_add(access.address, offset));
                b.copy_bytes(to, Some(from), 1, 1, flags);
            }),
        }
        Ok(())
    }

    /// New private memory for a value, aligned to `align` at least.
    pub(super) fn allocate_temporary(&mut self, ty: &Type, align: u32) -> Result<MemoryOperand> {
        let size =
            u32::try_from(ty.size).map_err(|_| error!("the variable's size exceeds 4 GiB"))?;
        let align = align.max(ty.align);
        Ok(MemoryOperand::new(self.b.body.add_stack_slot(size.max(1), align), align))
    }

    /// Makes a variable of the module in private memory, and returns its address.
    pub(super) fn materialize_private_variable(
        &mut self,
        pointer: &Type,
        variable: &PrivateVariable,
    ) -> Result<Value> {
        let ty = self.reader.get_pointee(pointer)?;
        let copy = self.allocate_temporary(&ty, 1)?;
        match *variable {
            PrivateVariable::Table(initializer) => {
                self.initialize_variable(copy, &ty, initializer)?
            }
            PrivateVariable::BuiltIn(built_in) => {
                let values = self.load_built_in(built_in, &ty)?;
                self.store_value(&Operand { ty, values }, copy)?;
            }
        }
        Ok(copy.address)
    }

    fn initialize_variable(
        &mut self,
        variable: MemoryOperand,
        ty: &Type,
        initializer: Id,
    ) -> Result<()> {
        let constant = self.reader.get_constant(initializer)?;
        if matches!(constant.contents, Contents::Zero) {
            self.b.copy_bytes(variable.address, None, ty.size, variable.align, variable.flags);
            return Ok(());
        }
        self.reader.consume_fuel(constant.ty.member_count)?;
        let values = self.materialize_constant(&constant)?;
        self.store_value(&Operand { ty: constant.ty.clone(), values }, variable)
    }

    pub(super) fn load_value(&mut self, ty: &Type, from: MemoryOperand) -> Result<Values> {
        let scalars = ty.collect_scalars()?;
        Ok(scalars
            .into_iter()
            .map(|(scalar, offset)| self.load_scalar(scalar, from, offset))
            .collect())
    }

    pub(super) fn store_value(&mut self, value: &Operand, to: MemoryOperand) -> Result<()> {
        let flags = to.flags & Flags::VOLATILE;
        for ((scalar, offset), &value) in value.ty.collect_scalars()?.into_iter().zip(&value.values)
        {
            if scalar.ty.bytes() == scalar.bytes() {
                self.b.store(value, to.address, offset, to.align, flags);
                continue;
            }
            let value = if scalar.ty == ir::Type::Bool {
                self.b.resize(value, ir::Type::I8, false)
            } else {
                value
            };
            for index in 0..scalar.bytes() {
                let byte = self.b.gather_bytes(&[value], index, ir::Type::I8);
                self.b.store(byte, to.address, offset + u64::from(index), to.align, flags);
            }
        }
        Ok(())
    }

    fn load_scalar(&mut self, scalar: Scalar, from: MemoryOperand, offset: u64) -> Value {
        let mut load = |ty, index: u32| {
            self.b.load(ty, from.address, offset + u64::from(index), from.align, from.flags)
        };
        let value = if scalar.ty.bytes() == scalar.bytes() {
            load(scalar.ty, 0)
        } else {
            let bytes: Values =
                (0..scalar.bytes()).map(|index| load(ir::Type::I8, index)).collect();
            match scalar.ty {
                ir::Type::Bool => self.b.binary_const(Op::Ne, bytes[0], 0),
                ty => self.b.gather_bytes(&bytes, 0, ty),
            }
        };
        self.truncate_to_width(value, scalar)
    }

    /// Reads a pointer with its memory operands, and returns the operands after those.
    fn read_memory_operand<'o>(
        &mut self,
        id: Id,
        operands: Operands<'o>,
    ) -> Result<(MemoryOperand, Operands<'o>)> {
        const WITH_OPERAND: MemoryAccess = MemoryAccess::ALIGNED
            .union(MemoryAccess::MAKE_POINTER_AVAILABLE)
            .union(MemoryAccess::MAKE_POINTER_VISIBLE)
            .union(MemoryAccess::ALIAS_SCOPE_INTEL_MASK)
            .union(MemoryAccess::NO_ALIAS_INTEL_MASK);
        let pointer = self.get_operand(id)?;
        let natural = self.reader.get_pointee(&pointer.ty)?.align;
        let mask = MemoryAccess::from_bits_retain(operands.get_optional(0).unwrap_or(0));
        let stated = mask.contains(MemoryAccess::ALIGNED).then(|| operands.get(1)).transpose()?;
        let align = match stated {
            Some(stated @ 1..) => get_offset_alignment(stated, 0),
            _ if self.packed.contains(&id) => 1,
            _ => natural,
        };
        let mut access = MemoryOperand::new(pointer.scalar()?, align);
        if mask.contains(MemoryAccess::VOLATILE) {
            access.flags = Flags::VOLATILE;
        } else if matches!(pointer.ty.kind, Kind::Pointer(StorageClass::UniformConstant, _))
            && self.b.ty(access.address) == ir::Type::GLOBAL
        {
            access.flags = Flags::INVARIANT;
        }
        Ok((access, operands.skip(1 + (mask & WITH_OPERAND).bits().count_ones() as usize)))
    }

    /// With `from_element`, the first index steps over whole pointees.
    fn translate_access_chain(
        &mut self,
        instruction: &ValueInstruction,
        from_element: bool,
    ) -> Result<Value> {
        let &ValueInstruction { op, id, operands, .. } = instruction;
        let in_bounds = matches!(op, Spv::InBoundsAccessChain | Spv::InBoundsPtrAccessChain);
        let flags = if in_bounds { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        let base = self.get_operand(operands.get(0)?)?;
        let (mut address, mut ty) = (base.scalar()?, self.reader.get_pointee(&base.ty)?);
        if let Some(bytes) =
            self.detect_byte_offset_chain(instruction, &ty).filter(|_| from_element)
        {
            return Ok(self.b.offset(address, bytes));
        }
        let (mut offset, mut is_packed) = (0u64, self.packed.contains(&operands.get(0)?));
        for (position, &index) in operands.words_from(1).iter().enumerate() {
            match &ty.kind {
                _ if from_element && position == 0 => {}
                Kind::Vector(element, _) | Kind::Array(element, _) => ty = element.clone(),
                kind => {
                    is_packed |= matches!(kind, Kind::Struct { packed: true, .. });
                    let member = ty.get_member(self.reader.get_integer_constant(index)?)?;
                    (offset, ty) = (offset.wrapping_add(member.offset), member.ty);
                    continue;
                }
            }
            let index = self.get_integer(index, ir::Type::I64, true)?;
            if let Some(index) =
                self.b.body.as_constant(index).filter(|&bits| i32::try_from(bits as i64).is_ok())
            {
                offset = offset.wrapping_add(index.wrapping_mul(ty.size));
            } else {
                let size = self.b.constant(ir::Type::I64, ty.size);
                let bytes = self.b.binary_with_flags(Op::Mul, flags, index, size);
                address = self.b.ptr_add(address, bytes);
            }
        }
        self.packed.extend(is_packed.then_some(id));
        Ok(self.b.offset(address, offset))
    }

    /// In initializers, LLVM 22 writes an offset in bytes as an index into the pointee. The result
    /// type gives that away: it points to a byte where no valid module's would.
    fn detect_byte_offset_chain(&self, chain: &ValueInstruction, pointee: &Type) -> Option<u64> {
        let &[_, element, index] = chain.operands.words_from(0) else { return None };
        let (element, index) = (
            self.reader.get_integer_constant(element).ok()?,
            self.reader.get_integer_constant(index).ok()?,
        );
        let is_struct = matches!(pointee.kind, Kind::Struct { .. });
        let reaches_byte = pointee
            .get_member(if is_struct { index } else { 0 })
            .is_ok_and(|member| member.ty.size == 1);
        (element == 0 && !reaches_byte && self.reader.get_pointee(&chain.ty).ok()?.size == 1)
            .then_some(index)
    }

    /// Converts a pointer to the address space of `to`.
    pub(super) fn cast_pointer(&mut self, pointer: Value, to: ir::Type) -> Value {
        match self.b.ty(pointer) {
            from if from == to => pointer,
            from if from == ir::Type::GENERIC || to == ir::Type::GENERIC => {
                self.b.op(Op::SpaceCast, to, &[pointer])
            }
            _ => self.b.reinterpret(pointer, to),
        }
    }
}
