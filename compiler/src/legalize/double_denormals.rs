//! Gives exact results for denormal doubles on a device that flushes them to zero.
//!
//! Consecutive arithmetic in a block forms a *batch*, which runs on the device's own operations. If
//! any operand was small enough for an underflow, a loop recomputes the batch in software, one
//! operation per iteration. Vulkan drivers inline every call, so sharing one software routine
//! within a batch is what keeps their compile time in bounds.
//!
//! The steps of [`Polynomials`] need no guard.
//!
//! Comparisons, signs and directed rounding take a few integer operations, and always use those.

use super::arithmetic::convert_to_fma_operands;
use super::libcalls::Libcalls;
use super::subgroup_reductions::expand_subgroup_reductions;
use crate::analysis::Polynomials;
use crate::optimize::eliminate_dead_code;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Replacements, Rewrite, rewrite_insts};
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{
    Body, Builder, Edge, Inst, Op, Type, TypedOperation, Unroll, Value, Values, decode_float,
};

/// The software loop takes time in proportion to the square of this.
const MAX_BATCH_OPERATIONS: usize = 48;
/// Operands that are zero or at least 2^-450 are multiples of 2^-502, so each sum, product and
/// fused multiply-add of them is a multiple of 2^-1004: zero or normal.
const MIN_SAFE_EXPONENT: i64 = -450;
/// A safe dividend over a divisor below 2^570 is normal.
const MAX_DIVISOR_EXPONENT: i64 = 570;

pub fn preserve_double_denormals(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    Libcalls::rewrite_module(&mut unit.module, cx.target, |libcalls, body| {
        if body.values.values().any(|inst| inst.ty == Type::F64) {
            expand_subgroup_reductions(body, Type::F64);
            guard_batches(body, libcalls);
            eliminate_dead_code(body, cx);
            replace_cheap_operations(body, libcalls);
        }
    });
    Ok(false)
}

/// The software operation that can compute `inst`, if its operands or result can be flushed.
fn get_software_op(inst: &Inst) -> Option<Op> {
    match inst.op {
        _ if inst.ty != Type::F64 => None,
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma => Some(Op::Fma),
        Op::FDiv | Op::Sqrt | Op::Rsqrt => Some(inst.op),
        _ => None,
    }
}

/// Guarded operations and the pure instructions that depend on them, in order.
#[derive(Default)]
struct OperationRun {
    insts: Vec<Value>,
    members: FxHashSet<Value>,
    guarded: Vec<Value>,
}

fn guard_batches(body: &mut Body, libcalls: &mut Libcalls) {
    let mut replacements = Replacements::default();
    let graph = ControlFlowGraph::new(body);
    let polynomials = Polynomials::new(body, &graph);
    for block in graph.order {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let terminator = std::mem::take(&mut body.blocks[block].terminator);
        let (b, mut batch) = (&mut Builder::at(block, body), OperationRun::default());
        for value in insts {
            let inst = &b.body[value];
            let software_op =
                get_software_op(inst).filter(|_| !polynomials.tolerates_flushing(value));
            let is_dependent = inst.args.iter().any(|arg| batch.members.contains(arg));
            let joins_batch = software_op.is_some() || is_dependent && inst.op.is_pure();
            let ends_batch = match (software_op, batch.guarded.first()) {
                (Some(_), Some(&first)) => {
                    software_op != get_software_op(&b.body[first])
                        || batch.guarded.len() == MAX_BATCH_OPERATIONS
                }
                _ => is_dependent && !joins_batch,
            };
            if ends_batch {
                std::mem::take(&mut batch).emit(b, libcalls, &polynomials, &mut replacements);
            }
            if joins_batch {
                batch.insts.push(value);
                batch.members.insert(value);
                batch.guarded.extend(software_op.map(|_| value));
            } else {
                b.body.blocks[b.block].insts.push(value);
            }
        }
        batch.emit(b, libcalls, &polynomials, &mut replacements);
        b.terminate(terminator);
    }
    replacements.apply_to_body(body);
}

impl OperationRun {
    fn emit(
        self,
        b: &mut Builder,
        libcalls: &mut Libcalls,
        polynomials: &Polynomials,
        replacements: &mut Replacements,
    ) {
        if self.guarded.is_empty() {
            return;
        }
        let (mut needs_software, mut tested) = (b.constant(Type::Bool, 0), FxHashSet::default());
        let mut hardware_results = Values::new();
        self.copy_insts(b, |b, inst| {
            let original = &b.body[self.guarded[hardware_results.len()]];
            let operands: Values = std::iter::zip(&original.args, &inst.args)
                .filter(|&(&old, _)| !polynomials.is_polynomial(old) && tested.insert(old))
                .map(|(_, &new)| new)
                .collect();
            let mut tests: Values =
                operands.iter().filter_map(|&arg| build_tiny_test(b, arg)).collect();
            if inst.op == Op::FDiv {
                let magnitude = build_doubled_magnitude(b, inst.args[1]);
                let limit = b.constant(Type::I64, get_doubled_magnitude(MAX_DIVISOR_EXPONENT));
                tests.push(b.binary(Op::ULe, limit, magnitude));
            }
            tests
                .into_iter()
                .for_each(|test| needs_software = b.binary(Op::Or, needs_software, test));
            let result = b.push(inst);
            hardware_results.push(result);
            result
        });
        let results = b.if_else(
            needs_software,
            |b| self.build_software_loop(b, libcalls, &hardware_results),
            |_| hardware_results.clone(),
        );
        self.guarded.iter().zip(results).for_each(|(&old, new)| replacements.set(old, new));
        let others = self.insts.iter().filter(|value| !self.guarded.contains(value));
        b.body.blocks[b.block].insts.extend(others);
    }

    /// Appends a copy of the batch, in which `build_guarded` supplies each guarded result.
    fn copy_insts(
        &self,
        b: &mut Builder,
        mut build_guarded: impl FnMut(&mut Builder, Inst) -> Value,
    ) {
        let mut copies = FxHashMap::default();
        for &value in &self.insts {
            let mut inst = b.body[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
            let is_guarded = self.guarded.contains(&value);
            copies.insert(value, if is_guarded { build_guarded(b, inst) } else { b.push(inst) });
        }
    }

    /// Iteration `i` computes the operands of guarded operation `i` from the results before it.
    fn build_software_loop(
        &self,
        b: &mut Builder,
        libcalls: &mut Libcalls,
        initial: &[Value],
    ) -> Values {
        let first = b.body[self.guarded[0]].clone();
        let is_uniform = self.guarded.iter().all(|&value| b.body[value].op == first.op);
        let op = if is_uniform { first.op } else { Op::Fma };
        if let [_] = initial {
            return Values::from(&[libcalls.build_denormal_call(b, op, &first.args)]);
        }

        let header = b.body.add_block(&vec![Type::F64; initial.len()]);
        let previous = b.body.blocks[header].params.clone();
        let (index, zero) = (b.body.add_param(header, Type::I32), b.constant(Type::I32, 0));
        b.body.blocks[header].unroll = Unroll::Never;
        b.jump(header, &[initial, &[zero]].concat());
        b.block = header;
        let (mut operands, mut is_current) = (Values::new(), Vec::new());
        self.copy_insts(b, |b, inst| {
            let args = if is_uniform { inst.args } else { convert_to_fma_operands(b, &inst) };
            let position = is_current.len();
            let selected = b.binary_const(Op::Eq, index, position as u64);
            is_current.push(selected);
            operands = match position {
                0 => args,
                _ => args
                    .iter()
                    .zip(&operands)
                    .map(|(&new, &old)| b.select(selected, new, old))
                    .collect(),
            };
            previous[position]
        });
        let result = libcalls.build_denormal_call(b, op, &operands);
        let results: Values =
            is_current.iter().zip(&previous).map(|(&is, &old)| b.select(is, result, old)).collect();
        let next = b.binary_const(Op::Add, index, 1);
        let continues = b.binary_const(Op::ULt, next, initial.len() as u64);
        let exit = b.body.add_block(&[]);
        b.branch(continues, Edge::new(header, &[&results[..], &[next]].concat()), exit);
        b.block = exit;
        results
    }
}

/// The bits of 2^`exponent` without the sign, shifted left by one.
fn get_doubled_magnitude(exponent: i64) -> u64 {
    ((exponent + 1023) as u64) << 53
}

fn build_doubled_magnitude(b: &mut Builder, value: Value) -> Value {
    let bits = b.reinterpret(value, Type::I64);
    b.binary_const(Op::Shl, bits, 1)
}

/// Tests whether `value` is nonzero and below the safe range. `None` if it cannot be.
fn build_tiny_test(b: &mut Builder, value: Value) -> Option<Value> {
    let limit = get_doubled_magnitude(MIN_SAFE_EXPONENT) - 1;
    match b.body[value].op {
        Op::Const(bits) if (bits << 1).wrapping_sub(1) >= limit => None,
        Op::UToF | Op::SToF | Op::FConvert => None,
        Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundToEven => None,
        _ => {
            let magnitude = build_doubled_magnitude(b, value);
            let zero_last = b.binary_const(Op::Sub, magnitude, 1);
            Some(b.binary_const(Op::ULt, zero_last, limit))
        }
    }
}

fn replace_cheap_operations(body: &mut Body, libcalls: &mut Libcalls) {
    rewrite_insts(body, |b, value| {
        let inst = b.body[value].clone();
        let Some(operation @ TypedOperation { operand: Type::F64, .. }) =
            TypedOperation::from_inst(b.body, &inst)
        else {
            return Rewrite::Keep;
        };
        let is_normal_constant = |&arg: &Value| {
            b.body
                .as_constant(arg)
                .is_some_and(|bits| decode_float(Type::F64, bits).abs() >= f64::MIN_POSITIVE)
        };
        let is_affected = match inst.op {
            // A denormal and a zero compare alike with any normal number.
            Op::FEq | Op::FNe | Op::FLt | Op::FLe => !inst.args.iter().any(is_normal_constant),
            Op::FNeg | Op::FAbs | Op::FMin | Op::FMax | Op::Floor | Op::Ceil => true,
            _ => false,
        };
        let call = is_affected.then(|| libcalls.build_call(b, operation, &inst.args, &[]));
        call.flatten().map_or(Rewrite::Keep, Rewrite::Replace)
    });
}
