//! Workarounds for NVK, whose late optimizations create operations that it has already lowered and
//! cannot encode.

use crate::pipeline::PassContext;
use crate::transform_utils::{
    Replacements, Rewrite, make_operand_opaque, prepend_insts, rewrite_edges, rewrite_insts,
};
use vulcl_ir::{Body, Op, Type, Value};

/// If the driver can prove that `a` and `b` are not NaN, it rewrites `a < c && b < c` as
/// `max(a, b) < c`. It also forms such conjunctions from branches, so the operands of every double
/// comparison get an optimization barrier.
pub fn separate_double_comparisons(body: &mut Body, _: PassContext) {
    rewrite_insts(body, |b, value| {
        if let (Op::FLt | Op::FLe, &[left, right]) = (b.body[value].op, &b.body[value].args[..])
            && b.ty(left) == Type::F64
        {
            for (index, operand) in [left, right].into_iter().enumerate() {
                if b.body.as_constant(operand).is_none() {
                    make_operand_opaque(b, value, index);
                }
            }
        }
        Rewrite::Keep
    });
}

/// The driver turns some phis into selects, which it has only for 32 bits. So each 64-bit block
/// parameter becomes two halves.
pub fn split_64_bit_phis(body: &mut Body, _: PassContext) {
    let is_wide = |body: &Body, value: Value| matches!(body[value].ty, Type::I64 | Type::F64);
    rewrite_edges(body, |b, edge| {
        for index in 0..edge.args.len() {
            if is_wide(b.body, edge.args[index]) {
                let argument = edge.args[index];
                edge.args[index] = b.gather_bytes(&[argument], 0, Type::I32);
                edge.args.push(b.gather_bytes(&[argument], 4, Type::I32));
            }
        }
    });
    let mut replacements = Replacements::default();
    for block in body.blocks.keys().skip(1) {
        for (index, whole) in body.blocks[block].params.clone().into_iter().enumerate() {
            if is_wide(body, whole) {
                // The lower half, which is added last, takes the index of the whole.
                let [high, low] = [(); 2].map(|()| body.add_param(block, Type::I32));
                body.blocks[block].params.swap_remove(index);
                replacements.set(
                    whole,
                    prepend_insts(body, block, |b| b.gather_bytes(&[low, high], 0, b.ty(whole))),
                );
            }
        }
    }
    replacements.apply_to_body(body);
}
