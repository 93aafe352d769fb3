//! The types of OpenCL C, and their layout in memory.

use crate::token::Symbol;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use vulcl_ir::{self as ir, ImageAccess, ImageDim};

/// Declares a 32-bit index into one of the front end's tables.
macro_rules! entity {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}
pub(crate) use entity;

entity!(DerivedId, RecordId, PrototypeId);

/// The arithmetic types, in the order in which the usual conversions prefer them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

impl Scalar {
    const ALL: [(Scalar, &str, ir::Type); 12] = [
        (Scalar::Bool, "bool", ir::Type::Bool),
        (Scalar::Char, "char", ir::Type::I8),
        (Scalar::Uchar, "uchar", ir::Type::I8),
        (Scalar::Short, "short", ir::Type::I16),
        (Scalar::Ushort, "ushort", ir::Type::I16),
        (Scalar::Int, "int", ir::Type::I32),
        (Scalar::Uint, "uint", ir::Type::I32),
        (Scalar::Long, "long", ir::Type::I64),
        (Scalar::Ulong, "ulong", ir::Type::I64),
        (Scalar::Half, "half", ir::Type::F16),
        (Scalar::Float, "float", ir::Type::F32),
        (Scalar::Double, "double", ir::Type::F64),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn ir(self) -> ir::Type {
        Self::ALL[self as usize].2
    }

    pub fn bytes(self) -> u32 {
        self.ir().bytes().max(1)
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long)
    }

    pub fn integer(bytes: u32, signed: bool) -> Scalar {
        Self::ALL[1 + 2 * bytes.ilog2() as usize + usize::from(!signed)].0
    }

    /// The component type of a vector comparison's result.
    pub fn mask_type(self) -> Scalar {
        Scalar::integer(self.bytes(), true)
    }

    /// The type after the integer promotions.
    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// The value of an integer of this type with these bits.
    pub fn decode_integer(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().sign_extend(bits).into() } else { bits.into() }
    }
}

/// An enumeration is its integer type. Compare types with [`Types::same`], not `==`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Void,
    /// A scalar has one component. Vectors of `Bool` exist only inside comparisons.
    Number(Scalar, u8),
    Atomic(Scalar),
    Pointer(DerivedId),
    Array(DerivedId),
    Record(RecordId),
    Function(PrototypeId),
    Image(ImageType),
    Sampler,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageType {
    pub dim: ImageDim,
    pub depth: bool,
    pub access: ImageAccess,
}

impl ImageType {
    const NAMES: [(&str, ImageDim, bool); 8] = [
        ("image1d_t", ImageDim::D1, false),
        ("image1d_buffer_t", ImageDim::Buffer, false),
        ("image1d_array_t", ImageDim::D1Array, false),
        ("image2d_t", ImageDim::D2, false),
        ("image2d_array_t", ImageDim::D2Array, false),
        ("image2d_depth_t", ImageDim::D2, true),
        ("image2d_array_depth_t", ImageDim::D2Array, true),
        ("image3d_t", ImageDim::D3, false),
    ];

    pub fn from_name(name: &str) -> Option<ImageType> {
        let &(_, dim, depth) = Self::NAMES.iter().find(|entry| entry.0 == name)?;
        Some(ImageType { dim, depth, access: ImageAccess::ReadOnly })
    }

    pub fn name(self) -> &'static str {
        let found = Self::NAMES.iter().find(|entry| (entry.1, entry.2) == (self.dim, self.depth));
        found.map_or("image", |entry| entry.0)
    }
}

impl Type {
    pub const BOOL: Type = Type::Number(Scalar::Bool, 1);
    pub const CHAR: Type = Type::Number(Scalar::Char, 1);
    pub const INT: Type = Type::Number(Scalar::Int, 1);
    pub const UINT: Type = Type::Number(Scalar::Uint, 1);
    pub const LONG: Type = Type::Number(Scalar::Long, 1);
    pub const ULONG: Type = Type::Number(Scalar::Ulong, 1);
    pub const FLOAT: Type = Type::Number(Scalar::Float, 1);
    pub const DOUBLE: Type = Type::Number(Scalar::Double, 1);

    /// Reads a name such as `uint` or `float4` from the start of `text`, and returns the rest.
    pub fn parse_name_prefix(text: &str) -> Option<(Type, &str)> {
        let (scalar, rest) = Scalar::ALL[1..]
            .iter()
            .find_map(|&(scalar, name, _)| Some((scalar, text.strip_prefix(name)?)))?;
        let widths = [("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16), ("", 1)];
        widths.iter().find_map(|&(digits, components)| {
            Some((Type::Number(scalar, components), rest.strip_prefix(digits)?))
        })
    }

    /// The type of a scalar, or of a vector's components.
    pub fn component_type(self) -> Option<Scalar> {
        match self {
            Type::Number(scalar, _) => Some(scalar),
            _ => None,
        }
    }

    /// How many IR values hold one value of this type.
    pub fn component_count(self) -> u8 {
        match self {
            Type::Void => 0,
            Type::Number(_, components) => components,
            _ => 1,
        }
    }

    pub fn is_vector(self) -> bool {
        self.component_count() > 1
    }

    /// Whether it is a scalar integer.
    pub fn is_integer(self) -> bool {
        matches!(self, Type::Number(scalar, 1) if !scalar.is_float())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Array(_) | Type::Record(_))
    }

    pub fn is_opaque(self) -> bool {
        matches!(self, Type::Image(_) | Type::Sampler | Type::Event)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AddressSpace {
    Private,
    Local,
    Global,
    Constant,
    Generic,
}

impl AddressSpace {
    pub fn ir(self) -> ir::Space {
        match self {
            AddressSpace::Private => ir::Space::Private,
            AddressSpace::Local => ir::Space::Local,
            AddressSpace::Global | AddressSpace::Constant => ir::Space::Global,
            AddressSpace::Generic => ir::Space::Generic,
        }
    }

    pub fn name(self) -> &'static str {
        ["private", "local", "global", "constant", "generic"][self as usize]
    }

    /// Whether every pointer into `other` is also one into this space.
    pub fn encloses(self, other: AddressSpace) -> bool {
        self == other || (self == AddressSpace::Generic && other != AddressSpace::Constant)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 2;
        const RESTRICT = 4;
        /// Declared as `size_t`, `ptrdiff_t` or `[u]intptr_t`, which kernel parameters must not be.
        const POINTER_SIZED = 8;
        /// The qualifiers that a pointer conversion should not drop.
        const CV = 1 | 2;
    }
}

/// A type as an object has it. An array shares the qualifiers and space of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QualifiedType {
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub space: Option<AddressSpace>,
    /// The logarithm of an alignment that replaces the type's own.
    align_log2: Option<u8>,
}

impl From<Type> for QualifiedType {
    fn from(ty: Type) -> QualifiedType {
        QualifiedType { ty, qualifiers: Qualifiers::empty(), space: None, align_log2: None }
    }
}

impl QualifiedType {
    pub fn space(self) -> AddressSpace {
        self.space.unwrap_or(AddressSpace::Private)
    }

    pub fn in_space(self, space: AddressSpace) -> QualifiedType {
        QualifiedType { space: Some(space), ..self }
    }

    pub fn with_alignment(self, align: u32) -> QualifiedType {
        QualifiedType { align_log2: Some(align.ilog2() as u8), ..self }
    }

    pub fn with_qualifiers(self, qualifiers: Qualifiers) -> QualifiedType {
        QualifiedType { qualifiers: self.qualifiers | qualifiers, ..self }
    }

    pub fn has(self, qualifiers: Qualifiers) -> bool {
        self.qualifiers.contains(qualifiers)
    }

    pub fn is_read_only(self) -> bool {
        self.has(Qualifiers::CONST) || self.space == Some(AddressSpace::Constant)
    }

    /// This type with the qualifiers and address space of the enclosing object `whole`.
    pub fn as_subobject_of(self, whole: QualifiedType) -> QualifiedType {
        let qualifiers = self.qualifiers | (whole.qualifiers & Qualifiers::CV);
        QualifiedType { qualifiers, space: whole.space.or(self.space), ..self }
    }
}

/// What a pointer or an array is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DerivedType {
    pub of: QualifiedType,
    /// An array's length, if it is known.
    pub length: Option<u64>,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
    /// How many types nest inside this one.
    pub depth: u32,
}

#[derive(Default)]
pub struct Record {
    pub is_union: bool,
    /// `struct tag`, or else the first typedef of it.
    name: Option<String>,
    pub fields: Vec<Field>,
    /// The field that is, or that anonymously holds, the member of each name.
    pub members: FxHashMap<Symbol, usize>,
    /// `None` until the closing brace.
    pub layout: Option<Layout>,
    /// A type among its members, at any depth, that a kernel may not take by value.
    pub forbidden_kernel_parameter_type: Option<&'static str>,
    pub has_const_member: bool,
}

impl Record {
    pub fn new(is_union: bool, tag: Option<&str>) -> Record {
        let name = tag.map(|tag| format!("{} {tag}", if is_union { "union" } else { "struct" }));
        Record { is_union, name, ..Record::default() }
    }

    pub fn set_name_if_untagged(&mut self, name: &str) {
        self.name.get_or_insert_with(|| name.into());
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: Option<Symbol>,
    pub ty: QualifiedType,
    pub offset: u64,
}

/// The type of a function.
#[derive(Clone)]
pub struct Prototype {
    pub returns: Type,
    pub parameters: smallvec::SmallVec<Type, 4>,
}

/// The types of one unit that refer to others.
#[derive(Default)]
pub struct Types {
    pub derived: PrimaryMap<DerivedId, DerivedType>,
    pub records: PrimaryMap<RecordId, Record>,
    pub prototypes: PrimaryMap<PrototypeId, Prototype>,
    interned: FxHashMap<DerivedType, DerivedId>,
}

impl Types {
    fn intern(&mut self, derived: DerivedType) -> DerivedId {
        *self.interned.entry(derived).or_insert_with(|| self.derived.push(derived))
    }

    pub fn pointer_to(&mut self, of: QualifiedType) -> Type {
        let layout = Layout { size: 8, align: 8, depth: self.layout(of.ty).depth + 1 };
        Type::Pointer(self.intern(DerivedType {
            of: of.in_space(of.space()),
            length: None,
            layout,
        }))
    }

    pub fn array_of(&mut self, of: QualifiedType, length: Option<u64>) -> QualifiedType {
        let element = self.layout(of.ty);
        let size = element.size.saturating_mul(length.unwrap_or(0));
        let layout = Layout { size, align: self.align(of), depth: element.depth + 1 };
        QualifiedType::from(Type::Array(self.intern(DerivedType { of, length, layout })))
            .as_subobject_of(of)
    }

    pub fn pointee(&self, ty: Type) -> Option<QualifiedType> {
        match ty {
            Type::Pointer(id) => Some(self.derived[id].of),
            _ => None,
        }
    }

    /// The type of an array's elements, and its length if that is known.
    pub fn as_array(&self, array: QualifiedType) -> Option<(QualifiedType, Option<u64>)> {
        let Type::Array(id) = array.ty else { return None };
        let DerivedType { of, length, .. } = self.derived[id];
        Some((self.subobject_type(array, of, self.size(of.ty)), length))
    }

    /// The type of the subobject at `offset` in `whole`, with alignment limited by `offset`.
    pub fn subobject_type(
        &self,
        whole: QualifiedType,
        part: QualifiedType,
        offset: u64,
    ) -> QualifiedType {
        let align = ir::get_offset_alignment(self.align(whole), offset);
        if align < self.align(part) { part.with_alignment(align) } else { part }
            .as_subobject_of(whole)
    }

    /// The type under all array dimensions.
    pub fn innermost_element_type(&self, mut ty: QualifiedType) -> QualifiedType {
        while let Some((element, _)) = self.as_array(ty) {
            ty = element;
        }
        ty
    }

    /// Incomplete types have size 1, which arithmetic on `void *` relies on.
    pub fn layout(&self, ty: Type) -> Layout {
        let plain = |bytes: u32| Layout { size: bytes.into(), align: bytes, depth: 0 };
        match ty {
            Type::Void | Type::Function(_) => plain(1),
            Type::Number(scalar, components) => {
                plain(scalar.bytes() * u32::from(components).next_power_of_two())
            }
            Type::Atomic(scalar) => plain(scalar.bytes()),
            Type::Pointer(id) | Type::Array(id) => self.derived[id].layout,
            Type::Record(id) => self.records[id].layout.unwrap_or(plain(1)),
            Type::Image(_) | Type::Event => plain(8),
            Type::Sampler => plain(4),
        }
    }

    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).size
    }

    pub fn align(&self, ty: QualifiedType) -> u32 {
        ty.align_log2.map_or_else(|| self.layout(ty.ty).align, |log2| 1 << log2)
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match ty {
            Type::Void | Type::Function(_) => false,
            Type::Array(id) => self.derived[id].length.is_some(),
            Type::Record(id) => self.records[id].layout.is_some(),
            _ => true,
        }
    }

    /// Whether two types are compatible, as C says.
    pub fn are_compatible(&self, a: Type, b: Type) -> bool {
        match (a, b) {
            _ if a == b => true,
            (Type::Pointer(a), Type::Pointer(b)) => {
                let (a, b) = (self.derived[a].of, self.derived[b].of);
                a.qualifiers & Qualifiers::CV == b.qualifiers & Qualifiers::CV
                    && a.space == b.space
                    && self.are_compatible(a.ty, b.ty)
            }
            (Type::Array(a), Type::Array(b)) => {
                let (a, b) = (self.derived[a], self.derived[b]);
                a.length.zip(b.length).is_none_or(|(a, b)| a == b)
                    && self.are_compatible(a.of.ty, b.of.ty)
            }
            _ => false,
        }
    }

    pub fn have_compatible_parameters(&self, a: &Prototype, b: &Prototype) -> bool {
        a.parameters.len() == b.parameters.len()
            && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| self.are_compatible(a, b))
    }

    /// The type of each IR value that holds a `ty`. An aggregate is passed by its address.
    pub fn ir(&self, ty: Type) -> ir::Type {
        match ty {
            Type::Void | Type::Function(_) => ir::Type::Void,
            Type::Number(scalar, _) | Type::Atomic(scalar) => scalar.ir(),
            Type::Pointer(id) => ir::Type::Ptr(self.derived[id].of.space().ir()),
            Type::Array(_) | Type::Record(_) => ir::Type::PRIVATE,
            Type::Image(_) | Type::Event => ir::Type::I64,
            Type::Sampler => ir::Type::I32,
        }
    }

    /// The type as a program would write it, for messages and symbols.
    pub fn name(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Number(scalar, 1) => scalar.name().into(),
            Type::Number(scalar, components) => format!("{}{components}", scalar.name()),
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Type::Pointer(id) => self.qualified_name(self.derived[id].of) + "*",
            Type::Array(id) => {
                let DerivedType { of, length, .. } = self.derived[id];
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                let element = self.name(of.ty);
                let (base, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                format!("{base}[{length}]{inner}")
            }
            Type::Record(id) => self.records[id].name.as_deref().unwrap_or("<anonymous>").into(),
            Type::Function(_) => "function".into(),
            Type::Image(image) => {
                ["", "write_only ", "read_write "][image.access as usize].to_owned() + image.name()
            }
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
        }
    }

    fn qualified_name(&self, ty: QualifiedType) -> String {
        let name = self.name(ty.ty);
        let qualifiers = [
            ty.has(Qualifiers::CONST).then_some("const"),
            ty.has(Qualifiers::VOLATILE).then_some("volatile"),
            ty.space.filter(|&space| space != AddressSpace::Generic).map(AddressSpace::name),
        ];
        let mut words: Vec<&str> = qualifiers.into_iter().flatten().collect();
        words.insert(if ty.ty.is_pointer() { 0 } else { words.len() }, &name);
        words.join(" ")
    }
}
