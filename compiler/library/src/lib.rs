//! The built-in library of `kernels/`, compiled when the driver is built and decoded on demand.

#![forbid(unsafe_code)]

use vulcl_clc::Builtins;
use vulcl_ir::Module;

pub static BUILTINS: Builtins = Builtins::new(
    include_bytes!(concat!(env!("OUT_DIR"), "/declarations")),
    include_bytes!(concat!(env!("OUT_DIR"), "/definitions")),
);

/// See [`Builtins::load_definition`].
pub fn load_definition(symbol: &str) -> Option<Module> {
    BUILTINS.load_definition(symbol)
}

pub fn has_definition(symbol: &str) -> bool {
    BUILTINS.has_definition(symbol)
}
