//! The workaround for drivers that mishandle 8- and 16-bit arithmetic.

use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Body, Op, Type, Value, Values, Workarounds};

/// The bugs that [`widen_narrow_integers`] avoids.
pub const NARROW_INTEGER_BUGS: Workarounds =
    Workarounds::MISCOMPILES_NARROW_MINIMUM.union(Workarounds::CRASHES_ON_NARROW_COMPARISON);

/// Computes on 8- and 16-bit integers in 32 bits.
pub fn widen_narrow_integers(body: &mut Body, _: PassContext) {
    let is_narrow = |ty| matches!(ty, Type::I8 | Type::I16);
    rewrite_insts(body, |b, value| {
        use Op::*;
        let inst = b.body[value].clone();
        let is_signed = match inst.op {
            SDiv | SRem | SMin | SMax | AShr | SLt | SLe | SToF => true,
            Add | Sub | Mul | UDiv | URem | UMin | UMax | And | Or | Xor | Shl | LShr | Eq | Ne
            | ULt | ULe | Select | UToF | FToU | FToS => false,
            _ => return Rewrite::Keep,
        };
        if !is_narrow(inst.ty) && !inst.args.iter().any(|&arg| is_narrow(b.ty(arg))) {
            return Rewrite::Keep;
        }
        let widen = |(index, &arg): (usize, &Value)| {
            // The upper bits of such an operand affect only the upper bits of the result.
            let needs_low_bits_only = matches!(inst.op, Add | Sub | Mul | And | Or | Xor | Select)
                || (inst.op, index) == (Shl, 0);
            match (b.body[arg].op, &b.body[arg].args[..]) {
                _ if !is_narrow(b.ty(arg)) => arg,
                (Trunc, &[wide]) if needs_low_bits_only && b.ty(wide) == Type::I32 => wide,
                _ => b.resize(arg, Type::I32, is_signed),
            }
        };
        let args: Values = inst.args.iter().enumerate().map(widen).collect();
        let wide = b.op(inst.op, if is_narrow(inst.ty) { Type::I32 } else { inst.ty }, &args);
        Rewrite::Replace(if is_narrow(inst.ty) { b.resize(wide, inst.ty, false) } else { wide })
    });
}
