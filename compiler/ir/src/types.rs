//! The types of values.

use serde::{Deserialize, Serialize};

/// An address space. OpenCL's `constant` is `Global`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Space {
    Private,
    Local,
    Global,
    Generic,
}

/// The type of a value, or of each of its components. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Type {
    Void,
    /// A condition. It has no size: memory holds it as an `I8`.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// Eight bytes in memory in every space. Null is the constant zero.
    Ptr(Space),
}

impl Type {
    pub const PRIVATE: Type = Type::Ptr(Space::Private);
    pub const LOCAL: Type = Type::Ptr(Space::Local);
    pub const GLOBAL: Type = Type::Ptr(Space::Global);
    pub const GENERIC: Type = Type::Ptr(Space::Generic);

    /// The smallest integer type of at least `bytes` bytes.
    pub fn int(bytes: u32) -> Type {
        match bytes {
            0..=1 => Type::I8,
            2 => Type::I16,
            3..=4 => Type::I32,
            _ => Type::I64,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::Bool => 1,
            Type::I8 => 8,
            Type::I16 | Type::F16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 | Type::Ptr(_) => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// The integer type of the same size.
    pub fn as_int(self) -> Type {
        Type::int(self.bytes())
    }

    /// A value with all of this type's bits set.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads the bits of a constant of this type as a signed number.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits().max(1);
        (bits << unused) as i64 >> unused
    }

    /// The width of a float type's fraction field.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Type::F16 => 10,
            Type::F32 => 23,
            _ => 52,
        }
    }

    /// The bias of a float type's exponent field.
    pub fn exponent_bias(self) -> i64 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    pub fn is_int(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    /// The address space, if this is a pointer.
    pub fn space(self) -> Option<Space> {
        match self {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }
}
