//! Arithmetic, logic and comparisons, component by component.

use super::library::LibraryArgument;
use super::{Operand, Translated, Translator, ValueInstruction};
use crate::types::Scalar;
use crate::{Id, Result, error};
use spirv::{Decoration, FPFastMathMode, Op as Spv};
use vulcl_ir::{self as ir, Flags, Op, Value, Values};

/// The IR operation that takes the same two integers, and whether it reads them as signed.
fn map_integer_operation(op: Spv) -> Option<(Op, bool)> {
    Some(match op {
        Spv::IAdd => (Op::Add, false),
        Spv::ISub => (Op::Sub, false),
        Spv::IMul => (Op::Mul, false),
        Spv::UDiv => (Op::UDiv, false),
        Spv::SDiv => (Op::SDiv, true),
        Spv::UMod => (Op::URem, false),
        Spv::SRem | Spv::SMod => (Op::SRem, true),
        Spv::ShiftLeftLogical => (Op::Shl, false),
        Spv::ShiftRightLogical => (Op::LShr, false),
        Spv::ShiftRightArithmetic => (Op::AShr, true),
        Spv::BitwiseAnd | Spv::LogicalAnd => (Op::And, false),
        Spv::BitwiseOr | Spv::LogicalOr => (Op::Or, false),
        Spv::BitwiseXor | Spv::LogicalNotEqual => (Op::Xor, false),
        _ => return None,
    })
}

/// A comparison as an IR one, whose operands may be swapped and whose result may be negated.
struct Comparison {
    op: Op,
    swapped: bool,
    negated: bool,
}

fn map_comparison(op: Spv) -> Option<Comparison> {
    let (op, swapped, negated) = match op {
        Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => (Op::Eq, false, false),
        Spv::INotEqual | Spv::PtrNotEqual => (Op::Ne, false, false),
        Spv::ULessThan => (Op::ULt, false, false),
        Spv::ULessThanEqual => (Op::ULe, false, false),
        Spv::UGreaterThan => (Op::ULt, true, false),
        Spv::UGreaterThanEqual => (Op::ULe, true, false),
        Spv::SLessThan => (Op::SLt, false, false),
        Spv::SLessThanEqual => (Op::SLe, false, false),
        Spv::SGreaterThan => (Op::SLt, true, false),
        Spv::SGreaterThanEqual => (Op::SLe, true, false),
        Spv::FOrdEqual => (Op::FEq, false, false),
        Spv::FUnordNotEqual => (Op::FNe, false, false),
        Spv::FOrdLessThan => (Op::FLt, false, false),
        Spv::FOrdLessThanEqual => (Op::FLe, false, false),
        Spv::FOrdGreaterThan => (Op::FLt, true, false),
        Spv::FOrdGreaterThanEqual => (Op::FLe, true, false),
        Spv::FUnordLessThan => (Op::FLe, true, true),
        Spv::FUnordLessThanEqual => (Op::FLt, true, true),
        Spv::FUnordGreaterThan => (Op::FLe, false, true),
        Spv::FUnordGreaterThanEqual => (Op::FLt, false, true),
        _ => return None,
    };
    Some(Comparison { op, swapped, negated })
}

/// The library function that makes a test, and whether its result is negated.
fn map_float_test(op: Spv) -> Option<(&'static str, bool)> {
    Some(match op {
        Spv::IsNan => ("isnan", false),
        Spv::IsInf => ("isinf", false),
        Spv::IsFinite => ("isfinite", false),
        Spv::IsNormal => ("isnormal", false),
        Spv::SignBitSet => ("signbit", false),
        Spv::Ordered => ("isordered", false),
        Spv::Unordered => ("isunordered", false),
        Spv::LessOrGreater | Spv::FOrdNotEqual => ("islessgreater", false),
        Spv::FUnordEqual => ("islessgreater", true),
        _ => return None,
    })
}

impl Translator<'_, '_, '_> {
    pub(super) fn translate_arithmetic(&mut self, instruction: &ValueInstruction) -> Translated {
        let &ValueInstruction { op, ref ty, id, operands } = instruction;
        if let Some((operation, signed)) = map_integer_operation(op) {
            return self.translate_integer_binary(instruction, operation, signed).map(Some);
        }
        if let Some(comparison) = map_comparison(op) {
            return self.translate_comparison(instruction, comparison).map(Some);
        }
        if let Some((name, negated)) = map_float_test(op) {
            let arguments = self.get_arguments(operands.words_from(0), true)?;
            let results = self.call_per_component(name, &arguments, ir::Type::I32)?;
            let test = if negated { Op::Eq } else { Op::Ne };
            return self
                .map_components([&results], |this, [result]| this.b.binary_const(test, result, 0))
                .map(Some);
        }
        Ok(Some(match op {
            Spv::FAdd => self.translate_float_binary(instruction, Op::FAdd)?,
            Spv::FSub => self.translate_float_binary(instruction, Op::FSub)?,
            Spv::FMul | Spv::VectorTimesScalar => {
                self.translate_float_binary(instruction, Op::FMul)?
            }
            Spv::FDiv if self.get_float_flags(id).contains(Flags::RELAXED) => {
                self.translate_float_binary(instruction, Op::FDiv)?
            }
            Spv::FDiv => {
                let exact = self.reader.options.exact_divide_sqrt
                    && ty.component_type()?.ty == ir::Type::F32;
                self.translate_as_libcall(
                    instruction,
                    if exact { "__exact_divide" } else { "__divide" },
                    true,
                )?
            }
            Spv::FRem => self.translate_as_libcall(instruction, "fmod", true)?,
            Spv::FMod => self.translate_float_modulo(instruction)?,
            Spv::FmaKHR => self.translate_as_libcall(instruction, "fma", true)?,
            Spv::Dot => self.translate_as_libcall(instruction, "dot", true)?,
            Spv::FNegate | Spv::SNegate | Spv::Not | Spv::LogicalNot => {
                self.translate_unary(instruction)?
            }
            Spv::Any | Spv::All => {
                let join = if op == Spv::Any { Op::Or } else { Op::And };
                let components = self.get_operand(operands.get(0)?)?.values;
                // LLVM's back end passes on the integers that OpenCL C gave.
                let components =
                    self.map_components([&components], |this, [component]| {
                        match this.b.ty(component) {
                            ir::Type::Bool => component,
                            _ => this.b.binary_const(Op::SLt, component, 0),
                        }
                    })?;
                components
                    .into_iter()
                    .reduce(|a, b| self.b.binary(join, a, b))
                    .into_iter()
                    .collect()
            }
            Spv::Select => {
                let [condition, a, b] = self.get_operands(operands)?;
                if ty.scalar_count == 0 {
                    return Ok(Some(Values::new()));
                }
                self.map_components(
                    [&condition.values, &a.values, &b.values],
                    |this, [c, a, b]| this.b.select(c, a, b),
                )?
            }
            Spv::IAddCarry | Spv::ISubBorrow | Spv::UMulExtended | Spv::SMulExtended => {
                self.translate_extended_arithmetic(instruction)?
            }
            Spv::BitCount | Spv::BitReverse => self.translate_bit_count_or_reverse(instruction)?,
            Spv::BitFieldInsert => self.translate_bit_field(instruction, "bitfield_insert", 2)?,
            Spv::BitFieldSExtract => {
                self.translate_bit_field(instruction, "bitfield_extract_signed", 1)?
            }
            Spv::BitFieldUExtract => {
                self.translate_bit_field(instruction, "bitfield_extract_unsigned", 1)?
            }
            Spv::SDot | Spv::UDot | Spv::SUDot => self.translate_integer_dot(instruction, false)?,
            Spv::SDotAccSat | Spv::UDotAccSat | Spv::SUDotAccSat => {
                self.translate_integer_dot(instruction, true)?
            }
            _ => return Ok(None),
        }))
    }

    fn get_float_flags(&self, id: Id) -> Flags {
        let (annotations, options) = (&self.reader.annotations, &self.reader.options);
        let mode = annotations.get_literal(id, Decoration::FPFastMathMode).unwrap_or(0);
        let mode = FPFastMathMode::from_bits_retain(mode);
        if options.relaxed
            || mode.intersects(FPFastMathMode::FAST | FPFastMathMode::ALLOW_TRANSFORM)
        {
            return Flags::RELAXED | Flags::CONTRACT;
        }
        let allowed = self.reader.contract
            || options.contract
            || mode.contains(FPFastMathMode::ALLOW_CONTRACT);
        if allowed && !annotations.has(id, Decoration::NoContraction) {
            Flags::CONTRACT
        } else {
            Flags::empty()
        }
    }

    fn translate_float_binary(&mut self, instruction: &ValueInstruction, op: Op) -> Result<Values> {
        let ([a, b], flags) =
            (self.get_operands(instruction.operands)?, self.get_float_flags(instruction.id));
        self.map_components([&a.values, &b.values], |this, [a, b]| {
            this.b.binary_with_flags(op, flags, a, b)
        })
    }

    fn translate_integer_binary(
        &mut self,
        instruction: &ValueInstruction,
        op: Op,
        signed: bool,
    ) -> Result<Values> {
        let ([a, b], scalar) =
            (self.get_operands(instruction.operands)?, instruction.ty.component_type()?);
        let no_wrap = self.reader.annotations.has(instruction.id, Decoration::NoSignedWrap);
        let flags = if no_wrap && !scalar.has_nonstandard_width() {
            Flags::NO_SIGNED_WRAP
        } else {
            Flags::empty()
        };
        self.map_components([&a.values, &b.values], |this, [a, b]| {
            let a = this.sign_extend_from_width(a, scalar, signed);
            let b = match op {
                Op::Shl | Op::LShr | Op::AShr => this.b.resize(b, scalar.ty, false),
                _ => this.sign_extend_from_width(b, scalar, signed),
            };
            let mut result = this.b.binary_with_flags(op, flags, a, b);
            if instruction.op == Spv::SMod {
                result = this.convert_remainder_to_modulo(result, b);
            }
            this.truncate_to_width(result, scalar)
        })
    }

    /// Turns a remainder with the dividend's sign into one with the divisor's.
    fn convert_remainder_to_modulo(&mut self, remainder: Value, divisor: Value) -> Value {
        let ty = self.b.ty(remainder);
        let [remainder_bits, divisor_bits] =
            [remainder, divisor].map(|each| self.b.reinterpret(each, ty.as_int()));
        let signs = self.b.binary(Op::Xor, remainder_bits, divisor_bits);
        let differ = self.b.binary_const(Op::SLt, signs, 0);
        let (not_equal, add) = if ty.is_float() { (Op::FNe, Op::FAdd) } else { (Op::Ne, Op::Add) };
        let nonzero = self.b.binary_const(not_equal, remainder, 0);
        let wrong = self.b.binary(Op::And, differ, nonzero);
        let moved = self.b.binary(add, remainder, divisor);
        self.b.select(wrong, moved, remainder)
    }

    fn translate_float_modulo(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let remainders = self.translate_as_libcall(instruction, "fmod", true)?;
        let divisors = self.get_operand(instruction.operands.get(1)?)?.values;
        let moduli = self.map_components([&remainders, &divisors], |this, [r, d]| {
            this.convert_remainder_to_modulo(r, d)
        })?;
        let arguments = [moduli, divisors].map(|values| self.create_numeric_argument(values, true));
        self.call_per_component("copysign", &arguments, instruction.ty.component_type()?.ty)
    }

    fn translate_unary(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let ([operand], scalar) =
            (self.get_operands(instruction.operands)?, instruction.ty.component_type()?);
        self.map_components([&operand.values], |this, [value]| match instruction.op {
            Spv::FNegate => this.b.op(Op::FNeg, scalar.ty, &[value]),
            Spv::SNegate => {
                let zero = this.b.constant(scalar.ty, 0);
                let negated = this.b.binary(Op::Sub, zero, value);
                this.truncate_to_width(negated, scalar)
            }
            _ => this.b.binary_const(Op::Xor, value, scalar.mask()),
        })
    }

    fn translate_comparison(
        &mut self,
        instruction: &ValueInstruction,
        comparison: Comparison,
    ) -> Result<Values> {
        let Comparison { op, swapped, negated } = comparison;
        let [a, b] = self.get_operands(instruction.operands)?;
        let (scalar, signed) = (a.ty.component_type()?, matches!(op, Op::SLt | Op::SLe));
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        self.map_components([&a.values, &b.values], |this, components| {
            let [a, b] = components.map(|component| match op {
                // LLVM's back end compares the floats of a compare-and-exchange as integers.
                Op::Eq if scalar.ty.is_float() => this.b.reinterpret(component, scalar.ty.as_int()),
                _ => this.sign_extend_from_width(component, scalar, signed),
            });
            let is_true = this.b.binary(op, a, b);
            if negated { this.b.not(is_true) } else { is_true }
        })
    }

    /// The low bits of a sum, difference or product, and then what did not fit.
    fn translate_extended_arithmetic(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let [a, b] = self.get_operands(instruction.operands)?;
        let scalar = a.ty.component_type()?;
        let op = match instruction.op {
            Spv::IAddCarry => Op::Add,
            Spv::ISubBorrow => Op::Sub,
            _ => Op::Mul,
        };
        let mut results = self.map_components([&a.values, &b.values], |this, [a, b]| {
            let low = this.b.binary(op, a, b);
            this.truncate_to_width(low, scalar)
        })?;
        let excess = if op == Op::Mul {
            let arguments = self.get_arguments(
                instruction.operands.words_from(0),
                instruction.op == Spv::SMulExtended,
            )?;
            self.call_per_component("mul_hi", &arguments, require_standard_width(scalar)?)?
        } else {
            let operands =
                if op == Op::Add { [&results, &a.values] } else { [&a.values, &b.values] };
            self.map_components(operands, |this, [less, greater]| {
                let carried = this.b.binary(Op::ULt, less, greater);
                this.b.resize(carried, scalar.ty, false)
            })?
        };
        results.extend(excess);
        Ok(results)
    }

    fn translate_bit_count_or_reverse(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let [Operand { ty, values }] = self.get_operands(instruction.operands)?;
        let (from, to, reverse) = (
            ty.component_type()?,
            instruction.ty.component_type()?,
            instruction.op == Spv::BitReverse,
        );
        let argument = [self.create_numeric_argument(values, false)];
        let results = self.call_per_component(
            if reverse { "bit_reverse" } else { "popcount" },
            &argument,
            from.ty,
        )?;
        self.map_components([&results], |this, [result]| match reverse {
            true => this.b.binary_const(Op::LShr, result, (from.ty.bits() - from.bits).into()),
            false => this.b.resize(result, to.ty, false),
        })
    }

    /// `data` operands come before the offset and the count.
    fn translate_bit_field(
        &mut self,
        instruction: &ValueInstruction,
        name: &str,
        data: usize,
    ) -> Result<Values> {
        let (operands, scalar) = (instruction.operands, instruction.ty.component_type()?);
        let mut arguments = (0..data)
            .map(|index| self.get_argument(operands.get(index)?, false))
            .collect::<Result<Vec<_>>>()?;
        for index in [data, data + 1] {
            arguments.push(self.get_integer_argument(
                operands.get(index)?,
                ir::Type::I32,
                false,
            )?);
        }
        let results = self.call_per_component(name, &arguments, scalar.ty)?;
        self.map_components([&results], |this, [result]| this.truncate_to_width(result, scalar))
    }

    fn translate_integer_dot(
        &mut self,
        instruction: &ValueInstruction,
        accumulate: bool,
    ) -> Result<Values> {
        let (op, ty) = (instruction.op, require_standard_width(instruction.ty.component_type()?)?);
        let first_signed = !matches!(op, Spv::UDot | Spv::UDotAccSat);
        let second_signed = matches!(op, Spv::SDot | Spv::SDotAccSat);
        let [a, b] =
            self.get_operands(instruction.operands)?.map(|operand| match operand.values[..] {
                [packed] => {
                    (0..4).map(|byte| self.b.gather_bytes(&[packed], byte, ir::Type::I8)).collect()
                }
                _ => operand.values,
            });
        let products = self.map_components([&a, &b], |this, [a, b]| {
            let (a, b) = (this.b.resize(a, ty, first_signed), this.b.resize(b, ty, second_signed));
            this.b.binary(Op::Mul, a, b)
        })?;
        let sum =
            products.into_iter().reduce(|a, b| self.b.binary(Op::Add, a, b)).into_iter().collect();
        if !accumulate {
            return Ok(sum);
        }
        let arguments: [LibraryArgument; 2] = [
            self.create_numeric_argument(sum, first_signed),
            self.get_argument(instruction.operands.get(2)?, first_signed)?,
        ];
        self.call_per_component("add_sat", &arguments, ty)
    }
}

/// The type of a number, for an operation that depends on its width in a way that widening breaks.
pub(super) fn require_standard_width(scalar: Scalar) -> Result<ir::Type> {
    match scalar.has_nonstandard_width() {
        true => Err(error!("the instruction is not supported on integers of {} bits", scalar.bits)),
        false => Ok(scalar.ty),
    }
}
