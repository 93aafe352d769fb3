//! Building composites and taking them apart, which only rearranges lists of scalars.

use super::{Operand, Translated, Translator, ValueInstruction, single_value};
use crate::types::Type;
use crate::{Result, error};
use spirv::Op as Spv;
use std::ops::Range;
use std::rc::Rc;
use vulcl_ir::{self as ir, Op, Values};

impl Translator<'_, '_, '_> {
    pub(super) fn translate_composite(&mut self, instruction: &ValueInstruction) -> Translated {
        let &ValueInstruction { op, ref ty, operands, .. } = instruction;
        Ok(Some(match op {
            Spv::Undef => ty
                .collect_scalars()?
                .iter()
                .map(|(scalar, _)| match scalar.has_nonstandard_width() {
                    true => self.b.constant(scalar.ty, 0),
                    false => self.b.body.undef(scalar.ty),
                })
                .collect(),
            Spv::CopyObject | Spv::CopyLogical | Spv::ExpectKHR | Spv::ArithmeticFenceEXT => {
                self.get_operand(operands.get(0)?)?.values
            }
            Spv::CompositeConstruct | Spv::SampledImage => {
                let mut values = Values::new();
                for &id in operands.words_from(0) {
                    values.extend(self.get_operand(id)?.values);
                }
                values
            }
            Spv::CompositeExtract | Spv::Image => {
                let [whole] = self.get_operands(operands)?;
                let path = if op == Spv::Image { &[0] } else { operands.words_from(1) };
                Values::from(&whole.values[find_member_range(&whole, path)?])
            }
            Spv::CompositeInsert => {
                let [new, mut whole] = self.get_operands(operands)?;
                let range = find_member_range(&whole, operands.words_from(2))?;
                whole.values.drain(range.clone());
                whole.values.insert_from_slice_copy(range.start, &new.values);
                whole.values
            }
            Spv::VectorShuffle => {
                let [a, b] = self.get_operands(operands)?;
                let components = [&a.values[..], &b.values].concat();
                let undefined = self.b.constant(ty.component_type()?.ty, 0);
                operands
                    .words_from(2)
                    .iter()
                    .map(|&component| *components.get(component as usize).unwrap_or(&undefined))
                    .collect()
            }
            Spv::VectorExtractDynamic => {
                let [vector] = self.get_operands(operands)?;
                let index = self.get_integer(operands.get(1)?, ir::Type::I32, false)?;
                let picked = vector.values.into_iter().zip(0..).reduce(
                    |(others, _), (component, number)| {
                        let here = self.b.binary_const(Op::Eq, index, number);
                        (self.b.select(here, component, others), number)
                    },
                );
                single_value(picked.ok_or_else(|| error!("expected a vector"))?.0)
            }
            Spv::VectorInsertDynamic => {
                let [vector, new] = self.get_operands(operands)?;
                let (new, index) =
                    (new.scalar()?, self.get_integer(operands.get(2)?, ir::Type::I32, false)?);
                let replace = |(component, number)| {
                    let here = self.b.binary_const(Op::Eq, index, number);
                    self.b.select(here, new, component)
                };
                vector.values.into_iter().zip(0..).map(replace).collect()
            }
            _ => return Ok(None),
        }))
    }
}

/// Which scalars of a composite hold the member at the end of a path.
fn find_member_range(whole: &Operand, path: &[u32]) -> Result<Range<usize>> {
    let (mut ty, mut first): (Rc<Type>, u64) = (whole.ty.clone(), 0);
    for &index in path {
        let member = ty.get_member(index.into())?;
        (ty, first) = (member.ty, first + member.first);
    }
    Ok(first as usize..(first + ty.scalar_count) as usize)
}
