//! The numbers in a case: their types, their bytes, and how results are compared with them.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use half::f16;
use vulcl_tests::Random;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or vector type.
#[derive(Clone, Copy)]
pub struct Type {
    class: Class,
    bytes: usize,
    component_count: usize,
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    /// The same bits, except that any NaN matches any other.
    Exact,
    Absolute(f64),
    Ulps(f64),
}

/// An array of some type.
#[derive(Clone)]
pub struct Values {
    element: Type,
    tolerance: Tolerance,
    pub bytes: Vec<u8>,
}

impl FromStr for Type {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let (scalar, components) = name.split_at(name.trim_end_matches(char::is_numeric).len());
        let (class, bytes) = match scalar {
            "char" => (Class::Signed, 1),
            "uchar" => (Class::Unsigned, 1),
            "short" => (Class::Signed, 2),
            "ushort" => (Class::Unsigned, 2),
            "int" => (Class::Signed, 4),
            "uint" => (Class::Unsigned, 4),
            "long" => (Class::Signed, 8),
            "ulong" => (Class::Unsigned, 8),
            "half" => (Class::Float, 2),
            "float" => (Class::Float, 4),
            "double" => (Class::Float, 8),
            _ => bail!("unknown type {name}"),
        };
        Ok(Self {
            class,
            bytes,
            component_count: if components.is_empty() { 1 } else { components.parse()? },
        })
    }
}

impl Type {
    pub fn size(self) -> usize {
        self.bytes * self.component_count.next_power_of_two()
    }

    /// Where the `index`th number of an array lies: a vector of three is padded to four.
    fn get_byte_range(self, index: usize) -> std::ops::Range<usize> {
        let start =
            index / self.component_count * self.size() + index % self.component_count * self.bytes;
        start..start + self.bytes
    }

    fn parse_bits(self, word: &str) -> Result<u64> {
        Ok(match (self.class, self.bytes) {
            (Class::Float, 2) => f16::from_f64(parse_float(word)?).to_bits().into(),
            (Class::Float, 4) => (parse_float(word)? as f32).to_bits().into(),
            (Class::Float, _) => parse_float(word)?.to_bits(),
            _ => parse_integer(word)? as u64,
        })
    }

    fn decode_float(self, bits: u64) -> f64 {
        match self.bytes {
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn decode_integer(self, bits: u64) -> i128 {
        let unused_bits = 64 - 8 * self.bytes;
        if self.class == Class::Signed {
            ((bits << unused_bits) as i64 >> unused_bits).into()
        } else {
            bits.into()
        }
    }

    fn format_bits(self, bits: u64) -> String {
        match self.class {
            Class::Float => format!("{:e} ({bits:#x})", self.decode_float(bits)),
            _ => format!("{} ({bits:#x})", self.decode_integer(bits)),
        }
    }

    fn matches(self, actual: u64, expected: u64, tolerance: Tolerance) -> bool {
        let (distance, ulp) = if self.class == Class::Float {
            let (value, target) = (self.decode_float(actual), self.decode_float(expected));
            if !target.is_finite() {
                return value == target || (value.is_nan() && target.is_nan());
            }
            ((value - target).abs(), (self.decode_float(expected ^ 1) - target).abs())
        } else {
            (self.decode_integer(actual).abs_diff(self.decode_integer(expected)) as f64, 1.0)
        };
        match tolerance {
            Tolerance::Exact => actual == expected,
            Tolerance::Absolute(amount) => distance <= amount,
            Tolerance::Ulps(count) => distance <= count * ulp,
        }
    }
}

impl Values {
    /// Reads `length` elements from a list of numbers, `repeat` and a shorter list, or `random`.
    pub fn parse(
        element: Type,
        length: usize,
        words: &[&str],
        tolerance: Tolerance,
    ) -> Result<Self> {
        let count = length * element.component_count;
        let parse = |words: &[&str]| words.iter().map(|word| element.parse_bits(word)).collect();
        let numbers: Result<Vec<u64>> = match words {
            ["random" | "RANDOM"] => {
                let mut random = Random(count as u64);
                Ok((0..count).map(|_| random.next_u64()).collect())
            }
            ["repeat" | "REPEAT", words @ ..] if !words.is_empty() => parse(words),
            _ if words.len() == count => parse(words),
            _ => bail!("expected {count} numbers, found {}", words.len()),
        };
        let mut bytes = vec![0; length * element.size()];
        for (index, bits) in (0..count).zip(numbers?.iter().cycle()) {
            bytes[element.get_byte_range(index)]
                .copy_from_slice(&bits.to_le_bytes()[..element.bytes]);
        }
        Ok(Self { element, tolerance, bytes })
    }

    /// Fails with the first few numbers in `actual` that are not these.
    pub fn compare(&self, actual: &[u8]) -> Result<()> {
        ensure!(actual.len() == self.bytes.len(), "arg_in and arg_out differ in size");
        let element = self.element;
        let count = self.bytes.len() / element.size() * element.component_count;
        let bits = |bytes: &[u8], index| {
            bytes[element.get_byte_range(index)]
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let mismatches: Vec<_> = (0..count)
            .map(|index| (index, bits(actual, index), bits(&self.bytes, index)))
            .filter(|&(_, actual, expected)| !element.matches(actual, expected, self.tolerance))
            .collect();
        let lines = mismatches.iter().take(8).map(|&(index, actual, expected)| {
            format!(
                "\n  [{index}] is {}, expected {}",
                element.format_bits(actual),
                element.format_bits(expected)
            )
        });
        ensure!(
            mismatches.is_empty(),
            "{} of {count} differ:{}",
            mismatches.len(),
            String::from_iter(lines)
        );
        Ok(())
    }
}

/// Splits a hexadecimal number into its sign and what follows the `0x`.
fn split_hexadecimal(word: &str) -> Option<(i8, &str)> {
    let digits = word.trim_start_matches(['+', '-']);
    let digits = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"))?;
    Some((if word.starts_with('-') { -1 } else { 1 }, digits))
}

pub fn parse_integer(word: &str) -> Result<i128> {
    let number = match split_hexadecimal(word) {
        Some((sign, digits)) => i128::from_str_radix(digits, 16).map(|n| n * i128::from(sign)),
        None => word.parse(),
    };
    number.with_context(|| format!("{word:?} is not an integer"))
}

fn parse_float(word: &str) -> Result<f64> {
    let Some((sign, digits)) = split_hexadecimal(word) else {
        return word.parse().with_context(|| format!("{word:?} is not a number"));
    };
    let (digits, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16)? as f64;
    let exponent = exponent.parse::<i32>()? - 4 * fraction.len() as i32;
    // In two steps, since the power for a denormal is itself out of range.
    let scaled = significand * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    Ok(scaled * f64::from(sign))
}
