//! The limits of the linker and the back end, far above what real programs need.

/// The depth of the call graph.
pub const CALL_DEPTH: u32 = 2048;
/// The size of a shader once a Vulkan driver has inlined every call that is not merged.
pub const INLINED_OPERATIONS: u64 = 1 << 28;
/// The arrays and variables in a shader's memory. An entry point can list at most 65,535.
pub const VARIABLE_COUNT: usize = 65_000;
/// The private memory of one work-item.
pub const PRIVATE_BYTES: u64 = 1 << 20;
/// The size of one `local` variable. The device's own, smaller limit applies at launch.
pub const LOCAL_BYTES: u64 = 16 << 20;
/// The total size of a program's variables and constants.
pub const GLOBAL_BYTES: u64 = 1 << 30;
/// The depth of a loop nest after inlining, so it is checked at launch. Each loop may take two of
/// SPIR-V's 1,023 nesting levels.
pub const LOOP_DEPTH: usize = 256;
