//! Bounds on what the reader accepts, far above what real modules use.

/// About one for each IR instruction. It bounds the time and memory that any module can take.
pub const MAX_STEPS: u64 = 1 << 23;
/// Of types within types.
pub const MAX_TYPE_DEPTH: u32 = 255;
/// Of a type.
pub const MAX_TYPE_BYTES: u64 = 1 << 40;
/// Of a composite that is one value. One that stays in memory may have any number.
pub const MAX_COMPOSITE_MEMBERS: u64 = 1 << 16;
/// All arguments of a kernel are addressed by 16-bit numbers.
pub const MAX_ARGUMENT_BYTES: u64 = 1 << 15;
/// More groups on one id than there are kinds of decoration would only cost time.
pub const MAX_DECORATION_GROUPS: usize = 64;
