//! Lowers an access through a generic pointer to one access per space that it may point into.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Builder, Inst, Op, Space, Type, Values};

pub fn dispatch_generic_accesses(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let module = &mut unit.module;
    // A private or local address becomes a generic pointer by a cast, or through an integer.
    let is_cast = |space| {
        module.bodies().any(|(_, body)| {
            body.insts().any(|inst| {
                matches!(inst.op, Op::SpaceCast | Op::PtrToInt)
                    && body[inst.args[0]].ty == Type::Ptr(space)
            })
        })
    };
    let spaces: Vec<_> =
        [Space::Private, Space::Local].into_iter().filter(|&space| is_cast(space)).collect();
    for (_, body) in module.bodies_mut() {
        rewrite_insts(body, |b, value| {
            let access = &b.body[value];
            if !access.op.is_memory_access() || b.ty(access.args[0]) != Type::GENERIC {
                return Rewrite::Keep;
            }
            dispatch_access(b, &access.clone(), &spaces)
                .first()
                .map_or(Rewrite::Remove, |&result| Rewrite::Replace(result))
        });
    }
    Ok(false)
}

/// Tests for each of `spaces`, and defaults to global memory.
fn dispatch_access(b: &mut Builder, access: &Inst, spaces: &[Space]) -> Values {
    let [space, others @ ..] = spaces else {
        return emit_access_in_space(b, access, Space::Global);
    };
    let is_here = b.op(Op::InSpace(*space), Type::Bool, &[access.args[0]]);
    b.if_else(
        is_here,
        |b| emit_access_in_space(b, access, *space),
        |b| dispatch_access(b, access, others),
    )
}

fn emit_access_in_space(b: &mut Builder, access: &Inst, space: Space) -> Values {
    let mut access = access.clone();
    access.args[0] = b.op(Op::SpaceCast, Type::Ptr(space), &[access.args[0]]);
    let has_result = access.ty != Type::Void;
    has_result.then_some(b.push(access)).into_iter().collect()
}
