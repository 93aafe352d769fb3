//! Finds whether a shader accesses images other than its image arguments.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use vulcl_ir::{Body, DispatchParameter, ImageOp, Op, ParameterKind, Signature, Value};

/// A descriptor index is derived from a handle in a few operations.
const MAX_STEPS: u32 = 16;

pub fn record_image_handle_effects(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let (signature, access) = (cx.get_signature(), &mut unit.image_handle_effects);
    for (_, body) in unit.module.bodies() {
        for inst in body.insts() {
            if let Op::Image(op, ..) = inst.op
                && find_image_argument(body, inst.args[0], signature).is_none()
            {
                *(if op == ImageOp::Write { &mut access.writes } else { &mut access.reads }) = true;
            }
        }
    }
    Ok(false)
}

/// The image argument from which the descriptor index `value` is derived.
pub fn find_image_argument(body: &Body, mut value: Value, signature: &Signature) -> Option<u16> {
    for _ in 0..MAX_STEPS {
        value = match (body[value].op, &body[value].args[..]) {
            (Op::DispatchParameter(DispatchParameter::Argument(index, _)), _) => {
                let kind = signature.parameters[usize::from(index)].kind;
                return matches!(kind, ParameterKind::Image { .. }).then_some(index);
            }
            (Op::And, &[source, mask]) if body.as_constant(mask).is_some() => source,
            (Op::Trunc | Op::ZExt | Op::Extract(_), &[source]) => source,
            _ => return None,
        };
    }
    None
}
