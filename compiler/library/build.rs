//! Compiles `kernels/library.cl` with the project's own front end.

use std::path::{Path, PathBuf};
use vulcl_clc::{Diagnostics, Features, Input, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let kernels =
        Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("../../kernels").canonicalize()?;
    println!("cargo::rerun-if-changed={}", kernels.display());
    let source = kernels.join("library.cl");
    let (name, text) = (source.to_string_lossy(), std::fs::read(&source)?);

    let options = Options { standard: Some(300), ..Options::default() };
    let mut diagnostics = Diagnostics::new(&options);
    let input = Input { name: &name, text: &text, ..Input::default() };
    let unit = vulcl_clc::preprocess(input, &options, &Features::all(), &mut diagnostics);
    let library = match diagnostics.has_errors() {
        true => None,
        false => vulcl_clc::compile_library(&unit, &options, &mut diagnostics),
    };
    let log = diagnostics.render(&unit, false);
    let Some(library) = library else {
        eprint!("{log}");
        return Err("the built-in library has errors".into());
    };
    log.lines().for_each(|line| println!("cargo::warning={line}"));

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("declarations"), library.declarations)?;
    Ok(std::fs::write(out.join("definitions"), library.definitions)?)
}
