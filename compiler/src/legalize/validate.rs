//! Rejects code that no shader for the target can express.

use crate::KernelError;
use crate::analysis::CallGraph;
use crate::limits::{INLINED_OPERATIONS, LOOP_DEPTH, VARIABLE_COUNT};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{Body, ImageOp, Op, Target, TargetQuery, Type};

pub fn validate_for_target(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let graph = CallGraph::with_real_calls(&unit.module, &unit.real_calls);
    if graph.expanded_sizes.values().any(|&size| size > INLINED_OPERATIONS) {
        return Err(KernelError::TooManyOperations);
    }
    if unit.module.arrays.len() > VARIABLE_COUNT {
        return Err(KernelError::TooManyVariables);
    }
    for (_, body) in unit.module.bodies() {
        check_loop_depth(body)?;
        check_features(body, cx.target)?;
    }
    Ok(false)
}

/// SPIR-V limits nesting, and the structurizer can flatten all but that of loops.
fn check_loop_depth(body: &Body) -> Result<(), KernelError> {
    if body.blocks.len() <= LOOP_DEPTH {
        return Ok(());
    }
    let loops = Loops::new(&ControlFlowGraph::new(body));
    match loops
        .all
        .values()
        .any(|data| loops.enclosing_loops(data.header).nth(LOOP_DEPTH).is_some())
    {
        true => Err(KernelError::LoopDepthExceeded),
        false => Ok(()),
    }
}

/// The front ends report these with a source location. This check protects the Vulkan driver from
/// any that they miss.
fn check_features(body: &Body, target: &Target) -> Result<(), KernelError> {
    let mut used = body
        .blocks
        .keys()
        .flat_map(|block| body.uses(block).chain(body.blocks[block].insts.iter().copied()));
    let missing = used.find_map(|value| {
        let inst = &body[value];
        let is_wide =
            || inst.ty == Type::I64 || inst.ty == Type::Void && body[inst.args[1]].ty == Type::I64;
        match inst.op {
            _ if !target.evaluate_query(TargetQuery::Has(inst.ty)) => {
                Some(if inst.ty == Type::F16 { "half" } else { "double" })
            }
            Op::Atomic(_) | Op::AtomicElement(..)
                if is_wide() && !target.features.int64_atomics =>
            {
                Some("64-bit atomics")
            }
            Op::Image(..) if !target.features.images => Some("images"),
            Op::Image(ImageOp::Read, ..) if !target.features.read_write_images => {
                Some("read-write images")
            }
            op if op.uses_subgroups() && target.features.subgroup_size.is_none() => {
                Some("sub-groups")
            }
            _ => None,
        }
    });
    missing.map_or(Ok(()), |feature| Err(KernelError::MissingFeature(feature)))
}
