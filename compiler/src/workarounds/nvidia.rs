//! Workarounds for the idioms that NVIDIA's driver miscompiles.
//!
//! The remedy for most is an optimization barrier: one operand gets a zero added that the driver
//! cannot fold, so that it does not match the idiom.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{
    Rewrite, build_divergent_zero, build_opaque_zero, make_opaque, rewrite_insts,
};
use cranelift_entity::PrimaryMap;
use vulcl_ir::{Array, ArrayData, Body, Inst, Op, Space, Type, Value, Workarounds};

/// The bugs that [`insert_optimization_barriers`] works around.
pub const IDIOM_BUGS: Workarounds = Workarounds::MISCOMPILES_16_BIT_BYTE_SWAP
    .union(Workarounds::MISCOMPILES_SIGNED_PRODUCT_WITH_2_POW_31)
    .union(Workarounds::MISCOMPILES_LOW_BIT_OF_64_BIT_VALUE)
    .union(Workarounds::MISCOMPILES_NARROW_BIT_COUNT)
    .union(Workarounds::MISCOMPILES_UNSIGNED_MASK_COMPARISON)
    .union(Workarounds::MISCOMPILES_SIGN_TEST_OF_SHIFT)
    .union(Workarounds::MISCOMPILES_64_BIT_PACKING)
    .union(Workarounds::MISCOMPILES_SIGN_EXTENDED_NEGATION)
    .union(Workarounds::DROPS_HALF_ROUND_TRIP)
    .union(Workarounds::SHARES_UNIFORM_PRIVATE_ELEMENTS);

const MAX_SEARCH_DEPTH: u32 = 3;

pub fn insert_optimization_barriers(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let module = &mut unit.module;
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        let matcher = IdiomMatcher::new(body, &module.arrays);
        rewrite_insts(body, |b, value| {
            let idiom = matcher.match_idiom(b.body, &b.body[value]);
            if let Some((bug, index)) =
                idiom.filter(|&(bug, _)| cx.target.workarounds.contains(bug))
            {
                let mut operand = b.body[value].args[index];
                if b.body[value].op == Op::ZExt {
                    operand = b.resize(operand, Type::I32, false);
                }
                let is_divergent = bug == Workarounds::SHARES_UNIFORM_PRIVATE_ELEMENTS;
                let zero =
                    if is_divergent { build_divergent_zero(b) } else { build_opaque_zero(b) };
                b.body[value].args[index] = make_opaque(b, operand, zero);
            }
            Rewrite::Keep
        });
    }
    Ok(false)
}

/// The driver finds idioms across several instructions, so some matches depend on the whole function.
struct IdiomMatcher<'a> {
    arrays: &'a PrimaryMap<Array, ArrayData>,
    has_8_bit_values: bool,
    has_16_bit_values: bool,
    truncates_64_bit_values: bool,
    extends_signs: bool,
}

impl<'a> IdiomMatcher<'a> {
    fn new(body: &Body, arrays: &'a PrimaryMap<Array, ArrayData>) -> Self {
        IdiomMatcher {
            arrays,
            has_8_bit_values: body.insts().any(|inst| inst.ty == Type::I8),
            has_16_bit_values: body.insts().any(|inst| inst.ty == Type::I16),
            truncates_64_bit_values: body
                .insts()
                .any(|inst| inst.op == Op::Trunc && body[inst.args[0]].ty == Type::I64),
            extends_signs: body.insts().any(|inst| matches!(inst.op, Op::SExt | Op::AShr)),
        }
    }

    /// The bug that `inst` may trigger, and the index of the operand that needs the barrier.
    fn match_idiom(&self, body: &Body, inst: &Inst) -> Option<(Workarounds, usize)> {
        use Workarounds as Bug;
        let Inst { op, ty, ref args, .. } = *inst;
        Some(match (op, ty, args.get(1).and_then(|&right| body.as_constant(right))) {
            (Op::Shl, Type::I64, Some(31)) => (Bug::MISCOMPILES_SIGNED_PRODUCT_WITH_2_POW_31, 1),
            // The driver's own inlining may turn a variable factor into 2^31.
            (Op::Shl | Op::Mul, Type::I64, None) => {
                let index = match (op, [0, 1].map(|index| body[args[index]].op == Op::SExt)) {
                    (Op::Shl, [true, _]) | (Op::Mul, [true, false]) => 1,
                    (Op::Mul, [false, true]) => 0,
                    _ => return None,
                };
                (Bug::MISCOMPILES_SIGNED_PRODUCT_WITH_2_POW_31, index)
            }
            (Op::Shl, Type::I64, Some(48)) => (Bug::MISCOMPILES_64_BIT_PACKING, 1),
            (Op::ZExt, Type::I64, _) if body[args[0]].ty == Type::I16 => {
                (Bug::MISCOMPILES_64_BIT_PACKING, 0)
            }
            (Op::Shl, _, Some(8)) if self.has_16_bit_values => {
                (Bug::MISCOMPILES_16_BIT_BYTE_SWAP, 1)
            }
            (Op::And, _, Some(1))
                if ty == Type::I64 || ty == Type::I32 && self.truncates_64_bit_values =>
            {
                (Bug::MISCOMPILES_LOW_BIT_OF_64_BIT_VALUE, 1)
            }
            (Op::PopCount | Op::HighestBit, ..)
                if self.has_8_bit_values || self.has_16_bit_values =>
            {
                (Bug::MISCOMPILES_NARROW_BIT_COUNT, 0)
            }
            (Op::Sub, ..) if self.extends_signs && body.as_constant(args[0]) == Some(0) => {
                (Bug::MISCOMPILES_SIGN_EXTENDED_NEGATION, 0)
            }
            (Op::Mul, _, Some(factor)) if self.extends_signs && factor == ty.mask() => {
                (Bug::MISCOMPILES_SIGN_EXTENDED_NEGATION, 1)
            }
            // The driver's own narrowing turns `256 - x` into a negation.
            (Op::SExt, ..) if body[args[0]].op == Op::Trunc => {
                let narrow = &body[args[0]];
                may_become_negation(body, narrow.args[0], narrow.ty.bits(), MAX_SEARCH_DEPTH)
                    .then_some((Bug::MISCOMPILES_SIGN_EXTENDED_NEGATION, 0))?
            }
            (Op::AShr, _, Some(count))
                if let (Op::Shl, &[shifted, _]) = (body[args[0]].op, &body[args[0]].args[..]) =>
            {
                let bit_count = ty.bits().saturating_sub(count as u32);
                may_become_negation(body, shifted, bit_count, MAX_SEARCH_DEPTH)
                    .then_some((Bug::MISCOMPILES_SIGN_EXTENDED_NEGATION, 0))?
            }
            (Op::FConvert, Type::F32, _)
                if body[args[0]].ty == Type::F16 && body[args[0]].op == Op::FConvert =>
            {
                (Bug::DROPS_HALF_ROUND_TRIP, 0)
            }
            (Op::ULt | Op::ULe, ..) => {
                let index = args.iter().position(|&arg| is_zero_or_minus_one(body, arg))?;
                (Bug::MISCOMPILES_UNSIGNED_MASK_COMPARISON, index)
            }
            (Op::SLt | Op::SLe, ..) => {
                let is_near_zero = |bits| body[args[0]].ty.sign_extend(bits).unsigned_abs() <= 1;
                let index = (0..2).find(|&index| {
                    body.as_constant(args[index]).is_some_and(is_near_zero)
                        && body[args[1 - index]].op == Op::Shl
                })?;
                (Bug::MISCOMPILES_SIGN_TEST_OF_SHIFT, index)
            }
            (Op::StoreElement(array), ..)
                if self.arrays[array].space == Space::Private
                    && self.arrays[array].length > 1
                    && body.as_constant(args[0]).is_some() =>
            {
                (Bug::SHARES_UNIFORM_PRIVATE_ELEMENTS, 1)
            }
            _ => return None,
        })
    }
}

/// Whether the low `bit_count` bits of `value` may simplify to a negation.
fn may_become_negation(body: &Body, value: Value, bit_count: u32, depth: u32) -> bool {
    let (inst, mask) = (&body[value], u64::MAX.unbounded_shr(64 - bit_count));
    let get_low_bits = |index: usize| Some(body.as_constant(*inst.args.get(index)?)? & mask);
    match inst.op {
        // 32-bit differences are common as indices, so only constant minuends count there.
        Op::Sub => get_low_bits(0).map_or(bit_count < 32, |bits| bits == 0),
        Op::Mul | Op::Xor if get_low_bits(1) == Some(mask) => true,
        Op::Add | Op::And | Op::Or | Op::Xor | Op::Trunc | Op::ZExt | Op::SExt if depth > 0 => {
            inst.args.iter().any(|&arg| may_become_negation(body, arg, bit_count, depth - 1))
        }
        _ => false,
    }
}

fn is_zero_or_minus_one(body: &Body, value: Value) -> bool {
    let inst = &body[value];
    let is_extreme = |&arg: &Value| {
        body.as_constant(arg).is_some_and(|bits| bits == 0 || bits == inst.ty.mask())
    };
    match inst.op {
        Op::SExt => body[inst.args[0]].ty == Type::Bool,
        Op::Sub => body[inst.args[1]].op == Op::ZExt && body.as_constant(inst.args[0]) == Some(0),
        Op::Select => inst.args[1..].iter().all(is_extreme),
        _ => false,
    }
}
