//! A translation unit, or several linked.

use crate::{Array, Body, Signature, Space, Type, entity};
use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

entity!(FuncId, "fn");
entity!(GlobalId, "global");

impl FuncId {
    pub const FIRST: FuncId = FuncId(0);
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    /// The private and local memory of a legalized shader.
    pub arrays: PrimaryMap<Array, ArrayData>,
    /// The names that [`SourceLocation::file`] indexes.
    pub files: Vec<String>,
}

/// A location in the source. Line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLocation {
    pub line: u32,
    pub column: u16,
    pub file: u16,
}

impl SourceLocation {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArrayData {
    pub space: Space,
    pub element: Type,
    pub component_count: u8,
    pub length: u32,
    /// Whether it is one of the aliased views of the whole of local memory.
    pub is_view: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    /// Seen by its own unit only.
    Internal,
    /// Resolved by name; two definitions are an error.
    External,
    /// Resolved by name; any one definition is used, as for `inline`.
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    /// A hint: the function is still inlined where SPIR-V cannot express the call.
    Never,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// An overloaded function has its parameter types in its name: `clamp(uint,uint,uint)`.
    pub name: String,
    pub linkage: Linkage,
    pub params: Vec<Type>,
    pub returns: Type,
    /// How many values of that type it returns: 0 for `Void`, more than 1 for a vector.
    pub return_component_count: u8,
    pub inlining: Inlining,
    /// Whether the built-in library defines it.
    pub is_library: bool,
    pub location: SourceLocation,
    /// `None` declares a function that another unit or the built-in library defines.
    pub body: Option<Body>,
}

impl Function {
    /// A copy without the body.
    pub fn clone_declaration(&self) -> Function {
        Function { name: self.name.clone(), params: self.params.clone(), body: None, ..*self }
    }
}

/// A program-scope variable, a string literal or a `local` variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    /// `Global` or `Local`.
    pub space: Space,
    pub read_only: bool,
    pub size: u64,
    pub align: u32,
    pub location: SourceLocation,
    /// `None` declares a variable that is defined elsewhere. A local variable's is empty.
    pub init: Option<Initializer>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Initializer {
    /// The leading bytes. The rest are zero.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// The eight bytes at `offset` hold the address of `target` plus `addend`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// An ordinary function, whose parameters follow [`crate::ParameterKind`].
    pub function: FuncId,
    pub signature: Signature,
}

/// The alignment that the back end gives an object: as much as its size allows, up to that of the
/// widest access, so that adjacent accesses can be vectorized.
pub fn get_object_alignment(size: u64, declared: u32) -> u32 {
    crate::get_offset_alignment(16, size).max(declared).max(4)
}

impl Module {
    pub fn bodies(&self) -> impl Iterator<Item = (FuncId, &Body)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function.body.as_ref()?)))
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = (FuncId, &mut Body)> {
        self.functions.iter_mut().filter_map(|(id, function)| Some((id, function.body.as_mut()?)))
    }

    /// Formats a location as `file:line:column`.
    pub fn format_location(&self, location: SourceLocation) -> String {
        match self.files.get(usize::from(location.file)) {
            Some(file) if location.is_known() => {
                format!("{file}:{}:{}", location.line, location.column)
            }
            _ => "<built-in>".into(),
        }
    }
}
