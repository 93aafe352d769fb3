//! Decodes the spellings of numbers, characters and strings, for `#if` and for semantic analysis.

use crate::types::Scalar;
use rustc_apfloat::{Float, Round, ieee};
use std::num::IntErrorKind;

/// Exact conversion to `half` takes quadratic time, and no `half` needs this many digits.
const MAX_HALF_DIGITS: usize = 1024;

pub enum Number {
    Integer(Integer),
    /// Its value depends on its type: see [`float`].
    Float {
        is_hex: bool,
    },
}

/// A value, and what its spelling says of its type.
pub struct Integer {
    pub value: u64,
    pub is_decimal: bool,
    pub is_unsigned: bool,
    pub is_long: bool,
}

pub struct Character {
    pub value: i32,
    /// Whether it is made of several, as `'ab'` is.
    pub is_multicharacter: bool,
}

pub fn parse_number(text: &str) -> Result<Number, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let end = digits.bytes().position(|byte| !char::from(byte).is_digit(radix));
    let (digits, suffix) = digits.split_at(end.unwrap_or(digits.len()));
    match (radix, suffix.as_bytes().first()) {
        (10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => {
            Ok(Number::Float { is_hex: radix == 16 })
        }
        (10, _) if digits.starts_with('0') => parse_integer(digits, 8, suffix).map(Number::Integer),
        _ => parse_integer(digits, radix, suffix).map(Number::Integer),
    }
}

fn parse_integer(digits: &str, radix: u32, suffix: &str) -> Result<Integer, String> {
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let is_long = match length.unwrap_or(suffix) {
        "" => false,
        "l" | "L" | "ll" | "LL" => true,
        _ => return Err(format!("invalid suffix '{suffix}' on integer constant")),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => "integer constant is too large for any integer type",
        _ => "invalid digits in integer constant",
    })?;
    Ok(Integer { value, is_decimal: radix == 10, is_unsigned: length.is_some(), is_long })
}

/// The bits of the nearest number of a type. `digits` has no suffix.
pub fn parse_float(digits: &str, is_hex: bool, scalar: Scalar) -> Option<u64> {
    fn parse_exact<F: Float>(digits: &str) -> Option<u64> {
        Some(F::from_str_r(digits, Round::NearestTiesToEven).ok()?.value.to_bits() as u64)
    }
    match (scalar, is_hex) {
        (Scalar::Half, _) => {
            parse_exact::<ieee::Half>(Some(digits).filter(|d| d.len() <= MAX_HALF_DIGITS)?)
        }
        (Scalar::Float, true) => parse_exact::<ieee::Single>(digits),
        (Scalar::Float, false) => Some(digits.parse::<f32>().ok()?.to_bits().into()),
        (_, true) => parse_exact::<ieee::Double>(digits),
        (_, false) => Some(digits.parse::<f64>().ok()?.to_bits()),
    }
}

pub fn parse_character(spelling: &[u8]) -> Result<Character, &'static str> {
    let wide = spelling.strip_prefix(b"L");
    if let Some(value) = wide.and_then(parse_numeric_escape) {
        return Ok(Character { value: value as i32, is_multicharacter: false });
    }
    let bytes = unescape(wide.unwrap_or(spelling))?;
    let value = match bytes[..] {
        [] => return Err("empty character constant"),
        _ if wide.is_some() => {
            String::from_utf8_lossy(&bytes).chars().next().map_or(0, |c| c as i32)
        }
        [byte] => (byte as i8).into(),
        _ => bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte)),
    };
    Ok(Character { value, is_multicharacter: wide.is_none() && bytes.len() > 1 })
}

/// The value of a constant that is one octal or hexadecimal escape, which may exceed 255.
fn parse_numeric_escape(quoted: &[u8]) -> Option<u32> {
    let digits = std::str::from_utf8(quoted).ok()?.strip_prefix("'\\")?.strip_suffix('\'')?;
    let (digits, radix) = digits.strip_prefix('x').map_or((digits, 8), |digits| (digits, 16));
    u32::from_str_radix(digits, radix).ok()
}

pub fn parse_string(spelling: &[u8]) -> Result<Vec<u8>, &'static str> {
    if spelling.starts_with(b"L") {
        Err("wide strings are not supported")
    } else {
        unescape(spelling)
    }
}

/// The bytes between a literal's quotes.
fn unescape(quoted: &[u8]) -> Result<Vec<u8>, &'static str> {
    decode_escapes(quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default())
}

pub fn decode_escapes(mut rest: &[u8]) -> Result<Vec<u8>, &'static str> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'\\' => decode_escape(&mut rest, &mut bytes).ok_or("invalid escape sequence")?,
            _ => bytes.push(byte),
        }
    }
    Ok(bytes)
}

/// Decodes what follows a backslash.
fn decode_escape(rest: &mut &[u8], bytes: &mut Vec<u8>) -> Option<()> {
    let letter = *rest.first()?;
    if !matches!(letter, b'0'..=b'7') {
        *rest = &rest[1..];
    }
    let mut number = |radix: u32, maximum: usize| {
        let count =
            rest.iter().take(maximum).take_while(|&&c| char::from(c).is_digit(radix)).count();
        let digits = rest.split_off(..count)?;
        u32::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok()
    };
    let byte = match letter {
        b'0'..=b'7' => number(8, 3)?.try_into().ok()?,
        b'x' => number(16, usize::MAX)?.try_into().ok()?,
        b'u' | b'U' => {
            let character = char::from_u32(number(16, if letter == b'u' { 4 } else { 8 })?)?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            return Some(());
        }
        b'a' => 7,
        b'b' => 8,
        b'e' | b'E' => 27,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        other => other,
    };
    bytes.push(byte);
    Some(())
}
