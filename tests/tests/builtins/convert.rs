//! Every `convert_` function and the `half` loads and stores, against software floats.

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use vulcl_tests::{Object, Random, Result, Session, sys};

use crate::{INTS, Int, evaluate_expressions, generate_boundary_bits};

const SAMPLES: usize = 1000;
const ROUNDINGS: [(&str, Round); 4] = [
    ("_rte", Round::NearestTiesToEven),
    ("_rtz", Round::TowardZero),
    ("_rtp", Round::TowardPositive),
    ("_rtn", Round::TowardNegative),
];

/// A float type. `Quad` holds every value of every type exactly.
#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    bits_type: &'static str,
    decode: fn(u64) -> Quad,
    encode: fn(Quad, Round) -> u64,
    /// Values below this may count as zero.
    flushes_below: Quad,
}

impl Format {
    fn new<F>(name: &'static str, bits_type: &'static str, keeps_denormals: bool) -> Self
    where
        F: Float + FloatConvert<Quad>,
        Quad: FloatConvert<F>,
    {
        let decode = |bits: u64| F::from_bits(bits.into()).convert(&mut false).value;
        let smallest_normal = F::smallest_normalized().convert(&mut false).value;
        Self {
            name,
            bits_type,
            decode,
            encode: |value, round| value.convert_r(round, &mut false).value.to_bits() as u64,
            flushes_below: if keeps_denormals { Quad::ZERO } else { smallest_normal },
        }
    }

    fn may_flush(&self, value: Quad) -> bool {
        !value.is_zero() && value.abs() < self.flushes_below
    }

    fn accepts(&self, result: u64, value: Quad, round: Round) -> bool {
        result == (self.encode)(value, round)
            || value.is_nan() && (self.decode)(result).is_nan()
            || self.may_flush(value) && (self.decode)(result).is_zero()
    }
}

/// The float types of the device. `double` must keep its denormals.
fn list_formats(session: &Session) -> Result<Vec<Format>> {
    let config = |name| session.device.get_info::<u64>(name);
    let keeps_denormals = |config| config & sys::CL_FP_DENORM != 0;
    let single = config(sys::CL_DEVICE_SINGLE_FP_CONFIG)?;
    let mut formats = vec![Format::new::<Single>("float", "uint", keeps_denormals(single))];
    if config(sys::CL_DEVICE_DOUBLE_FP_CONFIG)? != 0 {
        formats.push(Format::new::<Double>("double", "ulong", true));
    }
    if let Ok(half @ 1..) = config(sys::CL_DEVICE_HALF_FP_CONFIG) {
        formats.push(Format::new::<Half>("half", "ushort", keeps_denormals(half)));
    }
    Ok(formats)
}

/// An expression of `x`, and whether it may give a result for a value.
type Check = (String, Box<dyn Fn(u64, Quad) -> bool>);

fn create_integer_checks(ty: Int, suffix: &str, round: Round, from_integer: bool) -> [Check; 2] {
    let rounded = move |value: Quad| value.to_i128_r(128, round, &mut false).value;
    let plain = move |result, value: Quad| {
        let whole = rounded(value);
        let fits = !value.is_nan() && ty.saturate(whole) == whole;
        result == ty.wrap(whole) as u64 || !(fits || from_integer)
    };
    let saturated = move |result, value| result == ty.saturate(rounded(value)) as u64;
    [
        (format!("convert_{}{suffix}(x)", ty.name), Box::new(plain)),
        (format!("convert_{}_sat{suffix}(x)", ty.name), Box::new(saturated)),
    ]
}

fn create_float_check(format: Format, call: String, round: Round) -> Check {
    (call, Box::new(move |result, value| format.accepts(result, value, round)))
}

fn create_conversion_checks(formats: &[Format], from_integer: bool) -> Vec<Check> {
    let mut checks = Vec::new();
    for (suffix, round) in ROUNDINGS.into_iter().chain([("", Round::TowardZero)]) {
        checks.extend(
            INTS.into_iter().flat_map(|ty| create_integer_checks(ty, suffix, round, from_integer)),
        );
    }
    for (suffix, round) in ROUNDINGS.into_iter().chain([("", Round::NearestTiesToEven)]) {
        for &format in formats {
            let call = format!("as_{}(convert_{}{suffix}(x))", format.bits_type, format.name);
            checks.push(create_float_check(format, call, round));
        }
    }
    checks
}

/// Runs `checks` on each pair of bits and their value, which `prologue` makes into `x`.
fn run_checks(
    session: &Session,
    prologue: &str,
    checks: &[Check],
    samples: &[(u64, Quad)],
) -> Result {
    let calls: Vec<_> = checks.iter().map(|(call, _)| call.clone()).collect();
    let input: Vec<_> = samples.iter().map(|&(bits, _)| bits).collect();
    let rows =
        evaluate_expressions(session, prologue, &calls, &input, input.len().into(), input.len())?;
    for (row, &(bits, value)) in rows.iter().zip(samples) {
        for (&result, (call, accepts)) in row.iter().zip(checks) {
            assert!(accepts(result, value), "{prologue} {call} of {bits:#x} is {result:#x}");
        }
    }
    Ok(())
}

/// Values at and beside the ties and range limits of all types, and the special ones.
fn generate_float_samples(format: Format) -> Vec<(u64, Quad)> {
    let mut random = Random(2);
    let mut values = vec![Quad::ZERO, Quad::INFINITY, Quad::NAN, (format.decode)(1)];
    values.extend((0..SAMPLES).map(|_| {
        let number = Quad::from_u128(generate_boundary_bits(&mut random).into()).value;
        let (low, high) =
            [(-3, 20), (-3, 66), (-28, -10), (-152, -122), (126, 130)][random.next_below(5)];
        let exponent = low + random.next_below((high - low) as usize) as i32;
        number.scalbn(exponent.saturating_sub(number.ilogb()))
    }));
    let both_signs = values.into_iter().flat_map(|value| [value, -value]);
    let bits = both_signs.map(|value| (format.encode)(value, Round::TowardZero));
    let samples = bits.map(|bits| (bits, (format.decode)(bits)));
    samples.filter(|&(_, value)| !format.may_flush(value)).collect()
}

fn format_float_prologue(Format { name, bits_type, .. }: Format) -> String {
    format!("{name} x = as_{name}(({bits_type})input[i]);")
}

#[test]
fn integers_convert_to_every_type() -> Result {
    let session = Session::new()?;
    let checks = create_conversion_checks(&list_formats(&session)?, true);
    let mut random = Random(3);
    for ty in INTS {
        let numbers = (0..SAMPLES / 2).map(|_| ty.wrap(generate_boundary_bits(&mut random).into()));
        let samples: Vec<_> = numbers.map(|n| (n as u64, Quad::from_i128(n).value)).collect();
        run_checks(&session, &format!("{} x = input[i];", ty.name), &checks, &samples)?;
    }
    Ok(())
}

#[test]
fn floats_convert_to_every_type() -> Result {
    let session = Session::new()?;
    let formats = list_formats(&session)?;
    let checks = create_conversion_checks(&formats, false);
    for format in formats {
        run_checks(
            &session,
            &format_float_prologue(format),
            &checks,
            &generate_float_samples(format),
        )?;
    }
    Ok(())
}

#[test]
fn halves_are_stored_in_every_direction_with_denormals() -> Result {
    let session = Session::new()?;
    let checks = ROUNDINGS.map(|(suffix, round)| {
        let call = format!("(vstore_half{suffix}(x, 0, (private half *)&bits), bits)");
        create_float_check(Format::new::<Half>("half", "ushort", true), call, round)
    });
    for format in list_formats(&session)?.into_iter().filter(|format| format.name != "half") {
        let prologue = format_float_prologue(format) + " ushort bits;";
        run_checks(&session, &prologue, &checks, &generate_float_samples(format))?;
    }
    Ok(())
}

#[test]
fn every_half_loads_exactly() -> Result {
    let half = Format::new::<Half>("half", "ushort", true);
    let samples: Vec<_> = (0..1 << 16).map(|bits| (bits, (half.decode)(bits))).collect();
    let call = "as_uint(vload_half(4 * i, (const global half *)input))".to_owned();
    let check =
        create_float_check(Format::new::<Single>("float", "uint", true), call, Round::TowardZero);
    run_checks(&Session::new()?, "", &[check], &samples)
}
