//! The index of the built-in functions, from which a unit decodes only the names that it calls.

use crate::Diagnostics;
use crate::archive::Archive;
use crate::dialect::Dialect;
use crate::source::Span;
use crate::tree::{CallLowering, Function, Tree};
use crate::types::{Prototype, QualifiedType, Scalar, Type, Types};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::fmt;
use vulcl_ir::{Linkage, Module};

/// The compiled built-in library.
#[derive(Clone, Copy)]
pub struct Builtins {
    declarations: Archive,
    definitions: Archive,
}

#[derive(Serialize, Deserialize)]
struct Overload<'a> {
    symbol: &'a str,
    returns: PortableType,
    parameters: SmallVec<PortableType, 4>,
    lowering: CallLowering,
    #[serde(borrow)]
    features: SmallVec<&'a str, 2>,
    since: u32,
}

/// A type that refers to no unit's tables.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum PortableType {
    Value(Type),
    Pointer(QualifiedType),
}

impl PortableType {
    fn new(types: &Types, ty: Type) -> Option<PortableType> {
        let plain = |ty: Type| !(ty.is_pointer() || ty.is_aggregate());
        match types.pointee(ty) {
            Some(pointee) => plain(pointee.ty).then_some(PortableType::Pointer(pointee)),
            None => plain(ty).then_some(PortableType::Value(ty)),
        }
    }

    fn to_type(self, types: &mut Types) -> Type {
        match self {
            PortableType::Value(ty) => ty,
            PortableType::Pointer(pointee) => types.pointer_to(pointee),
        }
    }
}

impl<'a> Overload<'a> {
    fn new(types: &Types, function: &'a Function) -> Option<Overload<'a>> {
        let Prototype { returns, parameters, .. } = &function.prototype;
        Some(Overload {
            symbol: &function.symbol,
            returns: PortableType::new(types, *returns)?,
            parameters: parameters
                .iter()
                .map(|&ty| PortableType::new(types, ty))
                .collect::<Option<_>>()?,
            lowering: function.lowering,
            features: function.availability.features.iter().map(String::as_str).collect(),
            since: function.availability.since,
        })
    }

    fn find_missing_requirement(&self, dialect: &Dialect) -> Option<MissingRequirement<'a>> {
        let describe_type = |ty: &PortableType| match *ty {
            PortableType::Pointer(QualifiedType { ty: Type::Number(Scalar::Half, _), .. }) => None,
            PortableType::Value(ty) | PortableType::Pointer(QualifiedType { ty, .. }) => {
                dialect.describe_missing_type(ty)
            }
        };
        let feature = self.features.iter().find(|feature| !dialect.features.has(feature));
        let version = (self.since > dialect.version).then_some(self.since);
        feature
            .map(|feature| MissingRequirement::Feature(feature))
            .or_else(|| {
                let mut types = self.parameters.iter().chain([&self.returns]);
                types.find_map(describe_type).map(MissingRequirement::Type)
            })
            .or(version.map(MissingRequirement::Version))
    }
}

/// Why a dialect lacks an overload, from the reason that is easiest to remedy.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MissingRequirement<'a> {
    Version(u32),
    Type(&'static str),
    Feature(&'a str),
}

impl fmt::Display for MissingRequirement<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Version(version) => {
                write!(formatter, "-cl-std=CL{}.{} or later", version / 100, version / 10 % 10)
            }
            Self::Type(description) => formatter.write_str(description),
            Self::Feature(name) => write!(formatter, "{name}, which this device lacks"),
        }
    }
}

impl Builtins {
    /// No built-in functions, as when the library itself is compiled.
    pub const NONE: Builtins =
        Builtins { declarations: Archive::EMPTY, definitions: Archive::EMPTY };

    /// Opens the two parts of a [`crate::Library`].
    pub const fn new(declarations: &'static [u8], definitions: &'static [u8]) -> Builtins {
        Builtins {
            declarations: Archive::new(declarations),
            definitions: Archive::new(definitions),
        }
    }

    /// A module that defines one function or variable, such as `clamp(uint,uint,uint)`, and only
    /// declares what that refers to.
    pub fn load_definition(self, symbol: &str) -> Option<Module> {
        postcard::from_bytes(self.definitions.get(symbol)?).ok()
    }

    pub fn has_definition(self, symbol: &str) -> bool {
        self.definitions.get(symbol).is_some()
    }

    /// Whether any device and language version has a function of this name.
    pub fn contains(self, name: &str) -> bool {
        self.declarations.get(name).is_some()
    }

    /// Whether the library has a function with this one's symbol.
    pub(crate) fn has_overload_with_symbol(self, function: &Function) -> bool {
        self.decode_overloads(function.name())
            .iter()
            .any(|overload| overload.symbol == function.symbol)
    }

    fn decode_overloads(self, name: &str) -> Vec<Overload<'static>> {
        self.declarations
            .get(name)
            .and_then(|bytes| postcard::from_bytes(bytes).ok())
            .unwrap_or_default()
    }

    /// What a dialect needs to have any function of this name.
    pub(crate) fn find_missing_requirement(
        self,
        name: &str,
        dialect: &Dialect,
    ) -> Option<MissingRequirement<'static>> {
        let overloads = self.decode_overloads(name);
        overloads.iter().map(|overload| overload.find_missing_requirement(dialect)).min()?
    }

    /// The functions of this name that a dialect has.
    pub(crate) fn declare_overloads(
        self,
        name: &str,
        dialect: &Dialect,
        types: &mut Types,
    ) -> Vec<Function> {
        let overloads = self.decode_overloads(name);
        let declare = |overload: &Overload<'static>| {
            let prototype = Prototype {
                returns: overload.returns.to_type(types),
                parameters: overload.parameters.iter().map(|ty| ty.to_type(types)).collect(),
            };
            let function = Function::new_declaration(
                overload.symbol.into(),
                prototype,
                Linkage::Weak,
                Span::default(),
            );
            Function { lowering: overload.lowering, ..function }
        };
        overloads
            .iter()
            .filter(|overload| overload.find_missing_requirement(dialect).is_none())
            .map(declare)
            .collect()
    }
}

/// The bytes for [`Builtins::new`], from the checked library.
pub fn encode_declarations(tree: &Tree, diagnostics: &mut Diagnostics) -> Vec<u8> {
    let mut by_name = BTreeMap::<&str, Vec<Overload>>::new();
    for function in tree.functions.values() {
        let symbol = &function.symbol;
        if function.definition.is_none() && function.lowering.intrinsic.is_none() {
            diagnostics.error(function.span, format!("'{symbol}' is declared but never defined"));
        }
        if function.is_static {
            continue;
        }
        match Overload::new(&tree.types, function) {
            Some(overload) => by_name.entry(function.name()).or_default().push(overload),
            None => {
                let text = format!(
                    "'{symbol}' must be static: its parameter or return type is not exported"
                );
                diagnostics.error(function.span, text);
            }
        }
    }
    Archive::encode(&by_name)
}
