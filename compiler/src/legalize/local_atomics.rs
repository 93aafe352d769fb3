//! Implements 64-bit atomics on local memory with a lock, for a device that has them only on
//! global memory.

use super::array_accesses::apply_atomic;
use super::local_words::allocate_local_words;
use crate::analysis::get_accessed_type;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, prepend_insts, rewrite_insts};
use vulcl_ir::{
    Array, AtomicOp, Body, Builder, Inst, Op, Type, Value, Values, fence, order, scope,
};

/// A word of local memory that is 1 while a work-item of the group is in a critical section.
#[derive(Clone, Copy)]
struct Lock {
    array: Array,
    index: u32,
}

pub fn lock_local_atomics(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    if !unit.module.bodies().any(|(_, body)| body.insts().any(|inst| needs_lock(body, inst))) {
        return Ok(false);
    }
    let (array, index) = allocate_local_words(unit, cx, 1)?;
    let lock = Lock { array, index };
    for (_, body) in unit.module.bodies_mut() {
        rewrite_insts(body, |b, value| match needs_lock(b.body, &b.body[value]) {
            true => Rewrite::Replace(lock.build_critical_section(b, b.body[value].clone())),
            false => Rewrite::Keep,
        });
    }
    let body = unit.entry_body_mut();
    prepend_insts(body, body.entry(), |b| {
        lock.build_atomic(b, AtomicOp::Store, 0, order::RELAXED);
        let args = [fence::LOCAL, scope::WORK_GROUP].map(|bits| b.constant(Type::I32, bits));
        b.op(Op::Barrier, Type::Void, &args);
    });
    Ok(false)
}

fn needs_lock(body: &Body, inst: &Inst) -> bool {
    matches!(inst.op, Op::AtomicElement(..)) && get_accessed_type(body, inst) == Type::I64
}

impl Lock {
    fn build_atomic(self, b: &mut Builder, op: AtomicOp, operand: u64, order: u64) -> Value {
        let args = [self.index.into(), operand, order, scope::WORK_GROUP];
        let args = args.map(|bits| b.constant(Type::I32, bits));
        let ty = if op == AtomicOp::Store { Type::Void } else { Type::I32 };
        b.op(Op::AtomicElement(op, self.array), ty, &args)
    }

    /// Returns the old value. The lock is released in the iteration that acquires it, because a
    /// work-item that left the loop would wait for the rest of its sub-group.
    fn build_critical_section(self, b: &mut Builder, atomic: Inst) -> Value {
        let Op::AtomicElement(op, array) = atomic.op else {
            unreachable!("only atomics need a lock")
        };
        let [retry, exit] = [(); 2].map(|()| b.body.add_block(&[]));
        b.jump(retry, &[]);
        b.block = retry;
        let previous = self.build_atomic(b, AtomicOp::Exchange, 1, order::ACQ_REL);
        let is_acquired = b.binary_const(Op::Eq, previous, 0);
        let update = |b: &mut Builder| {
            let old = b.op(Op::LoadElement(array), Type::I64, &atomic.args[..1]);
            let new = apply_atomic(b, op, old, &atomic.args[1..]);
            b.op(Op::StoreElement(array), Type::Void, &[atomic.args[0], new]);
            self.build_atomic(b, AtomicOp::Store, 0, order::RELEASE);
            Values::from([old])
        };
        let old = b.if_else(is_acquired, update, |b| Values::from([b.constant(Type::I64, 0)]))[0];
        b.branch(is_acquired, exit, retry);
        b.block = exit;
        old
    }
}
