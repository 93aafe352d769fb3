//! The text form of the IR, which `docs/ir.md` describes. It parses back as it prints.
//!
//! A line is a list of tokens without spaces. Types, operations and other plain data are in RON
//! syntax, and a token that starts with `+` is an attribute.

mod parse;
mod print;

pub use parse::ParseError;
