//! The OpenCL C front end: source in, one IR module out.
//!
//! ```text
//! source -> preprocess -> tokens -> parse and check -> typed tree -> lower -> IR
//! ```
//!
//! The parser calls semantic analysis for each construct, since C's grammar depends on which names
//! are types. Lowering fails only on a size limit. These steps recurse, within [`limits`].

#![forbid(unsafe_code)]

mod archive;
mod builtins;
pub mod diagnostics;
mod dialect;
mod feature_tests;
pub mod features;
mod interpreter;
pub mod keyword;
mod library;
pub mod limits;
mod literal;
mod lower;
pub mod options;
mod parse;
pub mod preprocess;
mod ptx;
mod sema;
pub mod source;
pub mod token;
mod tree;
mod types;
mod warning;

use archive::Archive;
pub use builtins::Builtins;
pub use diagnostics::Diagnostics;
pub use features::Features;
pub use library::{Library, compile_library};
pub use options::Options;
pub use preprocess::{Header, Input, Unit, preprocess};

/// Translates a unit that was preprocessed without errors. It gives `None` after an error.
pub fn translate(
    unit: &Unit,
    options: &Options,
    features: &Features,
    builtins: Builtins,
    diagnostics: &mut Diagnostics,
) -> Option<vulcl_ir::Module> {
    let dialect = dialect::Dialect::new(options, features, Some(builtins));
    let mut symbols = lower::ModuleBuilder::new(unit);
    let take = |tree: &_, function| symbols.lower_if_exported(tree, function);
    let tree = parse::parse_unit(unit, dialect, diagnostics, take)?;
    symbols.finish(&tree, diagnostics)
}
