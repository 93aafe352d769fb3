//! Kernel argument specialization: replaces integer arguments that are the same in every launch by
//! constants, so that loops unroll, private arrays are promoted and divisions become products.
//!
//! The runtime switches to a specialized variant at an unpredictable launch, so both variants must
//! give the same bits. Integer arithmetic does. Folded float arithmetic may be more accurate than
//! the device's, so no float may become a constant that was not one before.

use crate::analysis::{
    DivergenceSource, Uniformity, Users, compute_expanded_size, find_values, get_callees,
    visit_reachable_values,
};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{
    Rewrite, build_opaque_zero, make_opaque, prepend_insts, replace_leaves, rewrite_edges,
    rewrite_insts,
};
use cranelift_entity::EntitySet;
use vulcl_ir::graph::{ControlFlowGraph, Loops};
use vulcl_ir::{
    Body, DispatchParameter, Flags, Inst, Op, ParameterKind, Signature, Space, Type, Value,
};

/// A larger kernel, its callees included, costs too much to compile twice.
const MAX_VARIANT_SIZE: u64 = 4000;

/// Whether other variants of the entry point `body` give the same bits, and are worth compiling.
fn allows_variants(body: &Body, cx: PassContext) -> bool {
    let is_relaxed = |inst: &Inst| inst.flags.contains(Flags::RELAXED);
    let get_function = |id| cx.get_optimized_function(id);
    let has_relaxed_callee = || {
        let mut found = false;
        let get_body = |id| Some(&get_function(id).body);
        visit_reachable_values(get_callees(body), get_body, |inst| found |= is_relaxed(inst));
        found
    };
    // The runtime sizes scratch memory for the general variant. A driver may reassociate relaxed
    // arithmetic, and do so differently in unrolled code.
    cx.optimize
        && !cx.target.checked
        && !cx.get_variant().uses_scratch_memory
        && compute_expanded_size(body, |id| get_function(id).expanded_size) <= MAX_VARIANT_SIZE
        && !body.insts().any(is_relaxed)
        && !has_relaxed_callee()
}

/// The indices of the arguments that reach `uses`, if one reaches a bound or divisor. `body` is a
/// compact entry point.
fn find_specializable_arguments(
    body: &Body,
    users: &Users,
    signature: &Signature,
    uses: &ProfitableUses,
) -> Vec<u16> {
    let integer = |(leaf, inst): (Value, &Inst)| {
        let Op::DispatchParameter(DispatchParameter::Argument(index, 0)) = inst.op else {
            return None;
        };
        let kind = signature.parameters[usize::from(index)].kind;
        (inst.ty.is_int() && matches!(kind, ParameterKind::Value { component_count: 1, .. }))
            .then_some((leaf, index))
    };
    let (mut specializable, mut is_profitable) = (Vec::new(), false);
    for (leaf, index) in body.values.iter().filter_map(integer) {
        let reached = find_derived_integers(body, users, vec![leaf]);
        let reaches = |values: &[Value]| values.iter().any(|&value| reached.contains(value));
        let is_bound = reaches(&uses.bounds_and_divisors);
        is_profitable |= is_bound;
        specializable.extend((is_bound || reaches(&uses.factors)).then_some(index));
    }
    if is_profitable { specializable } else { Vec::new() }
}

/// The uniform values that are faster as constants.
struct ProfitableUses {
    bounds_and_divisors: Vec<Value>,
    /// Those in loops, which become constant offsets after unrolling.
    factors: Vec<Value>,
}

/// `None` if a driver might unroll a loop of the general variant, and approximate its constants.
fn find_profitable_uses(body: &Body, users: &Users) -> Option<ProfitableUses> {
    let graph = ControlFlowGraph::new(body);
    let loops = Loops::new(&graph);
    let (mut bounds_and_divisors, mut factors) = (Vec::new(), Vec::new());
    for &block in &graph.order {
        let enclosing_loop = loops.innermost(block);
        if enclosing_loop.is_some_and(|id| body.successors(block).any(|to| !loops.contains(id, to)))
        {
            bounds_and_divisors.extend(body.blocks[block].terminator.operands().first());
        }
        for inst in body.blocks[block].insts.iter().map(|&value| &body[value]) {
            match inst.op {
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem => bounds_and_divisors.push(inst.args[1]),
                Op::Mul if enclosing_loop.is_some() => factors.extend(&inst.args),
                _ => {}
            }
        }
    }
    let uniformity = Uniformity::new(body, users, DivergenceSource::BuiltinsAndMemory);
    bounds_and_divisors.retain(|&value| !uniformity.is_divergent(value));
    factors.retain(|&value| !uniformity.is_divergent(value));
    let mut from_parameters = EntitySet::new();
    let parameters = find_values(body, |op| matches!(op, Op::DispatchParameter(_)));
    users.propagate(parameters, &mut from_parameters);
    let is_fixed_test =
        |&value: &Value| body[value].ty == Type::Bool && !from_parameters.contains(value);
    let approximates = |inst: &Inst| {
        matches!(inst.op, Op::FDiv | Op::Sqrt | Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos)
    };
    let is_risky = bounds_and_divisors.iter().any(is_fixed_test) && body.insts().any(approximates);
    (!is_risky).then_some(ProfitableUses { bounds_and_divisors, factors })
}

/// `sources`, and what is computed from them without passing through a float or memory.
fn find_derived_integers(body: &Body, users: &Users, sources: Vec<Value>) -> EntitySet<Value> {
    let mut found = EntitySet::new();
    users.propagate_if(sources, &mut found, |value| {
        let Inst { op, ty, .. } = body[value];
        !ty.is_float() && (op.is_pure() || op == Op::Param)
    });
    found
}

/// Records which arguments of the entry point are worth specializing, and replaces those whose
/// values the variant gives.
pub fn specialize_arguments(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let body = &*unit.entry_body_mut();
    if let Some(users) = allows_variants(body, cx).then(|| Users::new(body))
        && let Some(uses) = find_profitable_uses(body, &users)
    {
        // A callee's floats could become constants.
        if !body.insts().any(|inst| matches!(inst.op, Op::Call(_))) {
            unit.specializable_arguments =
                find_specializable_arguments(body, &users, cx.get_signature(), &uses);
        }
        unit.is_tunable = true;
    }
    let (body, values) = (unit.entry_body_mut(), &cx.get_variant().specialized_arguments);
    if values.is_empty() {
        return Ok(false);
    }
    let value_of = |op| {
        let is_argument =
            |index| op == Op::DispatchParameter(DispatchParameter::Argument(index, 0));
        values.iter().find(|value| is_argument(value.0)).map(|value| value.1)
    };
    block_float_folding(body, |op| value_of(op).is_some());
    replace_leaves(body, |b, leaf| Some(b.constant(leaf.ty, value_of(leaf.op)?)));
    Ok(true)
}

/// Makes opaque each float that folding, unrolling or promoting could turn into a constant.
fn block_float_folding(body: &mut Body, is_folded: impl Fn(Op) -> bool) {
    let users = Users::new(body);
    let may_be_object =
        |op| matches!(op, Op::StackSlot(_) | Op::Global(_) | Op::Load(_) | Op::IntToPtr);
    let mut objects = find_values(body, may_be_object);
    objects.retain(|&object| body[object].ty.space().is_some_and(|space| space != Space::Local));
    let in_object = find_derived_integers(body, &users, objects);
    let reads_object =
        |inst: &Inst| matches!(inst.op, Op::Load(_)) && in_object.contains(inst.args[0]);
    let may_fold = body.values.iter().filter(|(_, inst)| {
        !inst.ty.is_float() && (is_folded(inst.op) || inst.op == Op::Param || reads_object(inst))
    });
    let may_fold = find_derived_integers(body, &users, may_fold.map(|(value, _)| value).collect());

    let zero = prepend_insts(body, body.entry(), build_opaque_zero);
    rewrite_insts(body, |b, value| {
        let inst = b.body[value].clone();
        let follows = inst.op.is_pure() && inst.args.iter().any(|&arg| may_fold.contains(arg));
        if !inst.ty.is_float() || !(follows || reads_object(&inst)) {
            return Rewrite::Keep;
        }
        let copy = b.push(inst);
        Rewrite::Replace(make_opaque(b, copy, zero))
    });
    rewrite_edges(body, |b, edge| {
        for arg in &mut edge.args {
            if b.ty(*arg).is_float() && b.body.as_constant(*arg).is_some() {
                *arg = make_opaque(b, *arg, zero);
            }
        }
    });
}
