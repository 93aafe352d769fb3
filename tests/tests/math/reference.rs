//! The expected results where neither `std` nor `pxfm` has them, from the specification's definitions.

use crate::arguments::Arguments;
use crate::format::Format;

/// What `ilogb` gives outside its domain is clamped to this, which every type holds.
pub const NO_EXPONENT: f64 = 2000.0;

pub fn fma(Arguments { format, x, y, z, .. }: Arguments) -> f64 {
    match format {
        // Rounding first to double can make a tie of a float's sum, but never of a half's.
        Format::Float => (x as f32).mul_add(y as f32, z as f32).into(),
        Format::Half | Format::Double => x.mul_add(y, z),
    }
}

pub fn fract(Arguments { format, x, .. }: Arguments) -> f64 {
    if x == 0.0 || x.is_infinite() {
        return 0f64.copysign(x);
    }
    (x - x.floor()).clamp(0.0, 1.0 - format.ulp(0.5))
}

pub fn modf(x: f64) -> f64 {
    (if x.is_infinite() { 0.0 } else { x.fract() }).copysign(x)
}

pub fn maxmag(x: f64, y: f64) -> f64 {
    if x.abs() > y.abs() {
        x
    } else if y.abs() > x.abs() {
        y
    } else {
        x.max(y)
    }
}

pub fn minmag(x: f64, y: f64) -> f64 {
    if x.abs() < y.abs() {
        x
    } else if y.abs() < x.abs() {
        y
    } else {
        x.min(y)
    }
}

pub fn nextafter(Arguments { format, x, y, .. }: Arguments) -> f64 {
    if x.is_nan() || y.is_nan() {
        f64::NAN
    } else if x == y {
        y
    } else if x == 0.0 {
        format.ulp(0.0).copysign(y)
    } else if (x < y) == (x > 0.0) {
        format.decode_bits(format.to_bits(x) + 1)
    } else {
        format.decode_bits(format.to_bits(x) - 1)
    }
}

pub fn logb(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x.is_finite() {
        f64::from(libm::ilogb(x))
    } else {
        x.abs()
    }
}

pub fn ilogb(x: f64) -> f64 {
    if x.is_nan() { NO_EXPONENT } else { logb(x).clamp(-NO_EXPONENT, NO_EXPONENT) }
}

/// The lowest seven bits of the quotient, with its sign.
pub fn remquo_quotient(x: f64, y: f64) -> f64 {
    f64::from(libm::remquo(x, y).1 % 128)
}

pub fn powr(x: f64, y: f64) -> f64 {
    if x < 0.0 || (y * x.ln()).is_nan() { f64::NAN } else { pxfm::f_pow(x.abs(), y) }
}

pub fn rootn(x: f64, n: i32) -> f64 {
    let odd = n % 2 != 0;
    if n == 0 || (x < 0.0 && !odd) {
        return f64::NAN;
    }
    let (n, inverse) = (f64::from(n), 1.0 / f64::from(n));
    let mut root = pxfm::f_pow(x.abs(), inverse);
    if root.is_normal() {
        // What rounding took from the exponent enters by the derivative.
        root += root * (inverse.mul_add(-n, 1.0) / n * x.abs().ln());
    }
    if odd { root.copysign(x) } else { root }
}

pub fn gamma_sign(x: f64) -> f64 {
    if x <= 0.0 && x == x.trunc() {
        0.0
    } else if x < 0.0 && x.floor() % 2.0 != 0.0 {
        -1.0
    } else {
        1.0
    }
}
