//! Each function with its reference and the specification's bound.
//!
//! References are correctly rounded doubles, which `pxfm` finds in wider arithmetic.

use pxfm::*;

use crate::arguments::Arguments;
use crate::reference;

/// An expression in `x`, `y`, `z` and the int `n`. It may write to the real `t` and the int `i`.
pub struct Function {
    pub expression: &'static str,
    pub reference: Box<dyn Fn(Arguments) -> f64>,
    /// For half, float and double. Zero means correctly rounded.
    pub ulps: [f64; 3],
    /// An error that is allowed whatever the ulp.
    pub absolute: fn(Arguments) -> f64,
    pub domain: fn(Arguments) -> bool,
    /// Whether it may flush denormals on any device.
    pub may_flush: bool,
}

const CORRECTLY_ROUNDED: [f64; 3] = [0.0; 3];
const HALF_PRECISION_BOUND: [f64; 3] = [8192.0; 3];

/// The bound for float and double, and that for half.
const fn ulps(wide: u8, half: u8) -> [f64; 3] {
    [half as f64, wide as f64, wide as f64]
}

fn define_function(
    expression: &'static str,
    ulps: [f64; 3],
    reference: impl Fn(Arguments) -> f64 + 'static,
) -> Function {
    let reference = Box::new(reference);
    Function { expression, reference, ulps, absolute: |_| 0.0, domain: |_| true, may_flush: false }
}

fn define_unary(expression: &'static str, ulps: [f64; 3], f: fn(f64) -> f64) -> Function {
    define_function(expression, ulps, move |a| f(a.x))
}

fn define_binary(expression: &'static str, ulps: [f64; 3], f: fn(f64, f64) -> f64) -> Function {
    define_function(expression, ulps, move |a| f(a.x, a.y))
}

impl Function {
    fn with_domain(self, domain: fn(Arguments) -> bool) -> Self {
        Self { domain, ..self }
    }

    fn with_absolute_error(self, absolute: fn(Arguments) -> f64) -> Self {
        Self { absolute, ..self }
    }
}

pub fn list_standard() -> Vec<Function> {
    [list_exact(), list_algebraic(), list_exponential(), list_trigonometric(), list_special()]
        .into_iter()
        .flatten()
        .collect()
}

fn list_exact() -> Vec<Function> {
    // The larger or smaller of two zeros may have either sign.
    let either_zero = |_| f64::from_bits(1);
    vec![
        define_unary("fabs(x)", CORRECTLY_ROUNDED, f64::abs),
        define_unary("floor(x)", CORRECTLY_ROUNDED, f64::floor),
        define_unary("ceil(x)", CORRECTLY_ROUNDED, f64::ceil),
        define_unary("trunc(x)", CORRECTLY_ROUNDED, f64::trunc),
        define_unary("rint(x)", CORRECTLY_ROUNDED, f64::round_ties_even),
        define_unary("round(x)", CORRECTLY_ROUNDED, f64::round),
        define_function("fract(x, &t)", CORRECTLY_ROUNDED, reference::fract),
        define_unary("(fract(x, &t), t)", CORRECTLY_ROUNDED, f64::floor),
        define_unary("modf(x, &t)", CORRECTLY_ROUNDED, reference::modf),
        define_unary("(modf(x, &t), t)", CORRECTLY_ROUNDED, f64::trunc),
        define_binary("copysign(x, y)", CORRECTLY_ROUNDED, f64::copysign)
            .with_domain(|a| !a.y.is_nan()),
        define_binary("fmax(x, y)", CORRECTLY_ROUNDED, f64::max).with_absolute_error(either_zero),
        define_binary("fmin(x, y)", CORRECTLY_ROUNDED, f64::min).with_absolute_error(either_zero),
        define_binary("maxmag(x, y)", CORRECTLY_ROUNDED, reference::maxmag)
            .with_absolute_error(either_zero),
        define_binary("minmag(x, y)", CORRECTLY_ROUNDED, reference::minmag)
            .with_absolute_error(either_zero),
        define_binary("fdim(x, y)", CORRECTLY_ROUNDED, libm::fdim),
        define_function("nextafter(x, y)", CORRECTLY_ROUNDED, reference::nextafter),
        define_unary("nan((bits)n)", CORRECTLY_ROUNDED, |_| f64::NAN),
        define_unary("frexp(x, &i)", CORRECTLY_ROUNDED, |x| libm::frexp(x).0),
        define_unary("(frexp(x, &i), i)", CORRECTLY_ROUNDED, |x| libm::frexp(x).1.into()),
        define_function("ldexp(x, n)", CORRECTLY_ROUNDED, |a| libm::ldexp(a.x, a.n)),
        define_unary("logb(x)", CORRECTLY_ROUNDED, reference::logb),
        define_unary("clamp(ilogb(x), -2000, 2000)", CORRECTLY_ROUNDED, reference::ilogb),
        define_binary("fmod(x, y)", CORRECTLY_ROUNDED, |x, y| x % y),
        define_binary("remainder(x, y)", CORRECTLY_ROUNDED, libm::remainder),
        define_binary("remquo(x, y, &i)", CORRECTLY_ROUNDED, libm::remainder),
        define_binary("(remquo(x, y, &i), i)", CORRECTLY_ROUNDED, reference::remquo_quotient),
    ]
}

fn list_algebraic() -> Vec<Function> {
    vec![
        define_function("fma(x, y, z)", CORRECTLY_ROUNDED, reference::fma),
        define_function("mad(x, y, z)", ulps(2, 2), reference::fma)
            .with_absolute_error(|a| a.format.ulp(a.x * a.y).max(a.format.min_normal()))
            .with_domain(|a| {
                (a.format.min_normal()..a.format.max_finite() / 2.0).contains(&(a.x * a.y).abs())
            }),
        define_binary("x / y", [1.0, 2.5, 0.0], |x, y| x / y),
        define_unary("1 / x", [1.0, 2.5, 0.0], f64::recip),
        define_unary("x / 3", [1.0, 2.5, 0.0], |x| x / 3.0),
        define_unary("sqrt(x)", [1.5, 3.0, 0.0], f64::sqrt),
        define_unary("rsqrt(x)", ulps(2, 1), f_rsqrt),
        define_unary("cbrt(x)", ulps(2, 2), f_cbrt),
        define_binary("hypot(x, y)", ulps(4, 2), f_hypot),
    ]
}

fn list_exponential() -> Vec<Function> {
    vec![
        define_unary("exp(x)", ulps(3, 2), f_exp),
        define_unary("exp2(x)", ulps(3, 2), f_exp2),
        define_unary("exp10(x)", ulps(3, 2), f_exp10),
        define_unary("expm1(x)", ulps(3, 2), f_expm1),
        define_unary("log(x)", ulps(3, 2), f_log),
        define_unary("log2(x)", ulps(3, 2), f_log2),
        define_unary("log10(x)", ulps(3, 2), f_log10),
        define_unary("log1p(x)", ulps(2, 2), f_log1p),
        define_binary("pow(x, y)", ulps(16, 4), f_pow),
        define_unary("pow(x, (real)3)", ulps(2, 2), |x| f_pow(x, 3.0)),
        define_unary("pown(x, 4)", ulps(2, 2), |x| f_pow(x, 4.0)),
        define_binary("powr(x, y)", ulps(16, 4), reference::powr),
        define_function("pown(x, n)", ulps(16, 4), |a| f_pow(a.x, a.n.into())),
        define_function("rootn(x, n)", ulps(16, 4), |a| reference::rootn(a.x, a.n)),
        define_unary("sinh(x)", ulps(4, 2), f_sinh),
        define_unary("cosh(x)", ulps(4, 2), f_cosh),
        define_unary("tanh(x)", ulps(5, 2), f_tanh),
        define_unary("asinh(x)", ulps(4, 2), f_asinh),
        define_unary("acosh(x)", ulps(4, 2), f_acosh),
        define_unary("atanh(x)", ulps(5, 2), f_atanh),
    ]
}

fn list_trigonometric() -> Vec<Function> {
    vec![
        define_unary("sin(x)", ulps(4, 2), f_sin),
        define_unary("cos(x)", ulps(4, 2), f_cos),
        define_unary("tan(x)", [2.5, 5.0, 5.0], f_tan),
        define_unary("sincos(x, &t)", ulps(4, 2), f_sin),
        define_unary("(sincos(x, &t), t)", ulps(4, 2), f_cos),
        define_unary("sinpi(x)", ulps(4, 2), f_sinpi),
        define_unary("cospi(x)", ulps(4, 2), f_cospi),
        define_unary("tanpi(x)", ulps(6, 2), f_tanpi),
        define_unary("asin(x)", ulps(4, 2), f_asin),
        define_unary("acos(x)", ulps(4, 2), f_acos),
        define_unary("atan(x)", ulps(5, 2), f_atan),
        define_binary("atan2(x, y)", ulps(6, 2), f_atan2),
        define_unary("asinpi(x)", ulps(5, 2), f_asinpi),
        define_unary("acospi(x)", ulps(5, 2), f_acospi),
        define_unary("atanpi(x)", ulps(5, 2), f_atanpi),
        define_binary("atan2pi(x, y)", ulps(6, 2), f_atan2pi),
    ]
}

/// The specification leaves `lgamma` unbounded. Near its negative zeros it is the difference of
/// two larger terms.
fn list_special() -> Vec<Function> {
    let cancellation = |a: Arguments| if a.x < -2.0 { a.format.ulp(32.0) } else { 0.0 };
    vec![
        define_unary("erf(x)", ulps(16, 4), f_erf),
        define_unary("erfc(x)", ulps(16, 4), f_erfc),
        define_unary("tgamma(x)", ulps(16, 4), f_tgamma),
        define_unary("lgamma(x)", ulps(24, 4), f_lgamma).with_absolute_error(cancellation),
        define_unary("lgamma_r(x, &i)", ulps(24, 4), f_lgamma).with_absolute_error(cancellation),
        define_unary("(lgamma_r(x, &i), i)", CORRECTLY_ROUNDED, reference::gamma_sign)
            .with_domain(|a| a.x.is_finite()),
    ]
}

pub fn list_correctly_rounded() -> Vec<Function> {
    vec![
        define_binary("x / y", CORRECTLY_ROUNDED, |x, y| x / y),
        define_unary("sqrt(x)", CORRECTLY_ROUNDED, f64::sqrt),
    ]
}

fn is_moderate(a: Arguments) -> bool {
    [a.x, a.y].iter().all(|value| (0.01..8.0).contains(value))
}

/// `native_` functions have no bound, so they are only held to be the right function.
pub fn list_half_and_native() -> Vec<Function> {
    let half = [
        define_binary("half_divide(x, y)", HALF_PRECISION_BOUND, |x, y| x / y),
        define_unary("half_recip(x)", HALF_PRECISION_BOUND, f64::recip),
        define_unary("half_sqrt(x)", HALF_PRECISION_BOUND, f64::sqrt),
        define_unary("half_rsqrt(x)", HALF_PRECISION_BOUND, f_rsqrt),
        define_unary("half_exp(x)", HALF_PRECISION_BOUND, f_exp),
        define_unary("half_exp2(x)", HALF_PRECISION_BOUND, f_exp2),
        define_unary("half_exp10(x)", HALF_PRECISION_BOUND, f_exp10),
        define_unary("half_log(x)", HALF_PRECISION_BOUND, f_log),
        define_unary("half_log2(x)", HALF_PRECISION_BOUND, f_log2),
        define_unary("half_log10(x)", HALF_PRECISION_BOUND, f_log10),
        define_binary("half_powr(x, y)", HALF_PRECISION_BOUND, reference::powr),
        define_unary("half_sin(x)", HALF_PRECISION_BOUND, f_sin),
        define_unary("half_cos(x)", HALF_PRECISION_BOUND, f_cos),
        define_unary("half_tan(x)", HALF_PRECISION_BOUND, f_tan),
    ];
    let native = [
        define_binary("native_divide(x, y)", HALF_PRECISION_BOUND, |x, y| x / y),
        define_unary("native_recip(x)", HALF_PRECISION_BOUND, f64::recip),
        define_unary("native_sqrt(x)", HALF_PRECISION_BOUND, f64::sqrt),
        define_unary("native_rsqrt(x)", HALF_PRECISION_BOUND, f_rsqrt),
        define_unary("native_exp(x)", HALF_PRECISION_BOUND, f_exp),
        define_unary("native_exp2(x)", HALF_PRECISION_BOUND, f_exp2),
        define_unary("native_exp10(x)", HALF_PRECISION_BOUND, f_exp10),
        define_unary("native_log(x)", HALF_PRECISION_BOUND, f_log),
        define_unary("native_log2(x)", HALF_PRECISION_BOUND, f_log2),
        define_unary("native_log10(x)", HALF_PRECISION_BOUND, f_log10),
        define_binary("native_powr(x, y)", HALF_PRECISION_BOUND, f_pow),
        define_unary("native_sin(x)", HALF_PRECISION_BOUND, f_sin),
        define_unary("native_cos(x)", HALF_PRECISION_BOUND, f_cos),
        define_unary("native_tan(x / 8)", HALF_PRECISION_BOUND, |x| f_tan(x / 8.0)),
    ];
    let half = half.map(|f| Function { may_flush: true, ..f });
    half.into_iter()
        .chain(native.map(|f| f.with_domain(is_moderate).with_absolute_error(|_| 1e-3)))
        .collect()
}

pub fn list_relaxed() -> Vec<Function> {
    let angle =
        |f: Function| f.with_domain(|a| a.x.abs() <= 3.125).with_absolute_error(|_| 1.0 / 2048.0);
    let half_turns = |f| angle(f).with_domain(|a| a.x.abs() <= 1.0);
    let logarithm = |f: Function| {
        f.with_domain(|a| a.x.is_finite() && a.x >= a.format.min_normal())
            .with_absolute_error(|a| if (0.5..=2.0).contains(&a.x) { (-21f64).exp2() } else { 0.0 })
    };
    let bounded = |a: Arguments| a.x != 0.0 && a.x.abs() < 37.0;
    vec![
        define_binary("x / y", [2.5; 3], |x, y| x / y).with_domain(is_moderate),
        define_unary("exp(x)", [3.0; 3], f_exp)
            .with_domain(bounded)
            .with_absolute_error(|a| (3.0 + (2.0 * a.x.abs()).floor()) * a.format.ulp(a.x.exp())),
        define_unary("exp2(x)", [3.0; 3], f_exp2).with_domain(bounded),
        define_unary("exp10(x)", HALF_PRECISION_BOUND, f_exp10).with_domain(bounded),
        logarithm(define_unary("log(x)", [3.0; 3], f_log)),
        logarithm(define_unary("log2(x)", [3.0; 3], f_log2)),
        logarithm(define_unary("log10(x)", [3.0; 3], f_log10)),
        define_binary("pow(x, y)", HALF_PRECISION_BOUND, f_pow).with_domain(is_moderate),
        define_unary("pow(-x, (real)(x < 1 ? 3 : 4))", HALF_PRECISION_BOUND, |x| {
            f_pow(-x, if x < 1.0 { 3.0 } else { 4.0 })
        })
        .with_domain(is_moderate),
        define_binary("powr(x, y)", HALF_PRECISION_BOUND, f_pow).with_domain(is_moderate),
        define_function("pown(-x, n % 8)", HALF_PRECISION_BOUND, |a| f_pow(-a.x, (a.n % 8).into()))
            .with_domain(is_moderate),
        angle(define_unary("sin(x)", HALF_PRECISION_BOUND, f_sin)),
        angle(define_unary("cos(x)", HALF_PRECISION_BOUND, f_cos)),
        angle(define_unary("sincos(x, &t)", HALF_PRECISION_BOUND, f_sin)),
        angle(define_unary("(sincos(x, &t), t)", HALF_PRECISION_BOUND, f_cos)),
        half_turns(define_unary("tan(x)", HALF_PRECISION_BOUND, f_tan)),
        half_turns(define_unary("sinpi(x)", HALF_PRECISION_BOUND, f_sinpi)),
        half_turns(define_unary("cospi(x)", HALF_PRECISION_BOUND, f_cospi)),
        define_unary("sinh(x)", HALF_PRECISION_BOUND, f_sinh).with_domain(bounded),
        define_unary("cosh(x)", HALF_PRECISION_BOUND, f_cosh).with_domain(bounded),
        define_unary("tanh(x)", HALF_PRECISION_BOUND, f_tanh).with_domain(|a| a.x.is_normal()),
    ]
}
