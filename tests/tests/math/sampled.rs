//! Runs functions on the device, and judges their results on the host.

use std::fmt::Write;

use vulcl_tests::{Result, Session};

use crate::arguments::{self, Arguments};
use crate::format::Format;
use crate::functions::Function;

/// Fewer and larger kernels compile sooner, up to about this size.
const FUNCTIONS_PER_KERNEL: usize = 12;
const MAX_PRINTED_FAILURES: usize = 6;

fn generate_source(format: Format, functions: &[Function]) -> String {
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef {} real;
        typedef {} bits;
        kernel void evaluate(global real *out, global const real *reals, global const int *ints) {{
            size_t id = get_global_id(0), count = get_global_size(0);
            real x = reals[3 * id], y = reals[3 * id + 1], z = reals[3 * id + 2], t;
            int n = ints[id], i;\n",
        format.name(),
        ["ushort", "uint", "ulong"][format as usize],
    );
    for (index, function) in functions.iter().enumerate() {
        writeln!(source, "out[{index} * count + id] = {};", function.expression).unwrap();
    }
    source + "}"
}

/// The error in ulp of a result for exactly these arguments. It is infinite for a wrong special
/// value, and zero for one that is allowed on other grounds.
fn measure_error(function: &Function, arguments: Arguments, actual: f64, denormals: bool) -> f64 {
    if !(function.domain)(arguments) {
        return 0.0;
    }
    let Arguments { format, x, .. } = arguments;
    let (expected, bound) = ((function.reference)(arguments), function.ulps[format as usize]);
    let tiny = expected != 0.0 && expected.abs() <= format.min_normal() + bound * format.ulp(0.0);
    if (tiny && actual == 0.0 && !denormals)
        || (actual - expected).abs() < (function.absolute)(arguments)
    {
        return 0.0;
    }
    let rounded = format.round(expected);
    let same = actual.to_bits() == rounded.to_bits() || (actual.is_nan() && expected.is_nan());
    let prescribed =
        (x == 0.0 || x.is_infinite()) && (4.0 * expected).fract() == 0.0 && expected.abs() <= 1.0;
    // A double's reference may have underflowed, where the least denormal is as good.
    let zero = expected == 0.0 && actual.abs() != f64::from_bits(1);
    if bound == 0.0 || prescribed || zero || !rounded.is_finite() || actual.is_nan() {
        return if same { 0.0 } else { f64::INFINITY };
    }
    // An infinity counts as the number after the largest.
    let finite = actual.clamp(-format.max_finite(), format.max_finite());
    let distance =
        (finite - expected).abs() / format.ulp(expected) + f64::from(actual.is_infinite());
    // A double's reference is itself rounded.
    if format == Format::Double { distance + 0.5 } else { distance }
}

/// Prints the worst error, and says whether it is within the bound.
fn check_error_bound(
    function: &Function,
    all: &[Arguments],
    results: &[f64],
    denormals: bool,
) -> bool {
    let min_error = |arguments: Arguments, actual| {
        let readings =
            arguments.list_flushed_variants().take(if denormals { 1 } else { usize::MAX });
        readings
            .map(|a| measure_error(function, a, actual, denormals))
            .fold(f64::INFINITY, f64::min)
    };
    let errors: Vec<_> =
        all.iter().zip(results).map(|(&a, &actual)| min_error(a, actual)).collect();
    let (format, worst) = (all[0].format, errors.iter().copied().fold(0.0, f64::max));
    println!("{:6} {:28} {worst:.2} ulp", format.name(), function.expression);
    let bound = function.ulps[format as usize];
    for i in (0..all.len()).filter(|&i| errors[i] > bound).take(MAX_PRINTED_FAILURES) {
        let expected = (function.reference)(all[i]);
        println!("    FAILED: {:?} instead of {expected:?} for {:?}", results[i], all[i]);
    }
    worst <= bound
}

pub fn check_functions(format: Format, functions: &[Function], options: &str) -> Result {
    let Session { context, queue, device, .. } = &Session::new()?;
    let denormals = format.keeps_denormals(*device)?;
    let all =
        arguments::generate_arguments(format, crate::read_setting("VULCL_MATH_SAMPLES", 3000));
    let reals =
        context.create_buffer_from(&format.encode(all.iter().flat_map(|a| [a.x, a.y, a.z])))?;
    let ints = context.create_buffer_from(&all.iter().map(|a| a.n).collect::<Vec<_>>())?;

    let mut failed = Vec::new();
    for functions in functions.chunks(FUNCTIONS_PER_KERNEL) {
        let out = context.create_buffer::<u8>(functions.len() * all.len() * format.bytes())?;
        let kernel = context
            .build_program(generate_source(format, functions), options)?
            .create_kernel("evaluate")?;
        kernel.set_arguments(&[&out, &reals, &ints])?;
        queue.launch_kernel(&kernel, all.len())?;
        let results = format.decode(&queue.read_buffer(&out)?);
        for (function, results) in functions.iter().zip(results.chunks(all.len())) {
            if !check_error_bound(function, &all, results, denormals && !function.may_flush) {
                failed.push(function.expression);
            }
        }
    }
    assert!(failed.is_empty(), "out of bounds in {}: {failed:?}", format.name());
    Ok(())
}
