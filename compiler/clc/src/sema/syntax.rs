//! The segments of a declaration, as the parser hands them to semantic analysis.

use crate::source::Span;
use crate::token::Symbol;
use crate::tree::{Availability, CallLowering};
use crate::types::{AddressSpace, QualifiedType, Qualifiers, Scalar, Type};
use smallvec::SmallVec;
use vulcl_ir::{ImageAccess, Inlining, Unroll};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum StorageClass {
    #[default]
    None,
    Typedef,
    Static,
    Extern,
}

/// The words that qualify a type.
#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub qualifiers: Qualifiers,
    pub space: Option<AddressSpace>,
    pub access: Option<ImageAccess>,
}

/// How the specifiers named their type, which kernel argument information repeats.
#[derive(Clone, Copy, Default)]
pub enum Spelling {
    #[default]
    Plain,
    Typedef(Symbol),
    Enum(Symbol),
    /// `__auto_type`: the initializer decides.
    Deduced,
    /// A struct or union without a tag, which may be an anonymous member.
    Untagged,
    /// A name that is no type, which has been reported.
    Unknown,
}

/// What the declarators of one declaration share.
pub struct Specifiers {
    pub base: QualifiedType,
    pub spelling: Spelling,
    pub storage: StorageClass,
    pub attributes: Attributes,
}

/// `__attribute__` lists, with the keywords that act like them.
#[derive(Clone, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub packed: bool,
    pub vector: Option<VectorSize>,
    /// The signed integer or float type whose size `mode` selects.
    pub mode: Option<Scalar>,
    pub is_weak: bool,
    /// The symbol that `asm("name")` gives a function.
    pub asm_label: Option<String>,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub overloadable: bool,
    pub inlining: Inlining,
    pub unroll: Option<Unroll>,
    pub kernel: KernelAttributes,
    pub traits: CallLowering,
    pub availability: Availability,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Components(u64),
    Bytes(u64),
}

#[derive(Clone, Default)]
pub struct KernelAttributes {
    pub required_local_size: Option<[u32; 3]>,
    pub required_subgroup_size: Option<u32>,
    /// Each as `CL_KERNEL_ATTRIBUTES` shows it.
    pub texts: Vec<String>,
}

pub struct Declarator {
    pub name: Option<Symbol>,
    pub span: Span,
    /// From the name outward.
    pub derivations: SmallVec<Derivation, 2>,
    /// Those of the specifiers too.
    pub attributes: Attributes,
}

pub enum Derivation {
    Pointer(Modifiers),
    /// The modifiers are those of the pointer that a parameter becomes.
    Array(Option<u64>, Modifiers),
    Function(Vec<Parameter>),
}

/// A declarator with its type worked out.
pub struct Declaration {
    pub name: Option<Symbol>,
    pub span: Span,
    pub ty: QualifiedType,
    pub storage: StorageClass,
    pub attributes: Attributes,
    /// Those of a function.
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: Option<Symbol>,
    pub span: Span,
    pub ty: QualifiedType,
    /// The type of the specifiers alone, and how they named it.
    pub base: (Type, Spelling),
}
