//! Translates the code of a function: its values here, and each family of instructions in a module.

mod arithmetic;
mod built_in;
mod composite;
mod control;
mod convert;
mod extended;
mod group;
mod image;
mod library;
mod mangled;
mod memory;
mod specialize;
mod synchronize;

pub use control::translate_function;
pub use specialize::evaluate_spec_constant;

use crate::constants::{Constant, ConstantScalar};
use crate::instruction::Operands;
use crate::reader::Reader;
use crate::types::{Scalar, Type};
use crate::{Id, Result, error};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op as Spv;
use std::rc::Rc;
use vulcl_ir::{self as ir, Body, Builder, Op, Value, Values};

/// The value of an id.
#[derive(Clone)]
struct Operand {
    ty: Rc<Type>,
    /// One for each scalar of the type. A pointer may be private though its type says otherwise,
    /// since built-in variables are.
    values: Values,
}

/// An instruction that has a result.
struct ValueInstruction<'a> {
    op: Spv,
    ty: Rc<Type>,
    id: Id,
    /// Those after the type and the id.
    operands: Operands<'a>,
}

/// The result of an instruction, or `None` if it belongs to another family.
type Translated = Result<Option<Values>>;

struct Translator<'a, 'r, 'b> {
    reader: &'r mut Reader<'a>,
    b: Builder<'b>,
    locals: FxHashMap<Id, Operand>,
    /// Pointers into packed structures, which are not aligned as their types are.
    packed: rustc_hash::FxHashSet<Id>,
}

impl<'a, 'r, 'b> Translator<'a, 'r, 'b> {
    fn new(reader: &'r mut Reader<'a>, body: &'b mut Body) -> Self {
        Translator {
            reader,
            b: Builder::new(body),
            locals: Default::default(),
            packed: Default::default(),
        }
    }

    /// Translates any instruction that neither starts nor ends a block.
    fn translate_instruction(&mut self, op: Spv, operands: Operands) -> Result<()> {
        match op {
            Spv::Store => self.translate_store(operands),
            Spv::CopyMemory | Spv::CopyMemorySized => self.copy_memory(op, operands),
            Spv::ControlBarrier | Spv::MemoryBarrier | Spv::GroupWaitEvents => {
                self.translate_barrier(op, operands)
            }
            Spv::AtomicStore | Spv::AtomicFlagClear => self.translate_atomic_store(op, operands),
            Spv::ImageWrite => self.write_image(operands),
            Spv::Line => self.set_location(operands),
            Spv::NoLine => {
                self.b.location = ir::SourceLocation::default();
                Ok(())
            }
            Spv::Nop
            | Spv::LifetimeStart
            | Spv::LifetimeStop
            | Spv::AssumeTrueKHR
            | Spv::SelectionMerge
            | Spv::AliasDomainDeclINTEL
            | Spv::AliasScopeDeclINTEL
            | Spv::AliasScopeListDeclINTEL => Ok(()),
            _ => {
                let ty = operands
                    .get(0)
                    .and_then(|ty| self.reader.get_type(ty))
                    .map_err(|_| unsupported_instruction_error())?;
                let instruction =
                    ValueInstruction { op, ty, id: operands.get(1)?, operands: operands.skip(2) };
                let values = self.translate_value(&instruction)?;
                self.define_result(instruction.id, instruction.ty, values)
            }
        }
    }

    fn translate_value(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let families = [
            Self::translate_memory_operation,
            Self::translate_arithmetic,
            Self::translate_composite,
            Self::translate_conversion,
            Self::translate_call,
            Self::translate_extended_instruction,
            Self::translate_atomic,
            Self::translate_group_operation,
            Self::translate_image_operation,
        ];
        let mut results = families.into_iter().map(|family| family(self, instruction));
        results.find_map(Result::transpose).unwrap_or_else(|| Err(unsupported_instruction_error()))
    }

    fn define_result(&mut self, id: Id, ty: Rc<Type>, values: Values) -> Result<()> {
        self.reader.consume_fuel(ty.member_count)?;
        let scalars = ty.collect_scalars()?;
        let fits = |(&(scalar, _), &value): (&(Scalar, u64), &Value)| match (
            scalar.ty,
            self.b.ty(value),
        ) {
            (ir::Type::Ptr(_), ir::Type::Ptr(_)) => true,
            (expected, found) => expected == found,
        };
        if scalars.len() != values.len() || !scalars.iter().zip(&values).all(fits) {
            return Err(error!("the computed value does not match the result type of %{id}"));
        }
        self.locals.insert(id, Operand { ty, values });
        Ok(())
    }

    fn get_operand(&mut self, id: Id) -> Result<Operand> {
        let operand = if let Some(local) = self.locals.get(&id) {
            local.clone()
        } else if let Some((ty, variable)) = self.reader.private_variables.get(&id).cloned() {
            let address = self.materialize_private_variable(&ty, &variable)?;
            Operand { ty, values: single_value(address) }
        } else {
            let constant = self.reader.get_constant(id)?;
            Operand { ty: constant.ty.clone(), values: self.materialize_constant(&constant)? }
        };
        self.reader.consume_fuel(operand.ty.member_count)?;
        Ok(operand)
    }

    fn get_operands<const N: usize>(&mut self, operands: Operands) -> Result<[Operand; N]> {
        let all = (0..N).map(|index| self.get_operand(operands.get(index)?));
        all.collect::<Result<SmallVec<_, N>>>()?
            .into_inner()
            .map_err(|_| unsupported_instruction_error())
    }

    /// The value of an id that must be one scalar.
    fn get_scalar(&mut self, id: Id) -> Result<Value> {
        self.get_operand(id)?.scalar()
    }

    fn materialize_constant(&mut self, constant: &Constant) -> Result<Values> {
        constant.ty.collect_scalars()?;
        let mut values = Values::new();
        constant.visit_scalars(0, false, &mut |scalar, _, known| {
            values.push(match known {
                None if !scalar.has_nonstandard_width() => self.b.body.undef(scalar.ty),
                known => self.materialize_scalar(scalar.ty, known.unwrap_or_default()),
            });
            Ok(())
        })?;
        Ok(values)
    }

    fn materialize_scalar(
        &mut self,
        ty: ir::Type,
        ConstantScalar { bits, base }: ConstantScalar,
    ) -> Value {
        let Some(global) = base else {
            if ty.space().is_none() || bits == 0 {
                return self.b.constant(ty, bits);
            }
            let bits = self.b.constant(ir::Type::I64, bits);
            return self.b.reinterpret(bits, ty);
        };
        let space = self.reader.module.globals[global].space;
        let start = self.b.body.leaf(Op::Global(global), ir::Type::Ptr(space));
        let address = self.b.offset(start, bits);
        if ty.space().is_some() {
            self.cast_pointer(address, ty)
        } else {
            self.b.reinterpret(address, ty)
        }
    }

    /// Runs `each` on the components of operands, of which a scalar stands for every component.
    fn map_components<const N: usize>(
        &mut self,
        operands: [&Values; N],
        mut each: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Result<Values> {
        let components = count_components(operands.into_iter())?;
        Ok((0..components)
            .map(|component| each(self, operands.map(|values| values[component % values.len()])))
            .collect())
    }

    /// Clears the bits above an integer of an odd width.
    fn truncate_to_width(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.has_nonstandard_width() {
            self.b.binary_const(Op::And, value, scalar.mask())
        } else {
            value
        }
    }

    /// Fills the bits above an integer of an odd width with its sign, if it has one.
    fn sign_extend_from_width(&mut self, value: Value, scalar: Scalar, signed: bool) -> Value {
        if !scalar.has_nonstandard_width() || !signed {
            return value;
        }
        let unused = u64::from(scalar.ty.bits() - scalar.bits);
        let at_top = self.b.binary_const(Op::Shl, value, unused);
        self.b.binary_const(Op::AShr, at_top, unused)
    }

    /// Converts an integer of any width to `to`.
    fn get_integer(&mut self, id: Id, to: ir::Type, signed: bool) -> Result<Value> {
        let operand = self.get_operand(id)?;
        let scalar = operand.ty.component_type()?;
        if let Some(bits) = self.b.body.as_constant(operand.scalar()?) {
            return Ok(self
                .b
                .constant(to, if signed { scalar.sign_extend(bits) as u64 } else { bits }));
        }
        let value = self.sign_extend_from_width(operand.scalar()?, scalar, signed);
        Ok(self.b.resize(value, to, signed))
    }

    fn set_location(&mut self, operands: Operands) -> Result<()> {
        let Reader { files, strings, module, .. } = &mut *self.reader;
        let name = operands.get(0)?;
        let file = *files.entry(name).or_insert_with(|| {
            module.files.push(strings.get(&name).cloned().unwrap_or_default());
            (module.files.len() - 1).min(u16::MAX.into()) as u16
        });
        let column = operands.get(2)?.min(u16::MAX.into()) as u16;
        self.b.location = ir::SourceLocation { line: operands.get(1)?, column, file };
        Ok(())
    }
}

impl Operand {
    fn scalar(&self) -> Result<Value> {
        match self.values[..] {
            [value] => Ok(value),
            _ => Err(error!("expected a scalar")),
        }
    }
}

fn single_value(value: Value) -> Values {
    Values::from(&[value])
}

fn count_components<'v>(mut operands: impl Iterator<Item = &'v Values> + Clone) -> Result<usize> {
    let components = operands.clone().map(|values| values.len()).max().unwrap_or(1);
    let fit = components > 0 && operands.all(|values| [1, components].contains(&values.len()));
    if fit {
        Ok(components)
    } else {
        Err(error!("the operands differ in their number of components"))
    }
}

fn unsupported_instruction_error() -> crate::Error {
    error!("the instruction is not supported")
}
