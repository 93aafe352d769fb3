//! Compares float functions of one argument with their double forms, on the device itself.
//!
//! That is quick enough for a GPU to try every float, with `VULCL_MATH_SWEEP=4294967296`.

use vulcl_tests::{Result, Session};

use crate::format::Format;
use crate::functions::Function;

/// Each work-item tries a run of floats, and keeps the worst error with its argument.
const SOURCE: &str = "
    kernel void sweep(global float2 *worst, uint run, uint stride, int denormals) {
        float2 mine = 0;
        for (uint k = 0; k < run; k++) {
            float argument = as_float((uint)(k * get_global_size(0) + get_global_id(0)) * stride);
            if (!denormals && !isnormal(argument)) continue;
            float actual;
            double expected;
            { float x = argument; actual = EXPRESSION; }
            { double x = argument; expected = EXPRESSION; }
            if (actual == (float)expected || (isnan(actual) && isnan(expected))) continue;
            if (!denormals && actual == 0 && fabs(expected) < FLT_MIN * (1 + 0x1p-20)) continue;
            double finite = isinf(actual) ? copysign(0x1p128, (double)actual) : actual;
            float error = ldexp(fabs(finite - expected), 23 - max(ilogb(expected), -126));
            if (!(error <= mine.x)) mine = (float2)(isnan(error) ? INFINITY : error, argument);
        }
        worst[get_global_id(0)] = mine;
    }";

/// Those with only `x`, a bound in ulp and no exceptions to it.
fn can_sweep(function: &Function) -> bool {
    let (expression, bound) = (function.expression, function.ulps[Format::Float as usize]);
    expression.ends_with("(x)") && bound > 0.0 && bound <= 16.0
}

pub fn sweep_functions(functions: &[Function]) -> Result {
    let Session { context, queue, device, .. } = &Session::new()?;
    let denormals = i32::from(Format::Float.keeps_denormals(*device)?);
    let count = crate::read_setting("VULCL_MATH_SWEEP", 1 << 16);
    let items = count.isqrt() * 4;
    // An odd stride varies the lowest bits too.
    let (run, stride) = (count.div_ceil(items) as u32, ((1 << 32) / count) as u32 | 1);
    let worst = context.create_buffer::<[f32; 2]>(items)?;

    let mut failed = Vec::new();
    for function in functions.iter().filter(|function| can_sweep(function)) {
        let source = SOURCE.replace("EXPRESSION", function.expression);
        let kernel = context.build_program(source, "")?.create_kernel("sweep")?;
        kernel.set_arguments(&[&worst, &run, &stride, &denormals])?;
        queue.launch_kernel(&kernel, items)?;
        let found = queue.read_buffer(&worst)?.into_iter().max_by(|a, b| a[0].total_cmp(&b[0]));
        let [error, x] = found.expect("the work-item count is positive");
        println!("swept  {:28} {error:.2} ulp at {x:e}", function.expression);
        if f64::from(error) > function.ulps[Format::Float as usize] {
            failed.push(function.expression);
        }
    }
    assert!(failed.is_empty(), "out of bounds: {failed:?}");
    Ok(())
}
