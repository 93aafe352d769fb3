//! Computes operations on constants.

use crate::{Body, Inst, Op, Type, Value};
use half::f16;

/// The bits of `op` on constants, the first of type `from`. `None` for a zero divisor, and for an
/// operation whose result depends on the device.
pub fn fold(op: Op, to: Type, from: Type, args: &[u64]) -> Option<u64> {
    let args = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or(0));
    let bits = match op {
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        // A constant pointer is an offset from null, as in `offsetof`.
        Op::Bitcast | Op::PtrToInt => args[0],
        // Only null is the same number in every space and with or without the SVM address offset.
        Op::IntToPtr | Op::SpaceCast => (args[0] == 0).then_some(0)?,
        op if from.is_float() => fold_float(op, to, from, args)?,
        op => fold_integer(op, to, from, args[0], args[1])?,
    };
    Some(bits & to.mask())
}

impl Body {
    /// The result of a pure instruction, if `bits_of` knows its arguments.
    pub fn evaluate(
        &self,
        inst: &Inst,
        mut bits_of: impl FnMut(Value) -> Option<u64>,
    ) -> Option<u64> {
        if !inst.op.is_pure() || !(1..=3).contains(&inst.args.len()) {
            return None;
        }
        let mut args = [0; 3];
        for (bits, &arg) in args.iter_mut().zip(&inst.args) {
            *bits = bits_of(arg)?;
        }
        match inst.op {
            Op::PtrAdd => {
                Some(args[0].wrapping_add_signed(self[inst.args[1]].ty.sign_extend(args[1])))
            }
            op => fold(op, inst.ty, self[inst.args[0]].ty, &args),
        }
    }
}

fn fold_integer(op: Op, to: Type, from: Type, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (from.sign_extend(a), from.sign_extend(b));
    let count = b % u64::from(from.bits().max(1));
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv => (y != 0).then(|| x.wrapping_div(y))? as u64,
        Op::SRem => (y != 0).then(|| x.wrapping_rem(y))? as u64,
        Op::UMulHi => ((u128::from(a) * u128::from(b)) >> from.bits()) as u64,
        Op::SMulHi => ((x * y) >> 32) as u64,
        _ if let Some(signs) = op.get_dot_product_signs() => {
            let get_byte = |bits: u64, index: u32, is_signed| {
                let byte = bits >> (8 * index) & 0xff;
                if is_signed { Type::I8.sign_extend(byte) } else { byte as i64 }
            };
            (0..4)
                .map(|index| get_byte(a, index, signs[0]) * get_byte(b, index, signs[1]))
                .sum::<i64>() as u64
        }
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => x.min(y) as u64,
        Op::SMax => x.max(y) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::LShr => a >> count,
        Op::AShr => (x >> count) as u64,
        Op::PopCount => a.count_ones().into(),
        Op::HighestBit => a.checked_ilog2().map_or(u64::MAX, u64::from),
        Op::BitReverse => (a as u32).reverse_bits().into(),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SLt => (x < y).into(),
        Op::SLe => (x <= y).into(),
        Op::Trunc | Op::ZExt => a,
        Op::SExt => x as u64,
        // Directly to `f32`: through `f64` would round twice.
        Op::UToF if to == Type::F32 => (a as f32).to_bits().into(),
        Op::SToF if to == Type::F32 => (x as f32).to_bits().into(),
        Op::UToF => encode_float(to, a as f64),
        Op::SToF => encode_float(to, x as f64),
        _ => return None,
    })
}

/// `f64` has over twice the digits of the narrower types, so their basic operations round correctly.
fn fold_float(op: Op, to: Type, from: Type, args: [u64; 3]) -> Option<u64> {
    let [a, b, c] = args.map(|bits| decode_float(from, bits));
    let sign = 1 << (from.bits() - 1);
    let result = match op {
        Op::FNeg => return Some(args[0] ^ sign),
        Op::FAbs => return Some(args[0] & !sign),
        Op::FEq => return Some((a == b).into()),
        Op::FNe => return Some((a != b).into()),
        Op::FLt => return Some((a < b).into()),
        Op::FLe => return Some((a <= b).into()),
        Op::FToU => return Some(a as u64),
        Op::FToS => return Some(a as i64 as u64),
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::Fma if from == Type::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Fma if from == Type::F64 => a.mul_add(b, c),
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::RoundToZero => a.trunc(),
        Op::RoundToEven => a.round_ties_even(),
        Op::Sqrt => a.sqrt(),
        Op::FConvert => a,
        _ => return None,
    };
    Some(encode_float(to, result))
}

/// The value of a float constant with these bits.
pub fn decode_float(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of this type.
pub fn encode_float(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => {
            // Rounding to odd first avoids a double rounding error.
            let near = value as f32;
            let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
            f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(near) != value)))
                .to_bits()
                .into()
        }
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
