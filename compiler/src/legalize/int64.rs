//! Splits 64-bit integers into pairs of 32-bit words, for a device without `shaderInt64`.
//!
//! An address becomes a vector of two words, which SPIR-V can cast to a pointer. Operations on
//! constant words fold as they are built, and a high word that nothing uses is dead code, so index
//! arithmetic that fits in 32 bits stays there. Division and float conversions become libcalls.

use super::libcalls::Libcalls;
use super::subgroup_reductions::expand_subgroup_reductions;
use crate::optimize::eliminate_dead_code;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, compact_body, rewrite_insts};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Body, Builder, Inst, Op, Terminator, Type, TypedOperation, Value, Values, fold};

/// The low and the high word.
type Pair = [Value; 2];

pub fn split_64_bit_integers(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    use Op::*;
    let needs_libcall = |operation: &TypedOperation| {
        matches!(operation.op, UMulHi | UDiv | SDiv | URem | FToU | FToS | UToF | SToF)
            && (operation.operand == Type::I64 || operation.result == Type::I64)
    };
    let operations: Vec<_> = TypedOperation::all().filter(needs_libcall).collect();
    Libcalls::rewrite_module(&mut unit.module, cx.target, |libcalls, body| {
        expand_subgroup_reductions(body, Type::I64);
        libcalls.replace_operations(body, &operations);
    });

    for array in unit.module.arrays.values_mut() {
        (array.element, array.component_count) = split_type(array.element, array.component_count);
    }
    for function in unit.module.functions.values_mut() {
        let params = function.params.iter().map(|&ty| split_type(ty, 1));
        function.params = params.flat_map(|(ty, count)| vec![ty; count.into()]).collect();
        (function.returns, function.return_component_count) =
            split_type(function.returns, function.return_component_count);
        if let Some(body) = &mut function.body {
            *body = compact_body(body);
            Splitter::default().split_body(body);
            eliminate_dead_code(body, cx);
        }
    }
    Ok(false)
}

fn split_type(ty: Type, component_count: u8) -> (Type, u8) {
    if ty == Type::I64 { (Type::I32, 2 * component_count) } else { (ty, component_count) }
}

#[derive(Default)]
struct Splitter {
    /// The words of each `I64` value, two for each component.
    words: SecondaryMap<Value, Values>,
}

impl Splitter {
    fn split_body(&mut self, body: &mut Body) {
        for block in body.blocks.keys() {
            for param in std::mem::take(&mut body.blocks[block].params) {
                match body[param].ty {
                    Type::I64 => {
                        self.words[param] =
                            (0..2).map(|_| body.add_param(block, Type::I32)).collect()
                    }
                    _ => body.blocks[block].params.push(param),
                }
            }
        }
        rewrite_insts(body, |b, value| {
            let inst = b.body[value].clone();
            if inst.ty == Type::I64 {
                self.words[value] = self.build_words(b, inst);
                Rewrite::Remove
            } else if inst.args.iter().any(|&arg| b.ty(arg) == Type::I64) {
                Rewrite::Replace(self.build_narrower_result(b, inst))
            } else {
                Rewrite::Keep
            }
        });
        for block in body.blocks.keys() {
            let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
            let b = &mut Builder::at(block, body);
            self.split_terminator(b, &mut terminator);
            b.terminate(terminator);
        }
    }

    fn split_terminator(&self, b: &mut Builder, terminator: &mut Terminator) {
        terminator.edges_mut().iter_mut().for_each(|edge| edge.args = self.flatten(b, &edge.args));
        match terminator {
            Terminator::Return(values) => *values = self.flatten(b, values),
            // The new selector is the position of the matching case, from 1.
            Terminator::Switch { selector, cases, .. } if b.ty(*selector) == Type::I64 => {
                let pair = self.get_pair(b, *selector);
                *selector = b.constant(Type::I32, 0);
                for (position, case) in (1..).zip(cases) {
                    let case = split_constant(b, std::mem::replace(case, position));
                    let matches = build_comparison(b, Op::Eq, pair, case);
                    let position = b.constant(Type::I32, position);
                    *selector = b.select(matches, position, *selector);
                }
            }
            _ => {}
        }
    }

    /// The words of an `I64` value, or any other value itself.
    fn get_words(&self, b: &mut Builder, value: Value) -> Values {
        match b.body[value].op {
            _ if b.ty(value) != Type::I64 => Values::from([value]),
            Op::Const(bits) => split_constant(b, bits).into(),
            Op::PushConstant(first) => {
                [first, first + 1].map(|word| b.op(Op::PushConstant(word), Type::I32, &[])).into()
            }
            _ => self.words[value].clone(),
        }
    }

    fn get_pair(&self, b: &mut Builder, value: Value) -> Pair {
        self.get_words(b, value)[..].try_into().expect("the value is a scalar I64")
    }

    fn flatten(&self, b: &mut Builder, values: &[Value]) -> Values {
        values.iter().flat_map(|&value| self.get_words(b, value)).collect()
    }

    /// An instruction that only moves data, on vectors of words.
    fn build_vector_form(&self, b: &mut Builder, inst: Inst) -> Value {
        let pack = |b: &mut Builder, arg| {
            let words = self.get_words(b, arg);
            b.pack(&words)
        };
        let args = match inst.op {
            Op::Call(_) => self.flatten(b, &inst.args),
            _ => inst.args.iter().map(|&arg| pack(b, arg)).collect(),
        };
        let (ty, component_count) = split_type(inst.ty, inst.component_count);
        b.push(Inst { ty, component_count, args, ..inst })
    }

    /// For an instruction that has `I64` operands and another result type.
    fn build_narrower_result(&self, b: &mut Builder, inst: Inst) -> Value {
        match inst.op {
            Op::Trunc => {
                let [low, _] = self.get_pair(b, inst.args[0]);
                b.resize(low, inst.ty, false)
            }
            op if op.is_comparison() => {
                let [x, y] = [0, 1].map(|index| self.get_pair(b, inst.args[index]));
                build_comparison(b, op, x, y)
            }
            _ => self.build_vector_form(b, inst),
        }
    }

    /// For an instruction whose result is `I64`.
    fn build_words(&self, b: &mut Builder, inst: Inst) -> Values {
        match (inst.op, &inst.args[..]) {
            (Op::Pack, args) => self.flatten(b, args),
            (Op::Extract(index), &[whole]) => {
                self.words[whole][2 * usize::from(index)..][..2].into()
            }
            (Op::ZExt | Op::SExt, &[narrow]) => {
                let low = b.resize(narrow, Type::I32, inst.op == Op::SExt);
                Values::from([low, build_extension(b, low, inst.op == Op::SExt)])
            }
            (Op::Select, &[condition, x, y]) => {
                let [x, y] = [x, y].map(|value| self.get_pair(b, value));
                select_pair(b, condition, x, y).into()
            }
            (op, &[x, y]) if op.is_pure() => {
                let [x, y] = [x, y].map(|value| self.get_pair(b, value));
                build_arithmetic(b, op, x, y).into()
            }
            _ => {
                let vector = self.build_vector_form(b, inst);
                b.unpack(vector)
            }
        }
    }
}

fn split_constant(b: &mut Builder, bits: u64) -> Pair {
    [bits, bits >> 32].map(|word| b.constant(Type::I32, word))
}

/// `op` on two words, folded if both are constant or one is zero.
fn build_folded(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    use Op::*;
    let ty = if op.is_comparison() { Type::Bool } else { b.ty(x) };
    match (op, b.body.as_constant(x), b.body.as_constant(y)) {
        (_, Some(x), Some(y)) if let Some(bits) = fold(op, ty, Type::I32, &[x, y]) => {
            b.constant(ty, bits)
        }
        (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) => x,
        (Add | Or | Xor, Some(0), _) => y,
        (Mul | UMulHi | And | ULt, _, Some(0)) => b.constant(ty, 0),
        (Mul | UMulHi | And | Shl | LShr | AShr, Some(0), _) => x,
        _ => b.binary(op, x, y),
    }
}

fn build_folded_const(b: &mut Builder, op: Op, x: Value, bits: u64) -> Value {
    let y = b.constant(Type::I32, bits);
    build_folded(b, op, x, y)
}

fn select_folded(b: &mut Builder, condition: Value, if_true: Value, if_false: Value) -> Value {
    match b.body.as_constant(condition) {
        Some(0) => if_false,
        None if if_true != if_false => b.select(condition, if_true, if_false),
        _ => if_true,
    }
}

fn select_pair(b: &mut Builder, condition: Value, if_true: Pair, if_false: Pair) -> Pair {
    [0, 1].map(|index| select_folded(b, condition, if_true[index], if_false[index]))
}

/// The word that extends `word` upward.
fn build_extension(b: &mut Builder, word: Value, is_signed: bool) -> Value {
    if is_signed { build_folded_const(b, Op::AShr, word, 31) } else { b.constant(Type::I32, 0) }
}

/// The high words decide unless they are equal.
fn build_comparison(b: &mut Builder, op: Op, x: Pair, y: Pair) -> Value {
    let low_op = match op {
        Op::SLt => Op::ULt,
        Op::SLe => Op::ULe,
        op => op,
    };
    let (by_low, by_high) = (build_folded(b, low_op, x[0], y[0]), build_folded(b, op, x[1], y[1]));
    let is_high_equal = build_folded(b, Op::Eq, x[1], y[1]);
    select_folded(b, is_high_equal, by_low, by_high)
}

fn build_arithmetic(b: &mut Builder, op: Op, x: Pair, y: Pair) -> Pair {
    use Op::*;
    match op {
        And | Or | Xor => [0, 1].map(|index| build_folded(b, op, x[index], y[index])),
        Add | Sub => {
            let [low, high] = [0, 1].map(|index| build_folded(b, op, x[index], y[index]));
            let carries = build_folded(b, ULt, if op == Add { low } else { x[0] }, y[0]);
            let [one, zero] = [1, 0].map(|bits| b.constant(Type::I32, bits));
            let carry = select_folded(b, carries, one, zero);
            [low, build_folded(b, op, high, carry)]
        }
        Mul => {
            let terms = [(UMulHi, 0, 0), (Mul, 0, 1), (Mul, 1, 0)];
            let [first, second, third] = terms.map(|(op, i, j)| build_folded(b, op, x[i], y[j]));
            let cross = build_folded(b, Add, second, third);
            [build_folded(b, Mul, x[0], y[0]), build_folded(b, Add, first, cross)]
        }
        UMin | UMax | SMin | SMax => {
            let is_less =
                build_comparison(b, if matches!(op, UMin | UMax) { ULt } else { SLt }, x, y);
            if matches!(op, UMin | SMin) {
                select_pair(b, is_less, x, y)
            } else {
                select_pair(b, is_less, y, x)
            }
        }
        Shl | LShr | AShr => build_shift(b, op, x, y[0]),
        _ => unreachable!("{op:?} on I64 is a libcall"),
    }
}

fn build_shift(b: &mut Builder, op: Op, [low, high]: Pair, count: Value) -> Pair {
    // Bits move from the source word into the destination word.
    let (source, destination, forward, backward) = match op {
        Op::Shl => (low, high, Op::Shl, Op::LShr),
        _ => (high, low, Op::LShr, Op::Shl),
    };
    let distance = build_folded_const(b, Op::And, count, 31);
    let crossing = match b.body.as_constant(distance) {
        Some(0) => distance,
        Some(bits) => build_folded_const(b, backward, source, 32 - bits),
        // Two steps, because a shift by 32 is undefined.
        None => {
            let stepped = build_folded_const(b, backward, source, 1);
            let remaining = build_folded_const(b, Op::Xor, distance, 31);
            build_folded(b, backward, stepped, remaining)
        }
    };
    let kept = build_folded(b, forward, destination, distance);
    let within_word =
        [build_folded(b, op, source, distance), build_folded(b, Op::Or, kept, crossing)];
    let across_words = [build_extension(b, high, op == Op::AShr), within_word[0]];
    let is_short = build_folded_const(b, Op::ULt, count, 32);
    let [source, destination] = select_pair(b, is_short, within_word, across_words);
    if op == Op::Shl { [source, destination] } else { [destination, source] }
}
