//! Optimization barriers: values that neither the optimizer nor a Vulkan driver can fold.

use vulcl_ir::{Builder, Builtin, DispatchParameter, Op, Type, Value};

/// An `I32` zero that no driver can fold.
pub fn build_opaque_zero(b: &mut Builder) -> Value {
    let dimensions = b.op(Op::DispatchParameter(DispatchParameter::WorkDim), Type::I32, &[]);
    b.binary_const(Op::LShr, dimensions, 2)
}

/// An `I32` zero that no driver can prove uniform.
pub fn build_divergent_zero(b: &mut Builder) -> Value {
    let (lane, zero) =
        (b.op(Op::Builtin(Builtin::SubgroupLocalId), Type::I32, &[]), build_opaque_zero(b));
    b.binary(Op::And, lane, zero)
}

/// `value`, made to depend on an `I32` zero.
pub fn make_opaque(b: &mut Builder, value: Value, zero: Value) -> Value {
    make_opaque_with(b, Op::Add, value, zero)
}

/// Hides from a driver how the operand `index` of the instruction `user` is computed.
pub fn make_operand_opaque(b: &mut Builder, user: Value, index: usize) {
    let zero = build_opaque_zero(b);
    b.body[user].args[index] = make_opaque(b, b.body[user].args[index], zero);
}

/// Like [`make_opaque`], by an `op` whose identity is zero.
pub fn make_opaque_with(b: &mut Builder, op: Op, value: Value, zero: Value) -> Value {
    let ty = b.ty(value);
    let (bits, zero) = (b.reinterpret(value, ty.as_int()), b.resize(zero, ty.as_int(), false));
    let opaque = b.binary(op, bits, zero);
    b.reinterpret(opaque, ty)
}
