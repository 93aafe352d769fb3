//! The workaround for Honeykrisp's crash on a 64-bit value that is packed from four 16-bit ones.
//!
//! The driver combines the packing into one operation that it does not implement. The upper half
//! always passes through a left shift, where an optimization barrier hides its origin.

use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, make_operand_opaque, rewrite_insts};
use vulcl_ir::{Body, Op, Type};

pub fn separate_packed_halves(body: &mut Body, _: PassContext) {
    if !body.insts().any(|inst| inst.ty == Type::I16) {
        return;
    }
    rewrite_insts(body, |b, value| {
        let inst = &b.body[value];
        if (inst.op, inst.ty) == (Op::Shl, Type::I64)
            && b.body.as_constant(inst.args[1]).is_some_and(|count| count >= 32)
        {
            make_operand_opaque(b, value, 0);
        }
        Rewrite::Keep
    });
}
