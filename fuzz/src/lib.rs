//! Fuzz targets for all that the compiler reads. `cargo xtask fuzz` runs them.
//!
//! No input may panic, hang or overflow the stack, and whatever builds must give valid SPIR-V.

mod check;
mod configuration;
mod mutate;
mod seeds;

use fastrand::Rng;
use std::fs;
use std::path::Path;

pub struct FuzzTarget {
    name: &'static str,
    /// Panics if an invariant is violated, and otherwise returns whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
    seeds: fn() -> Vec<Vec<u8>>,
    /// A change that knows the input's form, and so is rejected less often than a change of bytes.
    mutate: mutate::Mutate,
}

pub const PREPROCESSOR: FuzzTarget = FuzzTarget {
    name: "preprocessor",
    check: check::check_preprocessor,
    seeds: seeds::collect_preprocessor_seeds,
    mutate: mutate::mutate_source,
};

pub const PARSER: FuzzTarget = FuzzTarget {
    name: "parser",
    check: check::check_parser,
    seeds: seeds::collect_parser_seeds,
    mutate: |input, rng| mutate::mutate_configured_input(input, rng, mutate::mutate_source),
};

pub const PTX: FuzzTarget = FuzzTarget {
    name: "ptx",
    check: check::check_ptx,
    seeds: seeds::collect_ptx_seeds,
    mutate: |input, rng| mutate::mutate_configured_input(input, rng, mutate::mutate_ptx),
};
pub const SPIRV: FuzzTarget = FuzzTarget {
    name: "spirv",
    check: check::check_spirv,
    seeds: seeds::collect_spirv_seeds,
    mutate: |input, rng| mutate::mutate_configured_input(input, rng, mutate::mutate_module),
};

pub const BINARY: FuzzTarget = FuzzTarget {
    name: "binary",
    check: check::check_binary,
    seeds: seeds::collect_binary_seeds,
    mutate: |_, _| None,
};

pub const OPTIONS: FuzzTarget = FuzzTarget {
    name: "options",
    check: check::check_options,
    seeds: seeds::collect_option_seeds,
    mutate: |_, _| None,
};

impl FuzzTarget {
    /// Fills `corpus/NAME/` if it is empty.
    pub fn seed_corpus(&self) {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(self.name);
        fs::create_dir_all(&directory).unwrap();
        if directory.read_dir().unwrap().next().is_none() {
            for (index, seed) in (self.seeds)().iter().enumerate() {
                fs::write(directory.join(format!("seed-{index}")), seed).unwrap();
            }
        }
    }

    /// A changed input, or `None` to leave the change to libFuzzer.
    pub fn generate_mutant(&self, input: &[u8], seed: u32) -> Option<Vec<u8>> {
        let mut rng = Rng::with_seed(seed.into());
        (rng.u8(..4) != 0).then(|| (self.mutate)(input, &mut rng))?
    }
}

/// Makes a program of a [`FuzzTarget`].
#[macro_export]
macro_rules! main {
    ($target:expr) => {
        libfuzzer_sys::fuzz_target!(init: $target.seed_corpus(), |input: &[u8]| {
            ($target.check)(input);
        });

        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
            match $target.generate_mutant(&buffer[..size], seed).filter(|mutant| mutant.len() <= max_size) {
                Some(mutant) => {
                    buffer[..mutant.len()].copy_from_slice(&mutant);
                    mutant.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(buffer, size, max_size),
            }
        });
    };
}

/// Short runs that need no libFuzzer.
#[cfg(test)]
mod tests {
    use super::*;

    /// Checks some mutants of each input, or with none the input itself.
    fn check_mutants(target: &FuzzTarget, inputs: &[Vec<u8>], mutants: usize) {
        let check = |input: &Vec<u8>| {
            let outcome = std::panic::catch_unwind(|| (target.check)(input));
            outcome.unwrap_or_else(|_| panic!("the input was {}", input.escape_ascii()))
        };
        let changed = inputs.iter().flat_map(|input| {
            let mut rng = Rng::with_seed(input.iter().copied().map(u64::from).sum());
            (0..mutants).filter_map(move |_| (target.mutate)(input, &mut rng))
        });
        let inputs = if mutants == 0 { inputs.to_vec() } else { changed.collect() };
        assert!(inputs.into_iter().filter(check).count() > 0);
    }

    #[test]
    fn preprocessor_handles_mutants() {
        check_mutants(&PREPROCESSOR, &seeds::collect_preprocessor_seeds(), 20);
    }

    #[test]
    fn parser_handles_mutants() {
        check_mutants(&PARSER, &seeds::collect_parser_seeds(), 1);
    }

    #[test]
    fn ptx_translator_handles_mutants() {
        check_mutants(&PTX, &seeds::collect_ptx_seeds(), 2);
    }

    #[test]
    fn spirv_reader_handles_mutants() {
        check_mutants(&SPIRV, &seeds::prepend_configurations(seeds::assemble_spirv_cases()), 50);
    }

    #[test]
    fn binary_reader_handles_seeds() {
        check_mutants(&BINARY, seeds::collect_binary_seeds().rchunks(20).next().unwrap(), 0);
    }

    #[test]
    fn option_parser_handles_seeds() {
        check_mutants(&OPTIONS, &seeds::collect_option_seeds(), 0);
    }
}
