//! The workaround for NVIDIA's crash on a phi of loads from private arrays.
//!
//! The crash also occurs through conversions, shifts and masks that all inputs share, which suggests
//! that the driver sinks them and then loads through a phi of the addresses. An optimization
//! barrier on each such input prevents it.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{build_opaque_zero, make_opaque_with, rewrite_edges};
use cranelift_entity::{EntitySet, PrimaryMap};
use vulcl_ir::{Array, ArrayData, Body, Op, Space, Type, Value};

pub fn separate_private_load_phis(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let module = &mut unit.module;
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        separate_phis(body, &module.arrays);
    }
    Ok(false)
}

fn separate_phis(body: &mut Body, arrays: &PrimaryMap<Array, ArrayData>) {
    let mut guarded_parameters = EntitySet::new();
    rewrite_edges(body, |b, edge| {
        for (index, argument) in edge.args.iter_mut().enumerate() {
            if is_private_load(b.body, *argument, arrays) {
                // Different operations, so that the driver cannot sink the barriers too.
                let is_first = guarded_parameters.insert(b.body.blocks[edge.to].params[index]);
                let (op, zero) = (if is_first { Op::Xor } else { Op::Add }, build_opaque_zero(b));
                *argument = make_opaque_with(b, op, *argument, zero);
            }
        }
    });
}

/// Whether `value` is loaded from a private array, directly or through a few operations.
fn is_private_load(body: &Body, value: Value, arrays: &PrimaryMap<Array, ArrayData>) -> bool {
    /// Enough for a 64-bit value that is assembled from bytes of several elements.
    const MAX_DEPTH: usize = 8;
    let get_operand = |&value: &Value| {
        let inst = &body[value];
        let operand = inst.args.iter().copied().find(|&operand| !body[operand].op.is_leaf());
        operand.filter(|_| inst.op.is_pure() && inst.ty != Type::Bool)
    };
    std::iter::successors(Some(value), get_operand).take(MAX_DEPTH).any(|value| {
        matches!(body[value].op, Op::LoadElement(array) if arrays[array].space == Space::Private)
    })
}
