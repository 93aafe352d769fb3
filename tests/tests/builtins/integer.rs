//! The integer functions, against 128-bit arithmetic.

use vulcl_tests::{Random, Result, Session};

use crate::{INTS, Int, evaluate_expressions, generate_boundary_bits};

const SAMPLES: usize = 2000;

/// Three values of the type under test, and a bit field that fits in it.
struct Arguments {
    ty: Int,
    a: i128,
    b: i128,
    c: i128,
    offset: u32,
    count: u32,
}

impl Arguments {
    fn new(ty: Int, bits: &[u64]) -> Self {
        let [a, b, c] = [0, 1, 2].map(|index| ty.wrap(bits[index].into()));
        let offset = (bits[3] % u64::from(ty.bits + 1)) as u32;
        let count = (bits[4] % u64::from(ty.bits + 1 - offset)) as u32;
        Self { ty, a, b, c, offset, count }
    }

    fn to_unsigned(&self) -> i128 {
        self.a.rem_euclid(1 << self.ty.bits)
    }

    fn extract_field(&self) -> i128 {
        self.to_unsigned() >> self.offset & ((1 << self.count) - 1)
    }

    fn multiply_high(&self) -> i128 {
        match self.a.checked_mul(self.b) {
            Some(product) => product >> self.ty.bits,
            None => ((self.a as u128 * self.b as u128) >> 64) as i128,
        }
    }
}

type Reference = fn(&Arguments) -> i128;

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(a)", |x| x.a.abs()),
    ("abs_diff(a, b)", |x| (x.a - x.b).abs()),
    ("add_sat(a, b)", |x| x.ty.saturate(x.a + x.b)),
    ("sub_sat(a, b)", |x| x.ty.saturate(x.a - x.b)),
    ("mad_sat(a, b, c)", |x| x.ty.saturate(x.a.saturating_mul(x.b).saturating_add(x.c))),
    ("hadd(a, b)", |x| (x.a + x.b) >> 1),
    ("rhadd(a, b)", |x| (x.a + x.b + 1) >> 1),
    ("clamp(a, min(b, c), max(b, c))", |x| x.a.clamp(x.b.min(x.c), x.b.max(x.c))),
    ("mul_hi(a, b)", Arguments::multiply_high),
    ("mad_hi(a, b, c)", |x| x.ty.wrap(x.multiply_high() + x.c)),
    ("clz(a)", |x| (x.to_unsigned().leading_zeros() + x.ty.bits - 128).into()),
    ("ctz(a)", |x| x.a.trailing_zeros().min(x.ty.bits).into()),
    ("popcount(a)", |x| x.to_unsigned().count_ones().into()),
    ("rotate(a, b)", |x| {
        let shifted = x.to_unsigned() << x.b.rem_euclid(x.ty.bits.into());
        x.ty.wrap(shifted | shifted >> x.ty.bits)
    }),
    ("bitselect(a, b, c)", |x| x.a & !x.c | x.b & x.c),
    ("select(a, b, c)", |x| if x.c != 0 { x.b } else { x.a }),
    ("bit_reverse(a)", |x| x.ty.wrap(x.a.reverse_bits() >> (128 - x.ty.bits))),
    ("bitfield_extract_unsigned(a, offset, count)", Arguments::extract_field),
    ("bitfield_extract_signed(a, offset, count)", |x| {
        x.extract_field() - ((x.extract_field() << 1) & (1 << x.count))
    }),
    ("bitfield_insert(a, b, offset, count)", |x| {
        let change = (x.extract_field() ^ x.b) & ((1 << x.count) - 1);
        x.ty.wrap(x.a ^ change << x.offset)
    }),
];

#[test]
fn integer_functions_are_exact() -> Result {
    let session = Session::new()?;
    let mut random = Random(1);
    let input: Vec<_> = (0..SAMPLES * 5).map(|_| generate_boundary_bits(&mut random)).collect();
    let calls: Vec<_> = FUNCTIONS.iter().map(|(call, _)| call.to_string()).collect();
    for ty @ Int { name, bits } in INTS {
        let prologue = format!(
            "input += 5 * i; {name} a = input[0], b = input[1], c = input[2];\n\
             uint offset = input[3] % ({bits} + 1), count = input[4] % ({bits} + 1 - offset);"
        );
        let rows =
            evaluate_expressions(&session, &prologue, &calls, &input, SAMPLES.into(), SAMPLES)?;
        for (row, bits) in rows.iter().zip(input.chunks(5)) {
            let arguments = Arguments::new(ty, bits);
            for (&result, (call, reference)) in row.iter().zip(FUNCTIONS) {
                assert_eq!(result, reference(&arguments) as u64, "{call} of {name}: {bits:x?}");
            }
        }
    }
    Ok(())
}
