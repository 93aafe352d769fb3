//! Compares a device's results with the host's, within what Vulkan and the measured behavior allow.

use super::kernel::Case;
use vulcl_compiler::ir::{
    MeasuredBehavior, Op, Type, TypedOperation, decode_float, encode_float, fold,
};

/// A [`Case`] of one operation.
#[derive(Clone, Copy)]
pub struct Sample {
    pub operation: TypedOperation,
    pub case: Case,
}

impl Sample {
    /// Whether the result is one that the compiler and the built-in library may rely on.
    pub fn is_acceptable(self, behavior: &MeasuredBehavior) -> bool {
        let TypedOperation { op, operand, result } = self.operation;
        let flushes = |ty: Type| ty.is_float() && !behavior.get_float_behavior(ty).denormals;
        if flushes(operand) && self.has_denormal_operand() || flushes(result) && self.underflows() {
            return true;
        }
        let (float, [x, ..]) = (behavior.get_float_behavior(operand), self.decode_operands());
        let absolute_error = || (self.decode_actual() - self.compute_real_result()).abs();
        match op {
            Op::FToU | Op::FToS => {
                let limit = 2f64.powi(result.bits() as i32 - i32::from(op == Op::FToS));
                let range = if op == Op::FToS { -limit } else { 0.0 }..limit;
                !range.contains(&x.trunc()) || self.is_exact()
            }
            Op::SDiv | Op::SRem => {
                let overflows =
                    self.case.operands[..2] == [1 << (result.bits() - 1), result.mask()];
                overflows || self.is_exact()
            }
            // Either zero may be the result.
            Op::FMin | Op::FMax => {
                self.decode_actual() == self.compute_real_result() || self.is_exact()
            }
            Op::Fma if !float.fused_fma => self.is_exact() || self.is_unfused_fma(),
            Op::FDiv if !float.exact_divide => self.is_approximate_quotient(),
            Op::Sqrt if !float.exact_sqrt => self.is_within_vulkan_bound(5.0),
            Op::Rsqrt => self.is_within_vulkan_bound(2.0),
            Op::Exp2 => self.is_within_vulkan_bound(3.0 + 2.0 * x.abs()),
            Op::Log2 if (0.5..=2.0).contains(&x) => absolute_error() <= 2f64.powi(-21),
            Op::Log2 => self.is_within_vulkan_bound(3.0),
            Op::Sin | Op::Cos => {
                !(-std::f64::consts::PI..=std::f64::consts::PI).contains(&x)
                    || absolute_error() <= 2f64.powi(-11)
            }
            _ => self.is_exact(),
        }
    }

    /// The bits of the correctly rounded result, unless it is undefined.
    pub fn compute_expected(self) -> Option<u64> {
        let TypedOperation { op, operand, result } = self.operation;
        let is_transcendental = matches!(op, Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos);
        match is_transcendental || (op, result) == (Op::Fma, Type::F16) {
            true => Some(encode_float(result, self.compute_real_result())),
            false => fold(op, result, operand, &self.case.operands),
        }
    }

    pub fn is_exact(self) -> bool {
        self.compute_expected().is_none_or(|expected| self.equals(expected))
    }

    /// Whether an operand or the result is denormal.
    pub fn involves_denormal(self) -> bool {
        self.has_denormal_operand() || self.underflows()
    }

    /// Whether the error is at most `ulps` units in the last place of `ty`. Zero, infinity and NaN
    /// must be exact.
    pub fn is_within_ulps(self, ty: Type, ulps: f64) -> bool {
        let exact = self.compute_real_result();
        let min_exponent = (1 - self.operation.result.exponent_bias()) as f64;
        let exponent = exact.abs().log2().floor().max(min_exponent) - f64::from(ty.fraction_bits());
        self.is_exact()
            || exact.is_normal() && (self.decode_actual() - exact).abs() <= ulps * exponent.exp2()
    }

    /// Whether the result is `a * b + c` with the product rounded, flushed or computed in float.
    pub fn is_unfused_fma(self) -> bool {
        let (ty, [a, b, c]) = (self.operation.result, self.decode_operands());
        let product = encode_float(ty, a * b);
        let flushed = if is_denormal(ty, product) { 0f64.copysign(a * b) } else { f64::NAN };
        let in_float = if ty == Type::F16 { f64::from((a * b + c) as f32) } else { f64::NAN };
        let rounded_twice = encode_float(ty, decode_float(ty, product) + c);
        let others = [flushed + c, in_float].into_iter().filter(|sum| !sum.is_nan());
        others.map(|sum| encode_float(ty, sum)).chain([rounded_twice]).any(|sum| self.equals(sum))
    }

    pub fn decode_operands(self) -> [f64; 3] {
        self.case.operands.map(|bits| decode_float(self.operation.operand, bits))
    }

    fn decode_actual(self) -> f64 {
        decode_float(self.operation.result, self.case.actual)
    }

    fn equals(self, expected: u64) -> bool {
        let ty = self.operation.result;
        let is_nan = |bits| ty.is_float() && decode_float(ty, bits).is_nan();
        self.case.actual == expected || is_nan(self.case.actual) && is_nan(expected)
    }

    /// The result of a float operation, in double precision.
    fn compute_real_result(self) -> f64 {
        let [a, b, c] = self.decode_operands();
        match self.operation.op {
            Op::Rsqrt => a.sqrt().recip(),
            Op::Exp2 => a.exp2(),
            Op::Log2 => a.log2(),
            Op::Sin => a.sin(),
            Op::Cos => a.cos(),
            op => fold(op, Type::F64, Type::F64, &[a, b, c].map(f64::to_bits))
                .map_or(f64::NAN, f64::from_bits),
        }
    }

    fn has_denormal_operand(self) -> bool {
        let mut operands = self.operation.operand_types().into_iter().zip(self.case.operands);
        operands.any(|(ty, bits)| is_denormal(ty, bits))
    }

    /// A device may flush before it rounds, so the smallest normal result counts too.
    fn underflows(self) -> bool {
        let ty = self.operation.result;
        let is_tiny = |bits: u64| (1..=1 << ty.fraction_bits()).contains(&(bits & ty.mask() >> 1));
        ty.is_float() && self.compute_expected().is_some_and(is_tiny)
    }

    /// The type whose precision and range Vulkan promises: a double's need be only a float's.
    fn get_promised_type(self) -> Type {
        if self.operation.result == Type::F16 { Type::F16 } else { Type::F32 }
    }

    /// Whether `number` is at least one binade inside the normal range that Vulkan promises.
    fn is_in_promised_range(self, number: f64) -> bool {
        let limit = 2f64.powi(self.get_promised_type().exponent_bias() as i32 - 2);
        (limit.recip()..=limit).contains(&number.abs())
    }

    fn is_within_vulkan_bound(self, ulps: f64) -> bool {
        let numbers = [self.decode_operands()[0], self.compute_real_result()];
        !numbers.into_iter().all(|number| self.is_in_promised_range(number))
            || self.is_within_ulps(self.get_promised_type(), ulps)
    }

    /// The built-in library also relies on IEEE results for zeros, infinities and NaNs.
    fn is_approximate_quotient(self) -> bool {
        let [x, y, _] = self.decode_operands();
        let is_special = |number: f64| number == 0.0 || !number.is_finite();
        if ![x, y].into_iter().all(|number| is_special(number) || self.is_in_promised_range(number))
        {
            return true;
        }
        if is_special(x) || is_special(y) {
            self.is_exact()
        } else {
            self.is_within_vulkan_bound(2.5)
        }
    }
}

fn is_denormal(ty: Type, bits: u64) -> bool {
    ty.is_float() && (1..1 << ty.fraction_bits()).contains(&(bits & ty.mask() >> 1))
}

/// The operands, the result and the expected result, for a bug report.
impl std::fmt::Display for Sample {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let format = |ty: Type, bits: u64| match ty.is_float() {
            true => format!("{:?} [{bits:#x}]", decode_float(ty, bits)),
            false => format!("{bits:#x}"),
        };
        let operands = self.operation.operand_types().into_iter().zip(self.case.operands);
        let operands: Vec<_> = operands.map(|(ty, bits)| format(ty, bits)).collect();
        let [actual, expected] = [self.case.actual, self.compute_expected().unwrap_or_default()]
            .map(|bits| format(self.operation.result, bits));
        write!(
            formatter,
            "{}({}) is {actual}, expected {expected}",
            self.operation,
            operands.join(", ")
        )
    }
}
