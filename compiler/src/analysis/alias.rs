//! Alias analysis: whether two accesses of one work-item can overlap.
//!
//! It combines constant offsets from a common base, the classes of [`PointsTo`], and the variant's
//! guarantee that buffer arguments are distinct.

use super::{AliasClass, PointsTo, get_accessed_type, split_constant_offset};
use crate::pipeline::{PassContext, PassUnit};
use vulcl_ir::{Body, Flags, Inst, Op, Space, Type, Value};

/// The bytes that an access reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryLocation {
    pub base: Value,
    pub offset: i64,
    pub ty: Type,
    space: Space,
    /// `None` if it may overlap any other location of its space.
    class: Option<AliasClass>,
}

impl MemoryLocation {
    pub fn may_alias(&self, other: &MemoryLocation) -> bool {
        if self.base == other.base {
            let first = if self.offset < other.offset { self } else { other };
            return self.offset.abs_diff(other.offset) < first.ty.bytes().into();
        }
        if self.space != other.space {
            return self.space == Space::Generic || other.space == Space::Generic;
        }
        self.class.zip(other.class).is_none_or(|(a, b)| a == b)
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy)]
pub enum MemoryAccess {
    None,
    Load(MemoryLocation),
    Store(MemoryLocation),

    /// It may read or write any location, or synchronize with other work-items. Relaxed atomics count too,
    /// since OpenCL 1.x programs build locks from them without a fence.
    Unknown,
}

impl MemoryAccess {
    pub fn may_write(&self, location: &MemoryLocation) -> bool {
        !matches!(self, MemoryAccess::Load(_)) && self.may_access(location)
    }

    pub fn may_access(&self, location: &MemoryLocation) -> bool {
        match self {
            Self::None => false,
            Self::Load(other) | Self::Store(other) => other.may_alias(location),
            Self::Unknown => true,
        }
    }
}

/// For the entry point of a unit.
pub struct AliasAnalysis {
    points_to: PointsTo,
    distinct_buffers: bool,
}

impl AliasAnalysis {
    pub fn new(unit: &PassUnit, cx: PassContext) -> AliasAnalysis {
        let points_to = PointsTo::new(unit);
        AliasAnalysis { points_to, distinct_buffers: cx.get_variant().distinct_buffers }
    }

    /// The pointer of `inst` must have existed when the analysis was computed.
    pub fn classify_access(&self, body: &Body, inst: &Inst) -> MemoryAccess {
        match inst.op {
            _ if inst.flags.contains(Flags::VOLATILE) => MemoryAccess::Unknown,
            Op::Load(_) => MemoryAccess::Load(self.get_location(body, inst)),
            Op::Store(_) => MemoryAccess::Store(self.get_location(body, inst)),

            // An image may share its memory with a buffer.
            Op::Image(..) if !self.distinct_buffers => MemoryAccess::Unknown,
            _ if inst.has_side_effects() || inst.is_convergent() => MemoryAccess::Unknown,
            _ => MemoryAccess::None,
        }
    }

    fn get_location(&self, body: &Body, access: &Inst) -> MemoryLocation {
        let (base, offset) = split_constant_offset(body, access.args[0]);
        let space = body[base].ty.space().unwrap_or(Space::Generic);
        // A global object can be reached through an integer without joining the unknown class.
        let class =
            self.points_to.get_pointer_class(PassUnit::ENTRY_POINT, base).filter(|&class| {
                match space {
                    Space::Private | Space::Local => true,
                    Space::Global => {
                        self.distinct_buffers
                            && Some(class) != self.points_to.get_unknown_class(space)
                    }
                    Space::Generic => false,
                }
            });
        MemoryLocation { base, offset, ty: get_accessed_type(body, access), space, class }
    }
}
