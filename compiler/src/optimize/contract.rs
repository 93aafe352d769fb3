//! Fuses products into sums.
//!
//! `FP_CONTRACT` allows that within one expression, and `-cl-mad-enable` anywhere.

use crate::analysis::find_defining_blocks;
use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use cranelift_entity::EntitySet;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Body, Flags, Inst, Op, TargetQuery, Value};

/// Runs while variables are still in memory, so a product reaches a sum directly only if both are in
/// one expression.
pub fn fuse_multiply_adds(body: &mut Body, cx: PassContext) {
    fuse_products(body, cx, Flags::CONTRACT, |_| true);
}

/// Fuses a product only if that removes it, so that no use sees it rounded while another does not.
pub fn fuse_across_statements(body: &mut Body, cx: PassContext) {
    let is_product = |inst: &Inst| inst.op == Op::FMul && inst.flags.contains(Flags::MAD);
    if !body.insts().any(is_product) {
        return;
    }
    let defining_blocks = find_defining_blocks(body, &ControlFlowGraph::new(body));
    let mut kept = EntitySet::new();
    for (block, data) in body.blocks.iter() {
        kept.extend(data.terminator.values());
        for inst in data.insts.iter().map(|&value| &body[value]) {
            let is_sum = matches!(inst.op, Op::FAdd | Op::FSub) && inst.flags.contains(Flags::MAD);
            // A sum takes in only one of its operands.
            let fused_index = inst.args.iter().position(|&arg| {
                is_sum && is_product(&body[arg]) && defining_blocks[arg] == block.into()
            });
            let args = inst.args.iter().enumerate();
            kept.extend(args.filter(|&(index, _)| Some(index) != fused_index).map(|(_, &arg)| arg));
        }
    }
    fuse_products(body, cx, Flags::MAD, |product| !kept.contains(product));
}

fn fuse_products(
    body: &mut Body,
    cx: PassContext,
    required_flag: Flags,
    is_candidate: impl Fn(Value) -> bool,
) {
    let may_fuse = |inst: &Inst| {
        inst.flags.contains(required_flag)
            && cx.target.evaluate_query(TargetQuery::FusedFma(inst.ty))
    };
    let factors = |body: &Body, value: Value| {
        let inst = &body[value];
        (inst.op == Op::FMul && may_fuse(inst) && is_candidate(value))
            .then(|| (inst.args[0], inst.args[1]))
    };
    rewrite_insts(body, |b, value| {
        let sum = &b.body[value];
        if !matches!(sum.op, Op::FAdd | Op::FSub) || !may_fuse(sum) {
            return Rewrite::Keep;
        }
        let (left, right, ty, flags, subtracts) =
            (sum.args[0], sum.args[1], sum.ty, sum.flags, sum.op == Op::FSub);
        let products = (factors(b.body, left), factors(b.body, right));
        let mut signed = |value| if subtracts { b.op(Op::FNeg, ty, &[value]) } else { value };
        let args = match products {
            (Some((x, y)), _) => [x, y, signed(right)],
            (_, Some((x, y))) => [signed(x), y, left],
            _ => return Rewrite::Keep,
        };
        Rewrite::Replace(b.push(Inst { flags, ..Inst::new(Op::Fma, ty, &args) }))
    });
}
