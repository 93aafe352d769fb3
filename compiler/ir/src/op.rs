//! The operations. Their text form, such as `Atomic(Add)`, is also how the built-in library
//! names one as an intrinsic.

use crate::{Array, DispatchParameter, FuncId, GlobalId, Space, StackSlot, TargetQuery};
use serde::{Deserialize, Serialize};

/// What an instruction does. Unless noted, its arguments and result have one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A parameter of a block. Those of the entry block are the function's.
    Param,

    // Leaves: they have no arguments, belong to no block and are usable everywhere.
    /// These bits, zero above the type's width.
    Const(u64),
    /// An unspecified value of the type.
    Undef,
    /// The private address of a slot.
    StackSlot(StackSlot),
    /// The address of a program-scope or local variable.
    Global(GlobalId),
    /// A value that the runtime supplies.
    DispatchParameter(DispatchParameter),
    /// An `I32` that Vulkan supplies.
    Builtin(Builtin),
    /// A `Bool` property of the target.
    Target(TargetQuery),

    Add,
    Sub,
    Mul,
    /// Division and remainder give an unspecified value for a zero divisor, and never trap.
    UDiv,
    SDiv,
    URem,
    SRem,
    /// The high half of the product. `I32` or `I64`.
    UMulHi,
    /// `I32` only.
    SMulHi,
    UMin,
    UMax,
    SMin,
    SMax,
    /// `And`, `Or` and `Xor` also take `Bool`.
    And,
    Or,
    Xor,
    /// The count has the type of the value. A count beyond its width gives an unspecified value.
    Shl,
    LShr,
    AShr,
    /// `I32` only.
    PopCount,
    /// The index of the highest set bit, or -1. `I32` only.
    HighestBit,
    /// `I32` only.
    BitReverse,
    /// The dot product of the four bytes of two `I32`s. `SUDot` has a signed first operand.
    UDot,
    SDot,
    SUDot,

    FAdd,
    FSub,
    FMul,
    /// The device's own division. OpenCL's is the library function `__divide`.
    FDiv,
    FNeg,
    FAbs,
    /// `a * b + c`, rounded once only where [`TargetQuery::FusedFma`] holds.
    Fma,
    /// `FMin` and `FMax` return the other argument for a NaN.
    FMin,
    FMax,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,
    /// From `Sqrt` to `Cos`, precision is what Vulkan promises. The last four are `F32` only.
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,

    /// Comparisons give `Bool`. `Eq`, `Ne`, `ULt` and `ULe` also take pointers of one space.
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    FEq,
    /// True for a NaN, unlike the other float comparisons.
    FNe,
    FLt,
    FLe,
    /// `(Bool, if true, if false)`.
    Select,

    /// To a narrower integer.
    Trunc,
    /// To a wider integer, from an integer or `Bool`.
    ZExt,
    SExt,
    /// Rounds toward zero. An out-of-range input gives an unspecified value.
    FToU,
    FToS,
    /// `UToF`, `SToF` and `FConvert` round to nearest even.
    UToF,
    SToF,
    FConvert,
    /// Between an integer and a float of one size.
    Bitcast,
    /// To `I64`.
    PtrToInt,
    /// From `I64`.
    IntToPtr,
    /// To or from a generic pointer.
    SpaceCast,
    /// Whether a generic pointer points into this space.
    InSpace(Space),
    /// `(pointer, I64 bytes)`. The optimizer narrows private and local offsets to `I32`.
    PtrAdd,

    /// One component of a vector value.
    Extract(u8),
    /// A vector value from its components. Front ends never need it.
    Pack,

    /// `(pointer)`, known to be aligned to this many bytes.
    Load(u16),
    /// `(pointer, value)`, likewise.
    Store(u16),
    /// `(pointer, operands.., I32 order, I32 scope)` on an `I32` or `I64`, giving the old value.
    /// Order and scope are the numbers in [`order`] and [`scope`]; one that is not constant
    /// after optimization counts as the strongest.
    Atomic(AtomicOp),
    /// `(I32 fence flags, I32 order, I32 scope)`. The flags are those in [`fence`].
    Fence,
    /// `(I32 fence flags, I32 scope)`: waits for the whole work-group.
    Barrier,
    /// Like `Barrier`, for the sub-group.
    SubgroupBarrier,
    Subgroup(SubgroupOp),
    /// `(I32 descriptor index, ..)`.
    Image(ImageOp, ImageDim, Texel),
    /// A vector is passed as its components and returned as a vector value.
    Call(FuncId),

    // Legalization lowers private and local accesses to these. An `I32` element index replaces the
    // pointer.
    LoadElement(Array),
    StoreElement(Array),
    AtomicElement(AtomicOp, Array),
    /// A leaf: the `I32` or `I64` at this word of the push constants.
    PushConstant(u16),
}

/// Vulkan's view of a work-item, within one dispatch. The number is the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Builtin {
    /// Always below 2^31.
    GlobalId(u8),
    LocalId(u8),
    GroupId(u8),
    LocalSize(u8),
    SubgroupId,
    SubgroupLocalId,
    SubgroupCount,
    /// The size of a full sub-group.
    SubgroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    /// No operand.
    Load,
    /// No result.
    Store,
    Exchange,
    /// Operands `(expected, desired)`.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    /// These three take an `F32` or `F64`.
    FAdd,
    FMin,
    FMax,
}

/// An operation over the active work-items of a sub-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubgroupOp {
    /// `()`, giving `Bool`.
    Elect,
    /// `(Bool)`.
    All,
    Any,
    /// `(Bool)`, giving four `I32` components.
    Ballot,
    /// `(value)`.
    BroadcastFirst,
    /// `(value, I32 lane)`.
    Shuffle,
    /// `(value)`.
    Reduce(ReductionOp),
    InclusiveScan(ReductionOp),
    ExclusiveScan(ReductionOp),
}

/// How a reduction or scan combines two values. `Add` and `Mul` take integers and floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ReductionOp {
    Add,
    Mul,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    FMin,
    FMax,
}

/// The arguments listed follow the descriptor index. Texels have four `F32` or `I32` components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageOp {
    /// `(I32 coordinates..)` of a sampled image.
    Fetch,
    /// `(I32 sampler index, F32 coordinates..)` of a sampled image.
    Sample,
    /// `(I32 coordinates..)` of a storage image.
    Read,
    /// `(I32 coordinates.., four components)` of a storage image.
    Write,
    /// An `I32` component per coordinate, of a sampled image.
    Size,
    /// The same of a storage image.
    StorageSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageDim {
    Buffer,
    D1,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageOp {
    pub fn uses_storage_image(self) -> bool {
        matches!(self, ImageOp::Read | ImageOp::Write | ImageOp::StorageSize)
    }
}

impl ImageDim {
    /// How many coordinates address a texel, the layer included.
    pub fn coordinate_count(self) -> usize {
        match self {
            ImageDim::Buffer | ImageDim::D1 => 1,
            ImageDim::D1Array | ImageDim::D2 => 2,
            ImageDim::D2Array | ImageDim::D3 => 3,
        }
    }
}

/// How an image's channels are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Texel {
    Float,
    Int,
    Uint,
}

/// The values of OpenCL C's `memory_order`.
pub mod order {
    pub const RELAXED: u64 = 0;
    pub const ACQUIRE: u64 = 2;
    pub const RELEASE: u64 = 3;
    pub const ACQ_REL: u64 = 4;
    pub const SEQ_CST: u64 = 5;
}

/// The values of OpenCL C's `memory_scope`.
pub mod scope {
    pub const WORK_ITEM: u64 = 0;
    pub const WORK_GROUP: u64 = 1;
    pub const DEVICE: u64 = 2;
    pub const ALL_DEVICES: u64 = 3;
    pub const SUB_GROUP: u64 = 4;
}

/// The bits of OpenCL C's `cl_mem_fence_flags`.
pub mod fence {
    pub const LOCAL: u64 = 1;
    pub const GLOBAL: u64 = 2;
    pub const IMAGE: u64 = 4;
}

impl Op {
    /// Whether the value belongs to no block.
    pub fn is_leaf(self) -> bool {
        use Op::*;
        matches!(
            self,
            Const(_)
                | Undef
                | StackSlot(_)
                | Global(_)
                | DispatchParameter(_)
                | Builtin(_)
                | Target(_)
                | PushConstant(_)
        )
    }

    /// Whether the result depends on the arguments alone, so that it may be computed anywhere.
    pub fn is_pure(self) -> bool {
        !(self.has_side_effects()
            || self.is_convergent()
            || matches!(self, Op::Param | Op::Load(_) | Op::LoadElement(_) | Op::Image(..)))
    }

    /// Whether it reads or writes through the pointer that is its first argument.
    pub fn is_memory_access(self) -> bool {
        matches!(self, Op::Load(_) | Op::Store(_) | Op::Atomic(_))
    }

    /// Whether it must run even when its result is unused.
    pub fn has_side_effects(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(_)
                | StoreElement(_)
                | Atomic(_)
                | AtomicElement(..)
                | Fence
                | Barrier
                | SubgroupBarrier
                | Image(ImageOp::Write, ..)
                | Call(_)
        )
    }

    /// Whether its behavior depends on which work-items execute it together, as a call's may.
    pub fn is_convergent(self) -> bool {
        matches!(self, Op::Barrier | Op::SubgroupBarrier | Op::Subgroup(_) | Op::Call(_))
    }

    /// Whether it depends on how work-items form sub-groups.
    pub fn uses_subgroups(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Op::Subgroup(_)
                | Op::SubgroupBarrier
                | Op::Builtin(SubgroupId | SubgroupLocalId | SubgroupCount | SubgroupSize)
        )
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul
                | UMulHi
                | SMulHi
                | UMin
                | UMax
                | SMin
                | SMax
                | And
                | Or
                | Xor
                | FAdd
                | FMul
                | Eq
                | Ne
                | FEq
                | FNe
        )
    }

    /// For a dot product, whether the bytes of each operand are signed.
    pub fn get_dot_product_signs(self) -> Option<[bool; 2]> {
        matches!(self, Op::UDot | Op::SDot | Op::SUDot)
            .then_some([self != Op::UDot, self == Op::SDot])
    }

    pub fn is_comparison(self) -> bool {
        use Op::*;
        matches!(self, Eq | Ne | ULt | ULe | SLt | SLe | FEq | FNe | FLt | FLe)
    }
}

impl std::str::FromStr for Op {
    type Err = ron::error::SpannedError;

    fn from_str(text: &str) -> Result<Op, Self::Err> {
        ron::from_str(text)
    }
}
