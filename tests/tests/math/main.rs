//! Holds every math function to its error bound and its special values, in each type.
//!
//! `VULCL_MATH_SAMPLES` and `VULCL_MATH_SWEEP` set how many arguments are tried, and `--nocapture`
//! shows the worst errors.

mod arguments;
mod denormals;
mod format;
mod functions;
mod reference;
mod sampled;
mod sweep;

use format::Format;
use vulcl_tests::Result;

const RELAXED: &str = "-cl-unsafe-math-optimizations";

fn read_setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

#[test]
fn half_precision() -> Result {
    sampled::check_functions(Format::Half, &functions::list_standard(), "")
}

#[test]
fn single_precision() -> Result {
    sampled::check_functions(Format::Float, &functions::list_standard(), "")
}

#[test]
fn double_precision() -> Result {
    sampled::check_functions(Format::Double, &functions::list_standard(), "")
}

#[test]
fn correctly_rounded_forms() -> Result {
    let options = "-cl-fp32-correctly-rounded-divide-sqrt";
    sampled::check_functions(Format::Float, &functions::list_correctly_rounded(), options)
}

#[test]
fn half_and_native_forms() -> Result {
    sampled::check_functions(Format::Float, &functions::list_half_and_native(), "")
}

#[test]
fn relaxed_forms() -> Result {
    sampled::check_functions(Format::Float, &functions::list_relaxed(), RELAXED)
}

#[test]
fn single_precision_beside_double() -> Result {
    sweep::sweep_functions(&functions::list_standard())
}
