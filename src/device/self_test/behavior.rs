//! Measures what a device's float operations do beyond Vulkan's guarantees.

use super::kernel::{Check, Runner};
use super::reference::Sample;
use crate::{DeviceKind, Result};
use vulcl_compiler::ir::{FloatBehavior, MeasuredBehavior, Op, Type, TypedOperation};

const ARITHMETIC: [Op; 5] = [Op::FAdd, Op::FMul, Op::Fma, Op::FDiv, Op::Sqrt];
const FUNCTIONS: [Op; 3] = [Op::Exp2, Op::Log2, Op::Rsqrt];

pub fn measure_behavior(runner: &Runner) -> Result<MeasuredBehavior> {
    let adapter = runner.gpu.adapter;
    let types = [Type::F16, Type::F32, Type::F64];
    let native_types = types.into_iter().filter(|&ty| adapter.target().has_native_type(ty));
    let arithmetic =
        native_types.flat_map(|ty| ARITHMETIC.map(|op| TypedOperation::with_type(op, ty)));
    // A CPU's driver computes these with polynomials, which gain nothing over the library's.
    let is_gpu = adapter.properties.kind != DeviceKind::Cpu;
    let functions = FUNCTIONS.map(|op| TypedOperation::with_type(op, Type::F32));
    let operations = arithmetic.chain(functions.into_iter().filter(|_| is_gpu));
    let checks: Vec<_> = operations.flat_map(Check::list_forms).collect();
    let results = runner.run_checks(&checks)?;
    let get_samples = |op, ty| {
        let operation = TypedOperation::with_type(op, ty);
        let matching = checks.iter().zip(&results).filter(move |(c, _)| c.operation == operation);
        matching
            .flat_map(move |(_, cases)| cases.iter().map(move |&case| Sample { operation, case }))
    };

    let [mut half, mut float, double] =
        types.map(|ty| classify_arithmetic(|op| get_samples(op, ty)));
    if adapter.policy().assumes_unfused_float {
        float = FloatBehavior { fused_fma: false, denormals: false, ..float };
    }
    // Most devices compute half in float, where few cases cannot tell near from exact.
    half.exact_divide &= float.exact_divide;
    half.exact_sqrt &= float.exact_sqrt;
    let mut function_samples =
        FUNCTIONS.into_iter().chain([Op::Sqrt]).flat_map(|op| get_samples(op, Type::F32));
    let precise_functions =
        is_gpu && function_samples.all(|sample| is_precise(sample, float.denormals));
    let divide_keeps_denormals = get_samples(Op::FDiv, Type::F32).all(is_unflushed_quotient);
    Ok(MeasuredBehavior { half, float, double, precise_functions, divide_keeps_denormals })
}

/// A type without samples is computed in software, and is exact.
fn classify_arithmetic<I: Iterator<Item = Sample>>(get_samples: impl Fn(Op) -> I) -> FloatBehavior {
    let keeps_denormals = |op| {
        let mut samples = get_samples(op).filter(|sample| sample.involves_denormal());
        samples.all(|sample| sample.is_exact() || op == Op::Fma && sample.is_unfused_fma())
    };
    let others_keep_denormals = keeps_denormals(Op::FAdd) && keeps_denormals(Op::FMul);
    let denormals = others_keep_denormals && keeps_denormals(Op::Fma);
    let is_exact = |op| {
        get_samples(op).all(|sample| sample.is_exact() || !denormals && sample.involves_denormal())
    };
    FloatBehavior {
        denormals,
        only_fma_flushes: others_keep_denormals && !denormals,
        fused_fma: is_exact(Op::Fma),
        exact_divide: is_exact(Op::FDiv),
        exact_sqrt: is_exact(Op::Sqrt),
    }
}

fn is_unflushed_quotient(sample: Sample) -> bool {
    let divisor = sample.decode_operands()[1].abs();
    let is_bounded_divisor = (2f64.powi(-126)..=2f64.powi(126)).contains(&divisor);
    !(sample.involves_denormal() && is_bounded_divisor) || sample.is_within_ulps(Type::F32, 2.5)
}

fn is_precise(sample: Sample, keeps_denormals: bool) -> bool {
    let (op, [x, ..]) = (sample.operation.op, sample.decode_operands());
    // Near one, Vulkan bounds the logarithm's absolute error, and nothing relies on more.
    let is_near_one = op == Op::Log2 && x != 1.0 && (0.5..2.0).contains(&x);
    let ulps = if op == Op::Rsqrt { 2.0 } else { 2.25 };
    // The library scales denormals, except for a relaxed logarithm, which may flush its argument.
    let is_flushed = sample.case.actual == u64::from(f32::NEG_INFINITY.to_bits());
    let is_exempt =
        sample.involves_denormal() && (op != Op::Log2 || !keeps_denormals || is_flushed);
    is_exempt || is_near_one || sample.is_within_ulps(Type::F32, ulps)
}

#[test]
fn a_division_that_flushes_denormals_is_detected() {
    use super::{kernel::Case, operands::generate_operands};
    let operation = TypedOperation::with_type(Op::FDiv, Type::F32);
    let keeps_denormals = |divide: fn(f32, f32) -> f32| {
        generate_operands(operation).all(|operands| {
            let [x, y, _] = operands.map(|bits| f32::from_bits(bits as u32));
            let case = Case { operands, actual: divide(x, y).to_bits().into() };
            is_unflushed_quotient(Sample { operation, case })
        })
    };
    fn flush(x: f32) -> f32 {
        if x.is_subnormal() { 0f32.copysign(x) } else { x }
    }
    assert!(keeps_denormals(|x, y| x / y) && keeps_denormals(|x, y| x * y.recip()));
    assert!(!keeps_denormals(|x, y| flush(x) / y) && !keeps_denormals(|x, y| flush(x / y)));
}

#[test]
fn the_logarithm_of_a_denormal_is_right_or_flushed() {
    let operation = TypedOperation::with_type(Op::Log2, Type::F32);
    let accepts = |result: f32| {
        let case = super::kernel::Case { operands: [1, 0, 0], actual: result.to_bits().into() };
        is_precise(Sample { operation, case }, true)
    };
    assert!(accepts(-149.0) && accepts(f32::NEG_INFINITY) && !accepts(-127.0));
}
