//! The properties of a kernel that the runtime needs to choose a variant.

use crate::pipeline::PassContext;
use crate::{KernelResourceUsage, WorkGroupUsage, link};
use cranelift_entity::EntitySet;
use vulcl_ir::{Body, Builtin, DispatchParameter, Flags, FuncId, Inst, Module, Op, Space, Type};

/// A GPU's driver takes a tenth of a second or more for this many operations.
const INSTRUCTION_THRESHOLD: usize = 4000;

pub fn compute_resource_usage(module: &Module, kernel: FuncId) -> KernelResourceUsage {
    let private_bytes = link::compute_private_bytes(module, kernel);
    let mut usage = KernelResourceUsage { private_bytes, ..KernelResourceUsage::default() };
    let mut globals = EntitySet::new();
    let written = |id: FuncId| module.functions[id].body.as_ref();
    visit_reachable_values([kernel], written, |inst| match inst.op {
        Op::Global(id) if module.globals[id].space == Space::Local && globals.insert(id) => {
            usage.local_bytes += module.globals[id].size.next_multiple_of(4);
        }
        op => usage.uses_subgroups |= op.uses_subgroups(),
    });
    usage
}

pub fn compute_work_group_usage(kernel: FuncId, cx: PassContext) -> WorkGroupUsage {
    let (mut found, mut size) = (WorkGroupUsage::default(), 0);
    visit_reachable_values(
        [kernel],
        |id| Some(&cx.get_optimized_function(id).body),
        |&Inst { op, ty, flags, .. }| {
            size += 1;
            let is_local_object = ty == Type::LOCAL && !matches!(op, Op::Const(_));
            found.uses_work_group_communication |=
                is_local_object || op.uses_subgroups() || op == Op::Barrier;
            found.depends_on_work_group_shape |=
                found.uses_work_group_communication || reads_work_group_shape(op);
            found.may_spin_wait |= matches!(op, Op::Atomic(_) | Op::Fence)
                || matches!(op, Op::Load(_)) && flags.contains(Flags::VOLATILE);
        },
    );
    // The blocks of a compact body are numbered in reverse post-order.
    let body = &cx.get_optimized_function(kernel).body;
    let has_loops = body.blocks.keys().any(|block| body.successors(block).any(|to| to <= block));
    WorkGroupUsage {
        exceeds_instruction_threshold: size > INSTRUCTION_THRESHOLD,
        has_loops,
        ..found
    }
}

/// Visits the values of `roots` and of each function that they reach.
pub fn visit_reachable_values<'a>(
    roots: impl IntoIterator<Item = FuncId>,
    body_of: impl Fn(FuncId) -> Option<&'a Body>,
    mut visit: impl FnMut(&Inst),
) {
    let mut reached = EntitySet::new();
    let mut worklist = Vec::from_iter(roots.into_iter().filter(|&root| reached.insert(root)));
    while let Some(id) = worklist.pop() {
        for inst in body_of(id).iter().flat_map(|body| body.values.values()) {
            match inst.op {
                Op::Call(callee) if reached.insert(callee) => worklist.push(callee),
                _ => visit(inst),
            }
        }
    }
}

fn reads_work_group_shape(op: Op) -> bool {
    use {Builtin::*, DispatchParameter::*};
    matches!(
        op,
        Op::Builtin(LocalId(_) | GroupId(_) | LocalSize(_))
            | Op::DispatchParameter(BaseGroupId(_) | GroupCount(_) | EnqueuedLocalSize(_))
    )
}
