//! The constants that are computed from specialization constants.

use super::{Translator, ValueInstruction};
use crate::constants::ConstantScalar;
use crate::instruction::Operands;
use crate::reader::Reader;
use crate::types::Type;
use crate::{Id, Result, error};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Op as Spv;
use std::rc::Rc;
use vulcl_ir::{self as ir, Body, Op};

/// Computes an `OpSpecConstantOp`, by translating it as any instruction and folding the result.
pub fn evaluate_spec_constant(
    reader: &mut Reader,
    op: Spv,
    ty: Rc<Type>,
    id: Id,
    operands: Operands,
) -> Result<SmallVec<ConstantScalar, 1>> {
    let not_constant = || error!("Op{op:?} does not evaluate to a constant");
    if matches!(op, Spv::FunctionCall | Spv::ExtInst) {
        return Err(not_constant());
    }
    let mut body = Body::new(&[]);
    let mut translator = Translator::new(reader, &mut body);
    let results = match op {
        // The library's division is a call, which does not fold.
        Spv::FDiv => {
            let [a, b] = translator.get_operands(operands)?;
            translator.map_components([&a.values, &b.values], |this, [a, b]| {
                this.b.binary(Op::FDiv, a, b)
            })?
        }
        _ => translator.translate_value(&ValueInstruction { op, ty: ty.clone(), id, operands })?,
    };
    translator.define_result(id, ty, results.clone())?;
    reader.consume_fuel(body.values.len() as u64)?;
    let mut known = FxHashMap::default();
    for (value, inst) in &body.values {
        let arguments: Option<Vec<ConstantScalar>> =
            inst.args.iter().map(|arg| known.get(arg).copied()).collect();
        known.extend(
            arguments
                .and_then(|arguments| fold_instruction(&body, inst, &arguments))
                .map(|k| (value, k)),
        );
    }
    results.iter().map(|value| known.get(value).copied().ok_or_else(not_constant)).collect()
}

fn fold_instruction(
    body: &Body,
    inst: &ir::Inst,
    arguments: &[ConstantScalar],
) -> Option<ConstantScalar> {
    let number = |bits| ConstantScalar { bits, base: None };
    Some(match (inst.op, arguments) {
        (Op::Const(bits), _) => number(bits),
        (Op::Undef, _) => number(0),
        (Op::Global(global), _) => ConstantScalar { bits: 0, base: Some(global) },
        (Op::SpaceCast | Op::PtrToInt | Op::IntToPtr, &[address]) => address,
        (Op::Select, &[ConstantScalar { bits: 0, base: None }, _, if_false]) => if_false,
        (Op::Select, &[ConstantScalar { base: None, .. }, if_true, _]) => if_true,
        (Op::PtrAdd | Op::Add, &[ConstantScalar { bits, base: base @ Some(_) }, offset])
            if offset.base.is_none() =>
        {
            ConstantScalar { bits: bits.wrapping_add(offset.bits), base }
        }
        _ => {
            let mut numbers =
                arguments.iter().map(|known| known.base.is_none().then_some(known.bits));
            number(body.evaluate(inst, |_| numbers.next()?)?)
        }
    })
}
