//! Double arithmetic at the underflow threshold, compared bit for bit with the host's.

use std::ops::Range;
use vulcl_tests::{Random, Result, Session};

const SAMPLE_COUNT: usize = 40_000;

type Expression = (&'static str, fn(f64, f64, f64) -> f64);

const EXPRESSIONS: [Expression; 10] = [
    ("x + z", |x, _, z| x + z),
    ("x - z", |x, _, z| x - z),
    ("x * y", |x, y, _| x * y),
    ("x / y", |x, y, _| x / y),
    ("z / y", |_, y, z| z / y),
    ("sqrt(x)", |x, _, _| x.sqrt()),
    ("fma(x, y, z)", f64::mul_add),
    ("(x * y + z) * y - x", |x, y, z| (x * y + z) * y - x),
    ("((x * 0x1p150 + 3) * x - 0x1p-150) * x", |x, _, _| {
        ((x * 2f64.powi(150) + 3.0) * x - 2f64.powi(-150)) * x
    }),
    ("fma(x, y + 2, 0x1p-100)", |x, y, _| x.mul_add(y + 2.0, 2f64.powi(-100))),
];

fn sample_range(random: &mut Random, range: Range<i32>) -> i32 {
    range.start + random.next_below(range.len()) as i32
}

/// A number near `2^exponent`. Significands with runs of equal bits produce ties.
fn generate_number(random: &mut Random, exponent: i32) -> f64 {
    let run = (1u64 << random.next_below(53)) - 1;
    let bits = random.next_u64() >> 12;
    let fraction = [bits, bits & !run, bits | run, bits & run, run][random.next_below(5)];
    let sign = if random.next_below(2) == 0 { 1.0 } else { -1.0 };
    let half = exponent / 2;
    sign * f64::from_bits(1f64.to_bits() | fraction) * 2f64.powi(half) * 2f64.powi(exponent - half)
}

/// Either the product or the quotient of `x` and `y` is usually tiny, and `z` may cancel the product.
fn generate_arguments(random: &mut Random) -> [f64; 3] {
    let x_exponent = if random.next_below(2) == 0 {
        sample_range(random, -1080..-1000)
    } else {
        sample_range(random, -1080..30)
    };
    let y_exponent = match (random.next_below(5), sample_range(random, -1085..-900)) {
        (0, _) => sample_range(random, -1080..1030),
        (1 | 2, result) => x_exponent - result,
        (_, result) => result - x_exponent,
    };
    let z_exponent = if random.next_below(8) > 0 {
        sample_range(random, -1085..-1010)
    } else {
        sample_range(random, -1085..1030)
    };
    let [x, y, z] = [x_exponent, y_exponent, z_exponent].map(|e| generate_number(random, e));
    [x, y, [z, z, z - x * y][random.next_below(3)]]
}

#[test]
fn double_arithmetic_is_exact_near_underflow() -> Result {
    let Session { context, queue, .. } = &Session::new()?;
    let mut random = Random(1);
    let all: Vec<_> = (0..SAMPLE_COUNT).map(|_| generate_arguments(&mut random)).collect();
    let inputs = context.create_buffer_from(all.as_flattened())?;
    let outputs = context.create_buffer::<f64>(SAMPLE_COUNT)?;
    for (expression, reference) in EXPRESSIONS {
        let source = format!(
            "#pragma OPENCL FP_CONTRACT OFF
            kernel void evaluate(global double *out, global const double *in) {{
                size_t i = get_global_id(0);
                double x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
                out[i] = {expression};
            }}"
        );
        let kernel = context.build_program(source, "")?.create_kernel("evaluate")?;
        kernel.set_arguments(&[&outputs, &inputs])?;
        queue.launch_kernel(&kernel, SAMPLE_COUNT)?;
        for (&[x, y, z], actual) in all.iter().zip(queue.read_buffer::<f64>(&outputs)?) {
            let expected = reference(x, y, z);
            assert!(
                actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan(),
                "{expression} is {actual:e}, expected {expected:e}, for x={x:e} y={y:e} z={z:e}"
            );
        }
    }
    Ok(())
}
