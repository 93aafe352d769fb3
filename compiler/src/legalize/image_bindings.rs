//! Gives each image argument descriptors of its own, for a device without descriptor indexing.

use crate::analysis::find_image_argument;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use crate::{ImageBinding, KernelError};
use vulcl_ir::{Op, Type, binding};

/// Replaces the descriptor index of each image operation by a position in
/// [`PassUnit::image_bindings`], which is also its binding number.
pub fn bind_image_arguments(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let (bindings, mut result) = (&mut unit.image_bindings, Ok(false));
    for (_, body) in unit.module.bodies_mut() {
        rewrite_insts(body, |b, value| {
            let Op::Image(op, dim, _) = b.body[value].op else { return Rewrite::Keep };
            let Some(argument) =
                find_image_argument(b.body, b.body[value].args[0], cx.get_signature())
            else {
                result = Err(KernelError::MissingFeature("images that are not kernel arguments"));
                return Rewrite::Keep;
            };
            let new = ImageBinding { argument, array: binding::select_array(op, dim) };
            let position = bindings.iter().position(|&old| old == new).unwrap_or_else(|| {
                bindings.push(new);
                bindings.len() - 1
            });
            b.body[value].args[0] = b.constant(Type::I32, position as u64);
            Rewrite::Keep
        });
    }
    result
}
