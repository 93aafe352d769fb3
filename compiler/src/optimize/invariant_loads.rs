//! Marks the loads from global memory that no instruction of the shader writes.
//!
//! It requires that no two buffer arguments overlap.

use crate::analysis::{AliasClass, PointsTo, collect_global_effects};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use vulcl_ir::{Flags, Op, Space, Type};

pub fn mark_invariant_loads(unit: &mut PassUnit, _: PassContext) -> PassResult {
    let points_to = PointsTo::new(unit);
    let effects = collect_global_effects(&points_to, &unit.module);
    let unknown_class = points_to.get_unknown_class(Space::Global);
    let is_written = |class: AliasClass| effects.get(&class).is_some_and(|effect| effect.writes);
    if unknown_class.is_some_and(is_written) {
        return Ok(false);
    }
    for (id, body) in unit.module.bodies_mut() {
        for &value in body.blocks.values().flat_map(|block| &block.insts) {
            let inst = &body.values[value];
            if matches!(inst.op, Op::Load(_))
                && !inst.flags.contains(Flags::VOLATILE)
                && body.values[inst.args[0]].ty == Type::GLOBAL
                && points_to
                    .get_pointer_class(id, inst.args[0])
                    .is_some_and(|class| Some(class) != unknown_class && !is_written(class))
            {
                body.values[value].flags |= Flags::INVARIANT;
            }
        }
    }
    Ok(false)
}
