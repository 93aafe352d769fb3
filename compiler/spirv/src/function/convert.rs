//! Conversions between numbers and between pointers, and bit casts.

use super::arithmetic::require_standard_width;
use super::{Translated, Translator, ValueInstruction};
use crate::types::{Scalar, get_scalar_name};
use crate::{Result, error};
use spirv::{Decoration, Op as Spv};
use vulcl_ir::{self as ir, Op, Value, Values};

/// The suffix of a built-in function for an `FPRoundingMode`.
pub(super) fn get_rounding_suffix(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.copied().ok_or_else(|| error!("{mode} is not a rounding mode"))
}

impl Translator<'_, '_, '_> {
    pub(super) fn translate_conversion(&mut self, instruction: &ValueInstruction) -> Translated {
        Ok(Some(match instruction.op {
            Spv::UConvert | Spv::ConvertFToU | Spv::ConvertUToF | Spv::FConvert => {
                self.convert_number(instruction, false, false)?
            }
            Spv::SConvert | Spv::ConvertFToS | Spv::ConvertSToF => {
                self.convert_number(instruction, true, true)?
            }
            Spv::SatConvertSToU => self.convert_number(instruction, true, false)?,
            Spv::SatConvertUToS => self.convert_number(instruction, false, true)?,
            Spv::ConvertPtrToU
            | Spv::ConvertUToPtr
            | Spv::PtrCastToGeneric
            | Spv::GenericCastToPtr
            | Spv::GenericCastToPtrExplicit => self.convert_pointer(instruction)?,
            Spv::ConvertFToBF16INTEL | Spv::ConvertBF16ToFINTEL => {
                self.convert_bfloat(instruction)?
            }
            Spv::Bitcast => self.translate_bitcast(instruction)?,
            _ => return Ok(None),
        }))
    }

    fn convert_number(
        &mut self,
        instruction: &ValueInstruction,
        from_signed: bool,
        to_signed: bool,
    ) -> Result<Values> {
        let &ValueInstruction { ref ty, id, operands, .. } = instruction;
        let [operand] = self.get_operands(operands)?;
        let (from, to) = (operand.ty.component_type()?, ty.component_type()?);
        let annotations = &self.reader.annotations;
        let rounding = annotations
            .get_literal(id, Decoration::FPRoundingMode)
            .map(get_rounding_suffix)
            .transpose()?;
        let saturates =
            from_signed != to_signed || annotations.has(id, Decoration::SaturatedConversion);
        let values = self.map_components([&operand.values], |this, [value]| {
            this.sign_extend_from_width(value, from, from_signed)
        })?;
        // Devices round twice, by way of `float`.
        let double_to_half = (from.ty, to.ty) == (ir::Type::F64, ir::Type::F16);
        let results = if saturates || rounding.is_some() || double_to_half {
            let saturation =
                if saturates && require_standard_width(to)?.is_int() { "_sat" } else { "" };
            let name = format!(
                "convert_{}{saturation}{}",
                get_scalar_name(to.ty, to_signed),
                rounding.unwrap_or("")
            );
            self.call_per_component(
                &name,
                &[self.create_numeric_argument(values, from_signed)],
                to.ty,
            )?
        } else {
            self.map_components([&values], |this, [value]| {
                this.emit_native_conversion(value, to.ty, from_signed)
            })?
        };
        self.map_components([&results], |this, [result]| this.truncate_to_width(result, to))
    }

    pub(super) fn emit_native_conversion(
        &mut self,
        value: Value,
        to: ir::Type,
        signed: bool,
    ) -> Value {
        let op = match (self.b.ty(value).is_float(), to.is_float()) {
            _ if self.b.ty(value) == to => return value,
            (false, false) => return self.b.resize(value, to, signed),
            (true, true) => Op::FConvert,
            (true, false) if signed => Op::FToS,
            (true, false) => Op::FToU,
            (false, true) if signed => Op::SToF,
            (false, true) => Op::UToF,
        };
        self.b.op(op, to, &[value])
    }

    /// A bfloat16 is the upper half of a float, held in an integer.
    fn convert_bfloat(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        const QUIET_NAN: u64 = 0x7fc0_0000;
        let [operand] = self.get_operands(instruction.operands)?;
        self.map_components([&operand.values], |Translator { b, .. }, [value]| {
            if instruction.op == Spv::ConvertBF16ToFINTEL {
                let low = b.constant(ir::Type::I16, 0);
                return b.gather_bytes(&[low, value], 0, ir::Type::F32);
            }
            let bits = b.reinterpret(value, ir::Type::I32);
            let upper = b.binary_const(Op::LShr, bits, 16);
            let odd = b.binary_const(Op::And, upper, 1);
            let below_half = b.binary_const(Op::Add, bits, 0x7fff);
            let rounded = b.binary(Op::Add, below_half, odd);
            let (is_nan, nan) =
                (b.binary(Op::FNe, value, value), b.constant(ir::Type::I32, QUIET_NAN));
            let result = b.select(is_nan, nan, rounded);
            b.gather_bytes(&[result], 2, ir::Type::I16)
        })
    }

    fn convert_pointer(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let ([operand], to) =
            (self.get_operands(instruction.operands)?, instruction.ty.component_type()?);
        self.map_components([&operand.values], |this, [value]| match (instruction.op, to.ty) {
            (Spv::ConvertPtrToU, _) => {
                let address = this.b.reinterpret(value, ir::Type::I64);
                let address = this.b.resize(address, to.ty, false);
                this.truncate_to_width(address, to)
            }
            (Spv::ConvertUToPtr, _) => {
                let address = this.b.resize(value, ir::Type::I64, false);
                this.b.reinterpret(address, to.ty)
            }
            (Spv::GenericCastToPtrExplicit, ir::Type::Ptr(space)) => {
                let inside = this.b.op(Op::InSpace(space), ir::Type::Bool, &[value]);
                let (cast, null) = (this.cast_pointer(value, to.ty), this.b.constant(to.ty, 0));
                this.b.select(inside, cast, null)
            }
            _ => this.cast_pointer(value, to.ty),
        })
    }

    fn translate_bitcast(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let [operand] = self.get_operands(instruction.operands)?;
        let (from, to, components) = (
            operand.ty.component_type()?,
            instruction.ty.component_type()?,
            instruction.ty.scalar_count as u32,
        );
        if from == to {
            if self.packed.contains(&instruction.operands.get(0)?) {
                self.packed.insert(instruction.id);
            }
            return Ok(operand.values);
        }
        // LLVM casts a vector of three as if it had four components.
        if u64::from(from.bits) * operand.ty.scalar_count != u64::from(to.bits * components)
            && operand.ty.size != instruction.ty.size
        {
            return Err(error!("the operand and result types differ in size"));
        }
        if from.ty.space().is_some() && to.ty.space().is_some() {
            return self.map_components([&operand.values], |this, [value]| {
                this.cast_pointer(value, to.ty)
            });
        }
        let in_bytes = [from, to].iter().all(|scalar| scalar.bits == 8 * scalar.ty.bytes());
        let component = |index| match in_bytes {
            true => self.b.gather_bytes(&operand.values, index * to.bytes(), to.ty),
            false => self.gather_bits(&operand.values, from, index * to.bits, to),
        };
        Ok((0..components).map(component).collect())
    }

    /// Like `Builder::gather_bytes`, for booleans and integers of odd widths.
    fn gather_bits(&mut self, parts: &[Value], from: Scalar, offset: u32, to: Scalar) -> Value {
        let mut whole = self.b.constant(ir::Type::I64, 0);
        for (&part, start) in parts.iter().zip((0..).step_by(from.bits as usize)) {
            if start < offset + to.bits && offset < start + from.bits {
                let bits = if from.ty == ir::Type::Bool {
                    part
                } else {
                    self.b.reinterpret(part, from.ty.as_int())
                };
                let bits = self.b.resize(bits, ir::Type::I64, false);
                let shift = if start < offset { Op::LShr } else { Op::Shl };
                let bits = self.b.binary_const(shift, bits, start.abs_diff(offset).into());
                whole = self.b.binary(Op::Or, whole, bits);
            }
        }
        let whole = self.b.binary_const(Op::And, whole, to.mask());
        if to.ty == ir::Type::Bool {
            self.b.binary_const(Op::Ne, whole, 0)
        } else {
            self.b.gather_bytes(&[whole], 0, to.ty)
        }
    }
}
