//! Expands sub-group reductions and scans into shuffles, for a type whose arithmetic the device
//! cannot perform by itself.

use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{
    Body, Builder, Builtin, Edge, Op, ReductionOp, SubgroupOp, Type, Unroll, Value, encode_float,
};

/// Replaces each reduction and scan of `ty` by a loop over the active invocations.
pub fn expand_subgroup_reductions(body: &mut Body, ty: Type) {
    rewrite_insts(body, |b, value| {
        let (reduction, lane_order) = match b.body[value].op {
            _ if b.ty(value) != ty => return Rewrite::Keep,
            Op::Subgroup(SubgroupOp::Reduce(reduction)) => (reduction, None),
            Op::Subgroup(SubgroupOp::InclusiveScan(reduction)) => (reduction, Some(Op::ULe)),
            Op::Subgroup(SubgroupOp::ExclusiveScan(reduction)) => (reduction, Some(Op::ULt)),
            _ => return Rewrite::Keep,
        };
        let (operand, (op, identity)) = (b.body[value].args[0], get_operation(reduction, ty));
        let [header, exit] = [&[ty, Type::I32][..], &[]].map(|params| b.body.add_block(params));
        b.body.blocks[header].unroll = Unroll::Never;
        let initial = [b.constant(ty, identity), b.constant(Type::I32, 0)];
        b.jump(header, &initial);
        b.block = header;

        // Every active invocation runs every iteration, so `lane` is uniform.
        let [total, first] = [0, 1].map(|index| b.body.blocks[header].params[index]);
        let own_lane = b.op(Op::Builtin(Builtin::SubgroupLocalId), Type::I32, &[]);
        let lane = build_next_active_lane(b, own_lane, first);
        let other = b.op(Op::Subgroup(SubgroupOp::Shuffle), ty, &[operand, lane]);
        let mut combined = b.binary(op, total, other);
        if let Some(order) = lane_order {
            let is_included = b.binary(order, lane, own_lane);
            combined = b.select(is_included, combined, total);
        }
        let is_later = b.binary(Op::ULt, lane, own_lane);
        let continues = b.op(Op::Subgroup(SubgroupOp::Any), Type::Bool, &[is_later]);
        let next = b.binary_const(Op::Add, lane, 1);
        b.branch(continues, Edge::new(header, &[combined, next]), exit);
        b.block = exit;
        Rewrite::Replace(combined)
    });
}

/// The lowest index of an active invocation from `first` on.
fn build_next_active_lane(b: &mut Builder, own_lane: Value, first: Value) -> Value {
    let (is_done, none) = (b.binary(Op::ULt, own_lane, first), b.constant(Type::I32, u64::MAX));
    let candidate = b.select(is_done, none, own_lane);
    b.op(Op::Subgroup(SubgroupOp::Reduce(ReductionOp::UMin)), Type::I32, &[candidate])
}

/// The binary operation of `reduction` on `ty`, and the bits of its identity.
fn get_operation(reduction: ReductionOp, ty: Type) -> (Op, u64) {
    match reduction {
        ReductionOp::Add if ty.is_float() => (Op::FAdd, 0),
        ReductionOp::Mul if ty.is_float() => (Op::FMul, encode_float(ty, 1.0)),
        ReductionOp::Add => (Op::Add, 0),
        ReductionOp::Mul => (Op::Mul, 1),
        ReductionOp::And => (Op::And, u64::MAX),
        ReductionOp::Or => (Op::Or, 0),
        ReductionOp::Xor => (Op::Xor, 0),
        ReductionOp::UMin => (Op::UMin, u64::MAX),
        ReductionOp::UMax => (Op::UMax, 0),
        ReductionOp::SMin => (Op::SMin, ty.mask() >> 1),
        ReductionOp::SMax => (Op::SMax, !(ty.mask() >> 1)),
        ReductionOp::FMin => (Op::FMin, encode_float(ty, f64::INFINITY)),
        ReductionOp::FMax => (Op::FMax, encode_float(ty, f64::NEG_INFINITY)),
    }
}
