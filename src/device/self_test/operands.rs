//! The operands on which each operation is checked: boundary values first, then seeded ones.

use std::ops::Range;
use vulcl_compiler::ir::{Op, Type, TypedOperation, decode_float, encode_float};

const BOUNDARY_COUNT: usize = 16;
/// Every pair of boundary values, and as many seeded cases.
pub const CASES_PER_CHECK: usize = 2 * BOUNDARY_COUNT * BOUNDARY_COUNT;

/// The bits of up to three operands for each case of `operation`.
pub fn generate_operands(operation: TypedOperation) -> impl Iterator<Item = [u64; 3]> {
    let (ty, is_unary) = (operation.operand, operation.operand_types().len() == 1);
    let (boundaries, mut random) = (get_boundary_values(ty), Random(0));
    let boundary_cases = BOUNDARY_COUNT.pow(if is_unary { 1 } else { 2 });
    (0..CASES_PER_CHECK).map(move |index| {
        let (row, column) = (index / BOUNDARY_COUNT, index % BOUNDARY_COUNT);
        let [a, b, c] = match index < boundary_cases {
            true => [column, row, (row * 3 + column * 5) % BOUNDARY_COUNT].map(|i| boundaries[i]),
            false if ty.is_float() => random.generate_floats(operation),
            false => [(); 3].map(|()| random.generate_integer(ty)),
        };
        match operation.op {
            Op::Shl | Op::LShr | Op::AShr => [a, b % u64::from(ty.bits()), 0],
            Op::Select => [index as u64 & 1, b, c],
            _ => [a, b, c],
        }
    })
}

fn get_boundary_values(ty: Type) -> [u64; BOUNDARY_COUNT] {
    let (sign, middle) = (1u64 << (ty.bits() - 1), 1u64 << (ty.bits() / 2));
    if !ty.is_float() {
        let negative = [1, 2, 10, middle].map(u64::wrapping_neg);
        let others = [0, 1, 2, 3, 10, sign - 1, sign, sign + 1, middle - 1, middle, middle / 2];
        let all = negative.into_iter().chain(others).chain([u64::MAX / 3]);
        return collect_array(all.map(|bits| bits & ty.mask()));
    }
    let [one, infinity] = [1.0, f64::INFINITY].map(|number| encode_float(ty, number));
    let min_normal = 1 << ty.fraction_bits();
    let numbers = [0.0, -0.0, -1.0, 0.5, -1.5, 2.5, f64::NEG_INFINITY, f64::NAN];
    let extremes = [1, sign | (min_normal - 1), min_normal, infinity - 1, sign | (infinity - 1)];
    let numbers = numbers.into_iter().map(|number| encode_float(ty, number));
    collect_array(numbers.chain(extremes).chain([one, one + 1, infinity]))
}

fn collect_array(mut values: impl Iterator<Item = u64>) -> [u64; BOUNDARY_COUNT] {
    std::array::from_fn(|_| values.next().expect("there are enough boundary values"))
}

/// The exponents of the operands for which `operation` has the most distinct behaviors.
fn get_exponent_range(operation: TypedOperation) -> Range<i64> {
    let range = |ty: Type| -ty.exponent_bias() - i64::from(ty.fraction_bits())..ty.exponent_bias();
    match operation.op {
        Op::FToU | Op::FToS => -2..operation.result.bits().into(),
        Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundToEven => {
            -2..i64::from(operation.operand.fraction_bits()) + 2
        }
        Op::FConvert => range(operation.result).start - 2..range(operation.result).end + 2,
        Op::Exp2 => -8..7,
        Op::Sin | Op::Cos => -8..2,
        _ => -6..6,
    }
}

/// Steele, Lea and Flood's SplitMix64.
struct Random(u64);

impl Random {
    fn generate_bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn generate_below(&mut self, limit: u32) -> u32 {
        (((self.generate_bits() >> 32) * u64::from(limit)) >> 32) as u32
    }

    /// A number of `width` significant bits. Half of them are at or next to a rounding tie: that of
    /// a float format's precision, or of any.
    fn generate_significand(&mut self, width: u32) -> u64 {
        let bits = (self.generate_bits() | 1 << 63) >> (64 - width);
        let any_precision = 1 + self.generate_below(width);
        match [11, 24, 53, any_precision].get(self.generate_below(8) as usize) {
            Some(&precision) if precision + 1 < width => {
                let tie = (bits >> (width - precision - 1) | 1) << (width - precision - 1);
                tie + u64::from(self.generate_below(3)) - 1
            }
            _ => bits,
        }
    }

    fn generate_integer(&mut self, ty: Type) -> u64 {
        let width = 1 + self.generate_below(ty.bits());
        let magnitude = self.generate_significand(width);
        (if self.generate_below(2) == 0 { magnitude } else { magnitude.wrapping_neg() }) & ty.mask()
    }

    fn generate_float(&mut self, ty: Type, exponents: Range<i64>) -> u64 {
        let (bias, fraction_bits) = (ty.exponent_bias(), ty.fraction_bits());
        let offset = self.generate_below((exponents.end - exponents.start) as u32);
        let field = (exponents.start + i64::from(offset) + bias).clamp(0, 2 * bias) as u64;
        let fraction = self.generate_significand(fraction_bits + 1) & !(u64::MAX << fraction_bits);
        u64::from(self.generate_below(2)) << (ty.bits() - 1) | field << fraction_bits | fraction
    }

    fn generate_floats(&mut self, operation: TypedOperation) -> [u64; 3] {
        let (ty, bias) = (operation.operand, operation.operand.exponent_bias());
        let exponents = match self.generate_below(8) {
            0 | 1 => -bias..bias + 1,
            // Sums of these, or their products, are denormal.
            2 => -bias..-bias + 3,
            3 => -bias / 2 - 4..-bias / 2 + 2,
            _ => get_exponent_range(operation),
        };
        let [a, b, c] = [(); 3].map(|()| self.generate_float(ty, exponents.clone()));
        match operation.op {
            // Cancellation exposes the rounding of the product.
            Op::Fma if self.generate_below(2) == 0 => {
                [a, b, encode_float(ty, -decode_float(ty, a) * decode_float(ty, b))]
            }
            Op::Sqrt | Op::Rsqrt | Op::Log2 => [a & ty.mask() >> 1, b, c],
            _ => [a, b, c],
        }
    }
}
