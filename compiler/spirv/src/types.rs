//! Types: their layout in memory, which is OpenCL C's, and the scalars that hold their values.

use crate::instruction::Operands;
use crate::limits::{MAX_COMPOSITE_MEMBERS, MAX_TYPE_BYTES, MAX_TYPE_DEPTH};
use crate::reader::Reader;
use crate::{Id, Result, error};
use smallvec::SmallVec;
use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use std::rc::Rc;
use vulcl_ir::{self as ir, ImageAccess, ImageDim, Space};

pub struct Type {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    /// How many scalars hold a value.
    pub scalar_count: u64,
    /// How many members there are at all levels, which is what a walk over them costs.
    pub member_count: u64,
    pub depth: u32,
}

pub enum Kind {
    /// `void`, a function or an opaque structure.
    Empty,
    /// A number, a boolean or an event.
    Scalar(Scalar),
    /// With its own id, as what it points to may be declared later.
    Pointer(StorageClass, Id),
    Image(ImageType),
    Sampler,
    Vector(Rc<Type>, u64),
    Array(Rc<Type>, u64),
    /// A sampled image is one too: an image and a sampler.
    Struct {
        members: Vec<Member>,
        packed: bool,
    },
}

/// A part of a composite.
#[derive(Clone)]
pub struct Member {
    pub ty: Rc<Type>,
    pub offset: u64,
    /// The index of its first scalar among the composite's.
    pub first: u64,
}

/// An integer of an odd width is held in the next wider type, with zeros above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub ty: ir::Type,
    pub bits: u32,
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub dim: ImageDim,
    pub depth: bool,
    pub access: ImageAccess,
}

impl From<ir::Type> for Scalar {
    fn from(ty: ir::Type) -> Scalar {
        Scalar { ty, bits: ty.bits() }
    }
}

impl Scalar {
    pub fn has_nonstandard_width(self) -> bool {
        self.bits != self.ty.bits()
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// How many bytes a store writes.
    pub fn bytes(self) -> u32 {
        self.bits.div_ceil(8)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits)) as i64 >> (64 - self.bits)
    }
}

/// The name in OpenCL C of a number's type.
pub fn get_scalar_name(ty: ir::Type, signed: bool) -> &'static str {
    let names = match ty {
        ir::Type::I8 => ["uchar", "char"],
        ir::Type::I16 => ["ushort", "short"],
        ir::Type::I32 => ["uint", "int"],
        ir::Type::I64 => ["ulong", "long"],
        ir::Type::F16 => ["half"; 2],
        ir::Type::F32 => ["float"; 2],
        ir::Type::F64 => ["double"; 2],
        ir::Type::Bool => ["bool"; 2],
        ir::Type::Void | ir::Type::Ptr(_) => ["void"; 2],
    };
    names[usize::from(signed)]
}

impl ImageType {
    /// The name in OpenCL C, without the access qualifier.
    pub fn name(self) -> String {
        let shape = match self.dim {
            ImageDim::Buffer => "1d_buffer",
            ImageDim::D1 => "1d",
            ImageDim::D1Array => "1d_array",
            ImageDim::D2 => "2d",
            ImageDim::D2Array => "2d_array",
            ImageDim::D3 => "3d",
        };
        format!("image{shape}{}_t", if self.depth { "_depth" } else { "" })
    }
}

pub fn map_storage_class(class: StorageClass) -> Space {
    match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Input => Space::Private,
        StorageClass::Workgroup => Space::Local,
        StorageClass::Generic => Space::Generic,
        _ => Space::Global,
    }
}

impl Type {
    fn from_kind(kind: Kind) -> Type {
        let mut ty = Type { kind, size: 0, align: 1, scalar_count: 0, member_count: 1, depth: 0 };
        if let Some(scalar) = ty.as_scalar() {
            ty.align = scalar.ty.bytes().max(1);
            (ty.size, ty.scalar_count) = (ty.align.into(), 1);
        }
        ty
    }

    fn new_vector(element: Rc<Type>, length: u32) -> Result<Type> {
        if element.scalar_count != 1 || element.depth != 0 || !(1..=16).contains(&length) {
            return Err(error!("a vector must have 1 to 16 scalar components, not {length}"));
        }
        let (align, count) = (element.align * length.next_power_of_two(), length.into());
        Ok(Type {
            kind: Kind::Vector(element, count),
            size: align.into(),
            align,
            scalar_count: count,
            member_count: count,
            depth: 1,
        })
    }

    fn new_array(element: Rc<Type>, length: u64) -> Type {
        Type {
            size: element.size.saturating_mul(length),
            align: element.align,
            scalar_count: element.scalar_count.saturating_mul(length),
            member_count: element.member_count.saturating_mul(length).saturating_add(1),
            depth: element.depth + 1,
            kind: Kind::Array(element, length),
        }
    }

    fn new_struct(types: Vec<Rc<Type>>, packed: bool) -> Type {
        let (mut size, mut align, mut count, mut depth) = (0u64, 1, 0, 1);
        let parts = types.iter().fold(1, |sum: u64, ty| sum.saturating_add(ty.member_count));
        let mut members = Vec::with_capacity(types.len());
        for ty in types {
            let member_align = if packed { 1 } else { ty.align };
            let (offset, first) = (size.next_multiple_of(member_align.into()), count);
            (size, count) = (offset + ty.size, count + ty.scalar_count);
            (align, depth) = (align.max(member_align), depth.max(ty.depth + 1));
            members.push(Member { ty, offset, first });
        }
        let size = size.next_multiple_of(align.into());
        Type {
            kind: Kind::Struct { members, packed },
            size,
            align,
            scalar_count: count,
            member_count: parts,
            depth,
        }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct { .. })
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        Some(match self.kind {
            Kind::Scalar(scalar) => scalar,
            Kind::Pointer(class, _) => ir::Type::Ptr(map_storage_class(class)).into(),
            Kind::Image(_) => ir::Type::I64.into(),
            Kind::Sampler => ir::Type::I32.into(),
            _ => return None,
        })
    }

    /// The type of a scalar, or of a vector's components.
    pub fn component_type(&self) -> Result<Scalar> {
        match &self.kind {
            Kind::Vector(element, _) => element.component_type(),
            _ => self.as_scalar().ok_or_else(|| error!("expected a scalar or a vector")),
        }
    }

    pub fn get_member(&self, index: u64) -> Result<Member> {
        let found = match &self.kind {
            Kind::Vector(ty, length) | Kind::Array(ty, length) if index < *length => Some(Member {
                ty: ty.clone(),
                offset: index * ty.size,
                first: index * ty.scalar_count,
            }),
            Kind::Struct { members, .. } => members.get(index as usize).cloned(),
            _ => None,
        };
        found.ok_or_else(|| error!("the type has no member {index}"))
    }

    /// The scalars that hold a value, each with its offset in memory.
    pub fn collect_scalars(&self) -> Result<SmallVec<(Scalar, u64), 4>> {
        if self.member_count > MAX_COMPOSITE_MEMBERS {
            return Err(error!("a value exceeds the limit of {MAX_COMPOSITE_MEMBERS} members"));
        }
        let mut scalars = SmallVec::new();
        self.visit_scalars(0, &mut |scalar, offset| scalars.push((scalar, offset)));
        Ok(scalars)
    }

    fn visit_scalars(&self, offset: u64, visit: &mut dyn FnMut(Scalar, u64)) {
        if let Some(scalar) = self.as_scalar() {
            return visit(scalar, offset);
        }
        match &self.kind {
            Kind::Vector(element, length) | Kind::Array(element, length) => {
                (0..*length)
                    .for_each(|index| element.visit_scalars(offset + index * element.size, visit));
            }
            Kind::Struct { members, .. } => {
                members
                    .iter()
                    .for_each(|member| member.ty.visit_scalars(offset + member.offset, visit));
            }
            _ => {}
        }
    }
}

impl Reader<'_> {
    pub fn get_type(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(&id).cloned().ok_or_else(|| error!("%{id} is not a type"))
    }

    pub fn get_pointee(&self, pointer: &Type) -> Result<Rc<Type>> {
        match pointer.kind {
            Kind::Pointer(_, id) => self.get_type(self.pointees.get(&id).copied().unwrap_or(0)),
            _ => Err(error!("expected a pointer")),
        }
    }

    /// Declares the type of an instruction, and returns whether it is one that declares a type.
    pub fn declare_type(&mut self, op: Op, operands: Operands) -> Result<bool> {
        let id = operands.get_optional(0).unwrap_or(0);
        let scalar = |ty: ir::Type| Type::from_kind(Kind::Scalar(ty.into()));
        let ty = match op {
            Op::TypeVoid | Op::TypeFunction | Op::TypeOpaque => Type::from_kind(Kind::Empty),
            // These types are rejected only when an instruction operates on them.
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeQueue | Op::TypeReserveId => {
                scalar(ir::Type::I64)
            }
            Op::TypeBool => scalar(ir::Type::Bool),
            Op::TypeInt => match operands.get(1)? {
                bits @ 1..=64 => Type::from_kind(Kind::Scalar(Scalar {
                    ty: ir::Type::int(bits.div_ceil(8)),
                    bits,
                })),
                bits => return Err(error!("integers of {bits} bits are not supported")),
            },
            Op::TypeFloat => match operands.words_from(1) {
                [16] => scalar(ir::Type::F16),
                [32] => scalar(ir::Type::F32),
                [64] => scalar(ir::Type::F64),
                _ => return Err(error!("only half, float and double are supported")),
            },
            Op::TypePointer | Op::TypeForwardPointer => {
                self.pointees.extend(operands.get_optional(2).map(|pointee| (id, pointee)));
                Type::from_kind(Kind::Pointer(
                    operands.get_enumerant(1, StorageClass::from_u32)?,
                    id,
                ))
            }
            Op::TypeImage => Type::from_kind(Kind::Image(read_image_type(operands)?)),
            Op::TypeSampler => Type::from_kind(Kind::Sampler),
            Op::TypeSampledImage => {
                let sampler = Rc::new(Type::from_kind(Kind::Sampler));
                Type::new_struct(vec![self.get_type(operands.get(1)?)?, sampler], false)
            }
            Op::TypeVector => Type::new_vector(self.get_type(operands.get(1)?)?, operands.get(2)?)?,
            Op::TypeArray => Type::new_array(
                self.get_type(operands.get(1)?)?,
                self.get_integer_constant(operands.get(2)?)?,
            ),
            Op::TypeRuntimeArray => Type::new_array(self.get_type(operands.get(1)?)?, 0),
            Op::TypeStruct => {
                let members = operands
                    .words_from(1)
                    .iter()
                    .map(|&id| self.get_type(id))
                    .collect::<Result<_>>()?;
                Type::new_struct(members, self.annotations.has(id, Decoration::CPacked))
            }
            _ => return Ok(false),
        };
        if ty.size > MAX_TYPE_BYTES || ty.depth > MAX_TYPE_DEPTH {
            return Err(error!(
                "a type exceeds the limit of {MAX_TYPE_BYTES} bytes or {MAX_TYPE_DEPTH} levels"
            ));
        }
        self.types.insert(id, Rc::new(ty));
        Ok(true)
    }
}

fn read_image_type(operands: Operands) -> Result<ImageType> {
    let (arrayed, multisampled) = (operands.get(4)? != 0, operands.get(5)? != 0);
    let dim = match (operands.get_enumerant(2, Dim::from_u32)?, arrayed) {
        _ if multisampled => return Err(error!("multisampled images are not supported")),
        (Dim::DimBuffer, false) => ImageDim::Buffer,
        (Dim::Dim1D, false) => ImageDim::D1,
        (Dim::Dim1D, true) => ImageDim::D1Array,
        (Dim::Dim2D, false) => ImageDim::D2,
        (Dim::Dim2D, true) => ImageDim::D2Array,
        (Dim::Dim3D, false) => ImageDim::D3,
        _ => return Err(error!("the combination of Dim and Arrayed is not an OpenCL image type")),
    };
    let access = match operands.get_optional(8).and_then(AccessQualifier::from_u32) {
        Some(AccessQualifier::ReadOnly) | None => ImageAccess::ReadOnly,
        Some(AccessQualifier::WriteOnly) => ImageAccess::WriteOnly,
        Some(AccessQualifier::ReadWrite) => ImageAccess::ReadWrite,
    };
    Ok(ImageType { dim, depth: operands.get(3)? == 1, access })
}
