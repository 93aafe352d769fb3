//! Mod/ref analysis: which global memory a shader reads and writes.

use crate::ModRef;
use crate::analysis::{AliasClass, MemoryObject, PointsTo};
use rustc_hash::FxHashMap;
use vulcl_ir::{AtomicOp, Module, Op, Signature, Space, Type};

/// How a shader uses global memory.
#[derive(Default)]
pub struct MemoryEffects {
    pub arguments: Vec<ModRef>,
    pub globals: ModRef,
    pub unknown: ModRef,
}

/// The effects on each alias class of global memory.
pub fn collect_global_effects(
    points_to: &PointsTo,
    module: &Module,
) -> FxHashMap<AliasClass, ModRef> {
    let mut accesses = FxHashMap::<AliasClass, ModRef>::default();
    for (id, body) in module.bodies() {
        for inst in body
            .insts()
            .filter(|inst| inst.op.is_memory_access() && body[inst.args[0]].ty == Type::GLOBAL)
        {
            let Some(class) = points_to.get_pointer_class(id, inst.args[0]) else { continue };
            let access = accesses.entry(class).or_default();
            access.reads |= inst.ty != Type::Void;
            access.writes |= !matches!(inst.op, Op::Load(_) | Op::Atomic(AtomicOp::Load));
        }
    }
    accesses
}

pub fn compute_memory_effects(
    points_to: &PointsTo,
    module: &Module,
    signature: &Signature,
) -> MemoryEffects {
    let accesses = collect_global_effects(points_to, module);
    let access = |class: Option<AliasClass>| {
        class.and_then(|class| accesses.get(&class).copied()).unwrap_or_default()
    };
    let variables =
        points_to.objects.iter().filter(|(object, _)| matches!(object, MemoryObject::Variable(_)));
    let either =
        |a: ModRef, b: ModRef| ModRef { reads: a.reads || b.reads, writes: a.writes || b.writes };
    MemoryEffects {
        arguments: (0..signature.parameters.len() as u16)
            .map(|index| access(points_to.find_object_class(MemoryObject::Argument(index))))
            .collect(),
        globals: variables
            .map(|&(object, _)| access(points_to.find_object_class(object)))
            .fold(ModRef::default(), either),
        unknown: access(points_to.get_unknown_class(Space::Global)),
    }
}
