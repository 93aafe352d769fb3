//! Lays out the dispatch parameters that a shader uses, and loads them from push constants or
//! memory.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::replace_leaves;
use crate::{ParameterField, ParameterLayout};
use std::collections::BTreeMap;
use vulcl_ir::{Builder, DispatchParameter, Flags, Module, Op, Signature, Target, Type, Value};

pub fn lower_dispatch_parameters(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let layout = compute_parameter_layout(&unit.module, cx.get_signature(), cx.target);
    for (_, body) in unit.module.bodies_mut() {
        replace_leaves(body, |b, leaf| {
            let Op::DispatchParameter(value) = leaf.op else { return None };
            let (whole, part) = value.split_offset();
            let field = layout.fields.iter().find(|field| field.value == whole)?;
            Some(load_parameter(b, field.offset + part, leaf.ty, layout.indirect))
        });
    }
    unit.parameter_layout = layout;
    Ok(false)
}

fn compute_parameter_layout(
    module: &Module,
    signature: &Signature,
    target: &Target,
) -> ParameterLayout {
    let mut sizes = BTreeMap::new();
    for leaf in module.bodies().flat_map(|(_, body)| body.used_leaves().map(|leaf| &body[leaf])) {
        match leaf.op {
            Op::DispatchParameter(DispatchParameter::Argument(index, _)) => sizes.insert(
                DispatchParameter::Argument(index, 0),
                signature.parameters[usize::from(index)].kind.argument_bytes(),
            ),
            Op::DispatchParameter(value) => sizes.insert(value, leaf.ty.bytes()),
            _ => None,
        };
    }
    let mut fields: Vec<_> = sizes
        .into_iter()
        .map(|(value, bytes)| ParameterField { value, offset: 0, bytes })
        .collect();
    // Fields that may hold 64-bit values come first, which aligns them without padding.
    fields.sort_by_key(|field| field.bytes % 8 != 0);
    let mut bytes = 0;
    for field in &mut fields {
        field.offset = bytes;
        bytes += field.bytes.next_multiple_of(4);
    }
    ParameterLayout { fields, bytes, indirect: bytes > target.features.push_constant_bytes }
}

fn load_parameter(b: &mut Builder, offset: u32, ty: Type, indirect: bool) -> Value {
    let word_type = Type::int(ty.bytes().max(4));
    let word = if indirect {
        let block = b.op(Op::PushConstant(0), Type::I64, &[]);
        let address = b.binary_const(Op::Add, block, (offset & !3).into());
        b.load(word_type, address, 0, word_type.bytes(), Flags::INVARIANT)
    } else {
        b.op(Op::PushConstant((offset / 4) as u16), word_type, &[])
    };
    b.gather_bytes(&[word], offset % 4, ty)
}
