//! What the runtime supplies to a running kernel.

use serde::{Deserialize, Serialize};

/// A value that is the same for all work-items of a dispatch. A `u8` is the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DispatchParameter {
    /// The bytes of the argument at this index, from this offset on.
    Argument(u16, u16),
    /// `I32`.
    WorkDim,
    /// `I64`: the global id of the dispatch's first work-item, the global offset included.
    BaseGlobalId(u8),
    /// `I64`: the group id of the dispatch's first work-group.
    BaseGroupId(u8),
    /// `I32`: how many work-items of the dispatch run.
    DispatchSize(u8),
    /// `I64`.
    GlobalOffset(u8),
    /// `I64`.
    GlobalSize(u8),
    /// `I64`.
    GroupCount(u8),
    /// `I32`.
    EnqueuedLocalSize(u8),
    /// The device address of the program-scope variables.
    Globals,
    /// The device address of the buffer that [`crate::printf`] describes.
    PrintfBuffer,
    /// `I64`: what a program sees as a global pointer, as an integer or in memory, less the device
    /// address. It lets shared virtual memory have the host's addresses. Null stays zero.
    SvmAddressOffset,
    /// `I64`, in checked mode: the offset of the pointer argument at this index in its object.
    ArgumentOffset(u16),
    /// `I64`, likewise: the size of that object, or zero if there is none.
    ArgumentExtent(u16),
    /// The device address of the buffer that receives the violations of checked mode.
    ViolationBuffer,
    /// The device address of checked mode's table of allocations.
    LiveAllocations,
    /// The device address of the memory for large private arrays.
    ScratchBuffer,
    /// `I64`: the device address of the pixels of the linear image argument at this index.
    ImageAddress(u16),
    /// `I32`: its row pitch.
    ImageRowPitch(u16),
}

impl DispatchParameter {
    /// The value that this is a part of, and the byte at which the part starts.
    pub fn split_offset(self) -> (DispatchParameter, u32) {
        match self {
            DispatchParameter::Argument(index, offset) => {
                (DispatchParameter::Argument(index, 0), offset.into())
            }
            whole => (whole, 0),
        }
    }
}

/// The bindings of descriptor set 0. Each is an array that [`crate::Op::Image`] indexes.
pub mod binding {
    pub const SAMPLED_IMAGES: u32 = 0;
    pub const STORAGE_IMAGES: u32 = 1;
    pub const SAMPLERS: u32 = 2;
    pub const UNIFORM_TEXEL_BUFFERS: u32 = 3;
    pub const STORAGE_TEXEL_BUFFERS: u32 = 4;

    /// The array that holds the descriptor for `op` on an image of type `dim`.
    pub fn select_array(op: crate::ImageOp, dim: crate::ImageDim) -> u32 {
        match (dim == crate::ImageDim::Buffer, op.uses_storage_image()) {
            (false, false) => SAMPLED_IMAGES,
            (false, true) => STORAGE_IMAGES,
            (true, false) => UNIFORM_TEXEL_BUFFERS,
            (true, true) => STORAGE_TEXEL_BUFFERS,
        }
    }
}
