//! The arguments that functions are tried on: all pairs of edge cases, and seeded samples.

use std::f64::consts::FRAC_PI_2;

use vulcl_tests::Random;

use crate::format::Format;

/// What an expression may name. Each real is a value of `format`.
#[derive(Clone, Copy, Debug)]
pub struct Arguments {
    pub format: Format,
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub n: i32,
}

impl Arguments {
    /// Each way to replace denormals by zeros of either sign.
    pub fn list_flushed_variants(self) -> impl Iterator<Item = Arguments> {
        let choices = move |value: f64| {
            let denormal = value != 0.0 && value.abs() < self.format.min_normal();
            [value, 0.0, -0.0].into_iter().take(if denormal { 3 } else { 1 })
        };
        choices(self.x).flat_map(move |x| {
            choices(self.y)
                .flat_map(move |y| choices(self.z).map(move |z| Arguments { x, y, z, ..self }))
        })
    }
}

fn list_edge_cases(format: Format) -> Vec<f64> {
    let (min_normal, largest) = (format.min_normal(), format.max_finite());
    let last_odd = 2.0 / format.ulp(1.0) - 1.0;
    let limits =
        [format.ulp(0.0), min_normal / 2.0, min_normal, last_odd, largest, f64::INFINITY, f64::NAN];
    let magnitudes = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0].into_iter().chain(limits);
    magnitudes.flat_map(|x| [x, -x]).collect()
}

/// A value where some algorithm is at its weakest, or of any size at all.
fn sample_value(format: Format, random: &mut Random) -> f64 {
    let limits = [format.min_normal(), format.max_finite()];
    let limit = limits[random.next_below(2)];
    let fraction = random.next_f64();
    let (scale, whole) = ((1u64 << random.next_below(32)) as f64, random.next_u64() as u32);
    let near =
        |x: f64, random: &mut Random| x + (random.next_below(7) as f64 - 3.0) * format.ulp(x);
    let magnitude = match random.next_below(10) {
        0 | 1 => format.decode_bits(random.next_u64()),
        2 | 3 => 2.0 * fraction,
        4 | 5 => (14.0 * fraction - 4.0).exp2(),
        6 => 1.0 + (fraction - 0.5) / scale,
        7 => near(f64::from(whole) % scale / 2.0, random),
        8 => near(f64::from(whole) % scale * FRAC_PI_2, random),
        _ => near([limit, limit.ln(), limit.log2(), limit.log10()][random.next_below(4)], random),
    };
    format.round(if random.next_below(2) == 0 { magnitude } else { -magnitude })
}

/// Half of the time the others suit `x`: the power is finite, and the sum cancels.
fn sample_arguments(format: Format, random: &mut Random) -> Arguments {
    let [x, y, z] = [(); 3].map(|()| sample_value(format, random));
    if random.next_below(2) == 0 {
        return Arguments { format, x, y, z, n: random.next_u64() as i32 >> random.next_below(32) };
    }
    let exponent = (2.0 * random.next_f64() - 1.0) * format.max_finite().log2() / x.abs().log2();
    let y = format.round(exponent);
    Arguments { format, x, y, z: format.round(-x * y), n: exponent as i32 }
}

pub fn generate_arguments(format: Format, samples: usize) -> Vec<Arguments> {
    let mut random = Random(1);
    let edges = list_edge_cases(format);
    let integers = [0, 1, -1, 2, -2, 3, -3, 4, 150, -150, 1075, -1075, i32::MAX, i32::MIN];
    let mut all = Vec::new();
    for &x in &edges {
        for (&y, &n) in edges.iter().zip(integers.iter().cycle()) {
            all.push(Arguments { format, x, y, z: edges[random.next_below(edges.len())], n });
        }
    }
    all.extend((0..samples).map(|_| sample_arguments(format, &mut random)));
    all
}
