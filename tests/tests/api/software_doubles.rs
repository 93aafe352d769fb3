//! Double arithmetic is exact around the underflow threshold, whether or not the device flushes.

use crate::support::*;

const RESULT_COUNT: usize = 16;
const SOURCE: &str = "
    #pragma OPENCL FP_CONTRACT OFF
    kernel void k(global const double4 *in, global double16 *out) {
        double4 operands = in[get_global_id(0)];
        double a = operands.x, b = operands.y, c = operands.z;
        double chain = (a * b + c) * 0.75 - a;
        out[get_global_id(0)] = (double16)(
            a + c, a - c, a * b, fma(a, b, c), chain, fmax(chain, c) * b, a / b, c / a,
            sqrt(fabs(a)), floor(a), ceil(c), a < c, a == 0, -a, fmin(a, c), (float)b * c);
    }";

fn compute_expected([a, b, c, _]: [f64; 4]) -> [f64; RESULT_COUNT] {
    let chain = (a * b + c) * 0.75 - a;
    let arithmetic = [a + c, a - c, a * b, a.mul_add(b, c), chain, chain.max(c) * b, a / b, c / a];
    let [is_less, is_zero] = [a < c, a == 0.0].map(|truth| f64::from(u8::from(truth)));
    let narrowed = f64::from(b as f32) * c;
    let others = [a.abs().sqrt(), a.floor(), c.ceil(), is_less, is_zero, -a, a.min(c), narrowed];
    [arithmetic, others].as_flattened().try_into().unwrap()
}

#[test]
fn results_near_the_underflow_threshold_are_exact() -> Result {
    let (s, mut random) = (Session::new()?, Random(1));
    if !s.device.supports("cl_khr_fp64")? {
        return Ok(());
    }
    let mut generate = |exponent_fields: &[u64]| {
        let field = exponent_fields[random.next_below(exponent_fields.len())];
        let fraction = random.next_u64() >> (12 + random.next_below(4) * 13) | 1;
        f64::from_bits(random.next_u64() << 63 | field << 52 | fraction)
    };
    let (tiny, moderate) = ([0, 0, 1, 2, 53, 572, 574, 1023], [970, 1021, 1022, 1023, 1024, 1080]);
    let operands: Vec<_> =
        (0..4096).map(|_| [generate(&tiny), generate(&moderate), generate(&tiny), 0.0]).collect();
    let input = s.context.create_buffer_from(operands.as_flattened())?;
    let output = s.context.create_buffer::<f64>(operands.len() * RESULT_COUNT)?;
    let kernel = s.build_kernel(SOURCE, "k")?;
    kernel.set_arguments(&[&input, &output])?;
    s.queue.launch_kernel(&kernel, operands.len())?;
    let results = s.queue.read_buffer(&output)?;
    for (&operands, actual) in operands.iter().zip(results.as_chunks::<RESULT_COUNT>().0) {
        let expected = compute_expected(operands);
        let is_same = actual.map(f64::to_bits) == expected.map(f64::to_bits);
        assert!(is_same, "for {operands:?}:\n  actual {actual:?}\nexpected {expected:?}");
    }
    Ok(())
}
