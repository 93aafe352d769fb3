//! The SSA representation that both front ends write and the back end reads.
//!
//! Three choices keep every pass small:
//!
//! - **Arithmetic is scalar.** A front end holds a vector as a list of components, as GPUs do.
//!   Adjacent loads and stores are vectorized before emission.
//! - **Memory is bytes.** A pointer is an address space and a byte address, and each access
//!   carries its own type and alignment, so casts and unions need no special cases.
//! - **Blocks take parameters** in place of phi instructions.

#![forbid(unsafe_code)]

mod body;
mod builder;
mod dispatch;
mod fold;
pub mod graph;
mod invariants;
mod module;
mod op;
mod operation;
pub mod printf;
pub mod reserved_symbols;
mod signature;
mod target;
mod text;
mod types;
mod verify;
mod workarounds;

pub use body::*;
pub use builder::*;
pub use dispatch::*;
pub use fold::*;
pub use invariants::*;
pub use module::*;
pub use op::*;
pub use operation::*;
pub use signature::*;
pub use target::*;
pub use text::ParseError;
pub use types::*;
pub use workarounds::*;

/// Declares a 32-bit index into one of the IR's tables.
macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}
use entity;
