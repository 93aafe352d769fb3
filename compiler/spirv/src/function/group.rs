//! Operations that a whole work-group or sub-group takes part in.

use super::arithmetic::require_standard_width;
use super::library::LibraryArgument;
use super::{Translated, Translator, ValueInstruction, single_value};
use crate::instruction::Operands;
use crate::types::get_scalar_name;
use crate::{Result, error};
use spirv::{GroupOperation, Op as Spv};
use vulcl_ir::{self as ir, Op, Value, Values, scope};

/// The library's name for what a reduction or scan does, and whether its integers are signed.
fn map_reduction(op: Spv) -> Option<(&'static str, bool)> {
    use Spv::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => ("min", true),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => ("max", true),
        GroupUMin | GroupNonUniformUMin => ("min", false),
        GroupUMax | GroupNonUniformUMax => ("max", false),
        GroupBitwiseAndKHR | GroupNonUniformBitwiseAnd => ("and", false),
        GroupBitwiseOrKHR | GroupNonUniformBitwiseOr => ("or", false),
        GroupBitwiseXorKHR | GroupNonUniformBitwiseXor => ("xor", false),
        GroupLogicalAndKHR | GroupNonUniformLogicalAnd => ("logical_and", true),
        GroupLogicalOrKHR | GroupNonUniformLogicalOr => ("logical_or", true),
        GroupLogicalXorKHR | GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The sub-group function that takes a value, and then unsigned 32-bit integers.
fn map_sub_group_function(op: Spv) -> Option<&'static str> {
    Some(match op {
        Spv::GroupBroadcast | Spv::GroupNonUniformBroadcast | Spv::GroupNonUniformShuffle => {
            "shuffle"
        }
        Spv::GroupNonUniformBroadcastFirst => "broadcast_first",
        Spv::GroupNonUniformShuffleXor => "shuffle_xor",
        Spv::GroupNonUniformShuffleUp => "shuffle_up",
        Spv::GroupNonUniformShuffleDown => "shuffle_down",
        Spv::GroupNonUniformInverseBallot => "inverse_ballot",
        Spv::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Spv::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Spv::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        _ => return None,
    })
}

impl Translator<'_, '_, '_> {
    pub(super) fn translate_group_operation(
        &mut self,
        instruction: &ValueInstruction,
    ) -> Translated {
        let &ValueInstruction { op, operands, .. } = instruction;
        let in_sub_group =
            operands.get_optional(0).is_some_and(|id| self.read_scope(id) == scope::SUB_GROUP);
        let rest = operands.skip(1);
        let results = match op {
            Spv::GroupAsyncCopy => return self.translate_async_copy(rest).map(Some),
            Spv::GroupAll | Spv::GroupAny | Spv::GroupNonUniformAll | Spv::GroupNonUniformAny => {
                let group = if in_sub_group { "sub" } else { "work" };
                let vote = if matches!(op, Spv::GroupAll | Spv::GroupNonUniformAll) {
                    "all"
                } else {
                    "any"
                };
                let test = self.promote_argument(rest, true, false)?;
                self.call_once(&format!("{group}_group_{vote}"), &[test], ir::Type::I32, 1)?
            }
            Spv::GroupBroadcast if !in_sub_group => self.translate_work_group_broadcast(rest)?,
            Spv::GroupNonUniformElect => {
                self.call_once("sub_group_elect", &[], ir::Type::I32, 1)?
            }
            Spv::GroupNonUniformAllEqual => {
                let value = self.promote_argument(rest, false, false)?;
                let equal = self.call_per_component(
                    "sub_group_non_uniform_all_equal",
                    &[value],
                    ir::Type::I32,
                )?;
                equal.into_iter().reduce(|a, b| self.b.binary(Op::And, a, b)).into_iter().collect()
            }
            Spv::GroupNonUniformBallot => {
                let test = self.promote_argument(rest, true, false)?;
                self.call_once("sub_group_ballot", &[test], ir::Type::I32, 4)?
            }
            Spv::GroupNonUniformBallotBitCount => {
                let name =
                    ["bit_count", "inclusive_scan", "exclusive_scan"][read_group_operation(rest)?];
                self.call_sub_group_function(&format!("ballot_{name}"), rest.skip(1))?
            }
            Spv::GroupNonUniformRotateKHR => self.translate_rotate(rest)?,
            Spv::SubgroupShuffleINTEL => self.call_sub_group_function("shuffle", operands)?,
            Spv::SubgroupShuffleXorINTEL => {
                self.call_sub_group_function("shuffle_xor", operands)?
            }
            Spv::SubgroupShuffleDownINTEL | Spv::SubgroupShuffleUpINTEL => {
                self.translate_relative_shuffle(instruction)?
            }
            _ => match (map_reduction(op), map_sub_group_function(op)) {
                (Some((name, signed)), _) => {
                    self.translate_reduction(instruction, in_sub_group, name, signed)?
                }
                (_, Some(name)) => self.call_sub_group_function(name, rest)?,
                _ => return Ok(None),
            },
        };
        let to = require_standard_width(instruction.ty.component_type()?)?;
        self.map_components([&results], |this, [result]| this.narrow_result(result, to)).map(Some)
    }

    /// The first operand in a type that the library takes: a boolean becomes a 32-bit integer, as
    /// does any narrower integer for a `work_group`.
    fn promote_argument(
        &mut self,
        operands: Operands,
        signed: bool,
        work_group: bool,
    ) -> Result<LibraryArgument> {
        let values = self.get_argument(operands.get(0)?, signed)?.values;
        let values = self.map_components([&values], |this, [value]| match this.b.ty(value) {
            ir::Type::Bool => this.b.resize(value, ir::Type::I32, false),
            ir::Type::I8 | ir::Type::I16 if work_group => {
                this.b.resize(value, ir::Type::I32, signed)
            }
            ir::Type::Ptr(_) => this.b.reinterpret(value, ir::Type::I64),
            _ => value,
        })?;
        Ok(self.create_numeric_argument(values, signed))
    }

    /// Undoes [`Self::wide_argument`].
    fn narrow_result(&mut self, value: Value, to: ir::Type) -> Value {
        match to {
            ir::Type::Bool => self.b.binary_const(Op::Ne, value, 0),
            ir::Type::Ptr(_) => self.b.reinterpret(value, to),
            _ => self.emit_native_conversion(value, to, false),
        }
    }

    /// Calls a function that returns the type of its first argument.
    fn call_with_argument_type(
        &mut self,
        name: &str,
        arguments: &[LibraryArgument],
    ) -> Result<Values> {
        self.call_per_component(name, arguments, self.b.ty(arguments[0].values[0]))
    }

    fn call_sub_group_function(&mut self, name: &str, operands: Operands) -> Result<Values> {
        let mut arguments = vec![self.promote_argument(operands, false, false)?];
        for &id in operands.words_from(1) {
            arguments.push(self.get_integer_argument(id, ir::Type::I32, false)?);
        }
        let function = format!("sub_group_{name}");
        match name.contains("ballot") {
            true => self.call_once(&function, &arguments, ir::Type::I32, 1),
            false => self.call_with_argument_type(&function, &arguments),
        }
    }

    fn translate_rotate(&mut self, operands: Operands) -> Result<Values> {
        let mut arguments = vec![self.promote_argument(operands, false, false)?];
        arguments.push(self.get_integer_argument(operands.get(1)?, ir::Type::I32, true)?);
        let Some(cluster) = operands.get_optional(2) else {
            return self.call_with_argument_type("sub_group_rotate", &arguments);
        };
        arguments.push(self.get_integer_argument(cluster, ir::Type::I32, false)?);
        self.call_with_argument_type("sub_group_clustered_rotate", &arguments)
    }

    /// Intel's shuffles read from two values, which stand for two sub-groups side by side.
    fn translate_relative_shuffle(&mut self, instruction: &ValueInstruction) -> Result<Values> {
        let (operands, down) =
            (instruction.operands, instruction.op == Spv::SubgroupShuffleDownINTEL);
        let own = self.call_scalar("get_sub_group_local_id", &[], ir::Type::I32)?;
        let size = self.call_scalar("get_max_sub_group_size", &[], ir::Type::I32)?;
        let delta = self.get_integer(operands.get(2)?, ir::Type::I32, false)?;
        let source = self.b.binary(if down { Op::Add } else { Op::Sub }, own, delta);
        let (inside, lane) =
            (self.b.binary(Op::ULt, source, size), self.b.binary(Op::URem, source, size));
        let mut read = |index| {
            let value = self.promote_argument(operands.skip(index), false, false)?;
            self.call_with_argument_type(
                "sub_group_shuffle",
                &[value, LibraryArgument::from_scalar("uint", lane)],
            )
        };
        let (current, other) = (read(usize::from(!down))?, read(usize::from(down))?);
        self.map_components([&current, &other], |this, [current, other]| {
            this.b.select(inside, current, other)
        })
    }

    fn translate_work_group_broadcast(&mut self, operands: Operands) -> Result<Values> {
        let mut arguments = vec![self.promote_argument(operands, false, true)?];
        for coordinate in self.get_operand(operands.get(1)?)?.values {
            arguments.push(LibraryArgument::from_scalar(
                "ulong",
                self.b.resize(coordinate, ir::Type::I64, false),
            ));
        }
        self.call_with_argument_type("work_group_broadcast", &arguments)
    }

    fn translate_reduction(
        &mut self,
        instruction: &ValueInstruction,
        in_sub_group: bool,
        name: &str,
        signed: bool,
    ) -> Result<Values> {
        let operands = instruction.operands;
        let mut arguments = vec![self.promote_argument(operands.skip(2), signed, !in_sub_group)?];
        let prefix = if operands.get(1)? == GroupOperation::ClusteredReduce as u32 {
            arguments.push(self.get_integer_argument(operands.get(3)?, ir::Type::I32, false)?);
            "sub_group_clustered_reduce".into()
        } else {
            let group = if in_sub_group { "sub_group_non_uniform" } else { "work_group" };
            let step = ["reduce", "scan_inclusive", "scan_exclusive"]
                [read_group_operation(operands.skip(1))?];
            format!("{group}_{step}")
        };
        let results = self.call_with_argument_type(&format!("{prefix}_{name}"), &arguments)?;
        let ty = instruction.ty.component_type()?.ty;
        if !(ty.is_int() && matches!(name, "min" | "max")) {
            return Ok(results);
        }
        // An exclusive scan starts from the bound of the type, and not of the one it was widened to.
        self.call_per_component(
            &format!("convert_{}_sat", get_scalar_name(ty, signed)),
            &[self.create_numeric_argument(results, signed)],
            ty,
        )
    }

    fn translate_async_copy(&mut self, operands: Operands) -> Result<Values> {
        let [to, from] = self.get_operands(operands)?;
        let element = self.reader.get_pointee(&to.ty)?;
        let component = get_scalar_name(require_standard_width(element.component_type()?)?, true);
        let element = if element.scalar_count == 1 {
            component.into()
        } else {
            format!("{component}{}", element.scalar_count)
        };
        let mut arguments = Vec::new();
        for pointer in [to.scalar()?, from.scalar()?] {
            let space = if self.b.ty(pointer) == ir::Type::LOCAL { "local" } else { "global" };
            arguments.push(LibraryArgument::from_scalar(format!("{space} {element}*"), pointer));
        }
        for index in [2, 3] {
            arguments.push(self.get_integer_argument(
                operands.get(index)?,
                ir::Type::I64,
                false,
            )?);
        }
        arguments.push(LibraryArgument::from_scalar("event_t", self.get_scalar(operands.get(4)?)?));
        self.call_scalar("async_work_group_strided_copy", &arguments, ir::Type::I64)
            .map(single_value)
    }
}

/// Reads a group operation as 0 for a reduction, 1 for an inclusive scan and 2 for an exclusive one.
fn read_group_operation(operands: Operands) -> Result<usize> {
    match operands.get_enumerant(0, GroupOperation::from_u32)? {
        GroupOperation::Reduce => Ok(0),
        GroupOperation::InclusiveScan => Ok(1),
        GroupOperation::ExclusiveScan => Ok(2),
        other => Err(error!("the group operation {other:?} is not supported")),
    }
}
