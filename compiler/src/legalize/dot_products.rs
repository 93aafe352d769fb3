//! Expands packed 8-bit dot products for a device that has no instruction for them.

use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Body, Op, Type};

pub fn expand_dot_products(body: &mut Body, _: PassContext) {
    if !body.insts().any(|inst| inst.op.get_dot_product_signs().is_some()) {
        return;
    }
    rewrite_insts(body, |b, value| {
        let Some(signs) = b.body[value].op.get_dot_product_signs() else { return Rewrite::Keep };
        let (args, zero) = (b.body[value].args.clone(), b.constant(Type::I32, 0));
        Rewrite::Replace((0..4).fold(zero, |sum, byte_index| {
            let [x, y] = [0, 1].map(|index| {
                let byte = b.gather_bytes(&[args[index]], byte_index, Type::I8);
                b.resize(byte, Type::I32, signs[index])
            });
            let product = b.binary(Op::Mul, x, y);
            b.binary(Op::Add, sum, product)
        }))
    });
}
