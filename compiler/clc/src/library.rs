//! Compiles the built-in library, when the driver is built.

use crate::dialect::Dialect;
use crate::{Archive, Diagnostics, Features, Options, Unit, builtins, lower, parse};
use std::collections::BTreeMap;

/// The compiled library, as bytes to embed.
pub struct Library {
    /// An archive from each name to its overloads.
    pub declarations: Vec<u8>,
    /// An archive from each symbol to a module that defines it alone.
    pub definitions: Vec<u8>,
}

/// Compiles the preprocessed library. It gives `None` after an error.
pub fn compile_library(
    unit: &Unit,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Library> {
    let features = Features::all();
    let dialect = Dialect::new(options, &features, None);
    let tree = parse::parse_unit(unit, dialect, diagnostics, |_, _| false)?;
    let declarations = builtins::encode_declarations(&tree, diagnostics);
    let mut definitions = BTreeMap::new();
    for (symbol, span, module) in lower::lower_library_definitions(&tree, unit) {
        if let Err(error) = module.verify() {
            diagnostics.error(span, error);
        }
        definitions.insert(symbol, module);
    }
    let definitions = Archive::encode(&definitions);
    (!diagnostics.has_errors()).then_some(Library { declarations, definitions })
}
