//! Recognizes a compare-exchange loop that adds to a float, and replaces it by one atomic addition.
//!
//! Core OpenCL has no float atomics, so applications write this loop. Under contention it takes a
//! number of attempts that is quadratic in the number of work-items.

use crate::analysis::find_defined_values;
use crate::legalize::has_native_float_add;
use crate::pipeline::PassContext;
use crate::transform_utils::{Replacements, prepend_insts};
use rustc_hash::FxHashSet;
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{AtomicOp, Body, Builder, Flags, Inst, Op, Terminator, Type, Value};

pub fn form_float_atomics(body: &mut Body, cx: PassContext) -> bool {
    if !body.insts().any(|inst| inst.op == Op::Atomic(AtomicOp::CompareExchange)) {
        return false;
    }
    let loops = Loops::new(&ControlFlowGraph::new(body));
    let (mut replacements, mut changed) = (Replacements::default(), false);
    for id in loops.innermost_loops() {
        if let Some(idiom) = AdditionLoop::match_loop(body, &loops, id)
            && has_native_float_add(cx.target, body[idiom.sum].ty)
        {
            idiom.replace_loop(body, &loops, id, &mut replacements);
            changed = true;
        }
    }
    replacements.apply_to_body(body);
    changed
}

/// A loop whose header exits once `exchange` has replaced `old` by `sum`.
struct AdditionLoop {
    exchange: Value,
    /// The parameter or load from which the expected bits are cast.
    old: Value,
    sum: Value,
    exit_edge: usize,
    /// The header's values that depend on neither `old` nor `exchange`, in order.
    invariants: Vec<Value>,
}

fn strip_bitcasts(body: &Body, mut value: Value) -> Value {
    while body[value].op == Op::Bitcast {
        value = body[value].args[0];
    }
    value
}

impl AdditionLoop {
    fn match_loop(body: &Body, loops: &Loops, id: Loop) -> Option<AdditionLoop> {
        let blocks = &loops.all[id].blocks;
        let header = &body.blocks[blocks[0]];
        let Terminator::Branch(condition, edges) = &header.terminator else { return None };
        let exit_edge = match body[*condition].op {
            Op::Eq | Op::FEq => 0,
            Op::Ne | Op::FNe => 1,
            _ => return None,
        };
        let is_exchange = |&value: &Value| body[value].op == Op::Atomic(AtomicOp::CompareExchange);
        let exchange = header.insts.iter().copied().find(is_exchange)?;
        let pointer = body[exchange].args[0];
        let [old, sum] = [1, 2].map(|index| strip_bitcasts(body, body[exchange].args[index]));
        let is_reload = |inst: &Inst| {
            matches!(inst.op, Op::Load(_) | Op::Atomic(AtomicOp::Load)) && inst.args[0] == pointer
        };
        let compared = [0, 1].map(|index| strip_bitcasts(body, body[*condition].args[index]));
        let mut variant_values = find_defined_values(body, blocks);
        // Retries must have no other effect, and carry no other value.
        let is_removable = |&value: &Value| {
            let inst = &body[value];
            value == exchange
                || is_reload(inst)
                || !inst.has_side_effects() && !inst.is_convergent()
        };
        let is_retry_loop = body[pointer].ty == Type::GLOBAL
            && !loops.contains(id, edges[exit_edge].to)
            && loops.exiting_blocks(body, id).eq([blocks[0]])
            && (compared == [old, exchange] || compared == [exchange, old])
            && (header.params[..] == [old]
                || header.params.is_empty()
                    && is_reload(&body[old])
                    && variant_values.contains(&old))
            && variant_values
                .iter()
                .all(|value| body[*value].op == Op::Param || is_removable(value));
        let mut invariants = header.insts.clone();
        invariants.retain(|&value| {
            let inst = &body[value];
            let is_invariant = (inst.op.is_pure()
                || matches!(inst.op, Op::Load(_)) && !is_reload(inst))
                && !inst.args.iter().any(|arg| variant_values.contains(arg));
            is_invariant && variant_values.remove(&value)
        });
        let mut operands = body[exchange].args[3..].iter().chain([&pointer]);
        (is_retry_loop
            && operands.all(|operand| !variant_values.contains(operand))
            && adds_invariant(body, sum, old, &variant_values))
        .then_some(AdditionLoop { exchange, old, sum, exit_edge, invariants })
    }

    fn replace_loop(
        &self,
        body: &mut Body,
        loops: &Loops,
        id: Loop,
        replacements: &mut Replacements,
    ) {
        let header = loops.all[id].header;
        let (exchange, sum) = (body[self.exchange].clone(), body[self.sum].clone());
        let is_dependent =
            |value: &Value| *value != self.exchange && !self.invariants.contains(value);
        body.blocks[header].insts.retain(is_dependent);
        prepend_insts(body, header, |b| {
            b.body.blocks[header].insts.extend(&self.invariants);
            b.location = exchange.location;
            let args =
                [exchange.args[0], self.build_addend(b, &sum), exchange.args[3], exchange.args[4]];
            let result = b.op(Op::Atomic(AtomicOp::FAdd), sum.ty, &args);
            for value in [self.old, self.exchange] {
                replacements.set(value, b.reinterpret(result, b.ty(value)));
            }
        });
        let data = &mut body.blocks[header];
        data.insts.retain(|&value| value != self.old);
        data.terminator = Terminator::Jump(data.terminator.edges()[self.exit_edge].clone());
    }

    fn build_addend(&self, b: &mut Builder, sum: &Inst) -> Value {
        match sum.op {
            Op::Fma => b.binary_with_flags(Op::FMul, sum.flags, sum.args[0], sum.args[1]),
            Op::FSub => b.op(Op::FNeg, sum.ty, &[sum.args[1]]),
            _ => sum.args[usize::from(strip_bitcasts(b.body, sum.args[0]) == self.old)],
        }
    }
}

/// Whether `sum` is `old` plus or minus a value that is the same in every attempt.
fn adds_invariant(body: &Body, sum: Value, old: Value, variant_values: &FxHashSet<Value>) -> bool {
    let is_old = |value| strip_bitcasts(body, value) == old;
    let is_invariant = |value| !variant_values.contains(&value);
    match (body[sum].op, &body[sum].args[..]) {
        (Op::FAdd, &[a, b]) => is_old(a) && is_invariant(b) || is_invariant(a) && is_old(b),
        (Op::FSub, &[a, b]) => is_old(a) && is_invariant(b),
        // The source had a separate product, and contraction is optional.
        (Op::Fma, &[a, b, c]) if body[sum].flags.contains(Flags::CONTRACT) => {
            is_invariant(a) && is_invariant(b) && is_old(c)
        }
        _ => false,
    }
}
