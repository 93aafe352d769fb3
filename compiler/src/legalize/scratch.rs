//! Lowers accesses to large private arrays to accesses to a scratch buffer in global memory.
//!
//! Lavapipe's compile time grows with the size of a private array, to minutes for the largest. Each
//! work-item of a dispatch has its own range of the buffer, which the runtime allocates per launch.

use super::memory_layout::MemoryRegion;
use vulcl_ir::{Builder, Builtin, DispatchParameter, Op, Type, Value};

/// Converts `pointer`, a private address in `region`, to a device address. `region` starts at
/// `region_offset` in a work-item's `item_bytes` of scratch memory.
pub fn build_scratch_address(
    b: &mut Builder,
    pointer: Value,
    region: MemoryRegion,
    region_offset: u32,
    item_bytes: u32,
) -> Value {
    let mut item_index = b.constant(Type::I32, 0);
    for axis in (0..3).rev() {
        let size =
            b.op(Op::DispatchParameter(DispatchParameter::DispatchSize(axis)), Type::I32, &[]);
        let id = b.op(Op::Builtin(Builtin::GlobalId(axis)), Type::I32, &[]);
        let scaled_index = b.binary(Op::Mul, item_index, size);
        item_index = b.binary(Op::Add, scaled_index, id);
    }
    let item_index = b.resize(item_index, Type::I64, false);
    let item_offset = b.binary_const(Op::Mul, item_index, item_bytes.into());
    let buffer = b.op(Op::DispatchParameter(DispatchParameter::ScratchBuffer), Type::I64, &[]);
    let item_start = b.binary(Op::Add, buffer, item_offset);
    // An out-of-bounds access stays within the work-item's range, as it would within an array.
    let offset = b.binary_const(Op::Sub, pointer, region.start.wrapping_sub(region_offset).into());
    let offset = b.binary_const(Op::UMin, offset, (item_bytes - SCRATCH_ALIGN).into());
    let offset = b.resize(offset, Type::I64, false);
    b.binary(Op::Add, item_start, offset)
}

/// The alignment of each region, and the padding after the last one.
pub const SCRATCH_ALIGN: u32 = 16;
