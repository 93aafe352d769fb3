//! Bounds on what the parser, semantic analysis and lowering accept, far above what real programs use.

/// How deeply expressions, statements, declarators, initializers and types may nest.
/// Chains of binary operators, commas, labels and `else if` do not nest.
pub const MAX_NESTING: u32 = 2048;

/// The size of the largest type, in bytes.
pub const MAX_TYPE_BYTES: u64 = 1 << 40;

/// The maximum value of an alignment attribute.
pub const MAX_ALIGNMENT: u64 = 1 << 16;

/// The size of the largest private object, in bytes.
pub const MAX_PRIVATE_BYTES: u64 = 1 << 28;

/// How many bytes the initializers of a unit's static variables may write in all.
pub const MAX_INITIALIZER_BYTES: u64 = 1 << 28;

/// How many values and cases the ranges `[a ... b]` and `case a ... b` may give in all.
pub const MAX_RANGE_VALUES: u64 = 1 << 20;

/// How many operations one constant vector or address may take to compute.
pub const MAX_EVALUATION_STEPS: u32 = 4096;

/// How many tokens the body of one function may have.
pub const MAX_FUNCTION_TOKENS: usize = 1 << 21;

/// How many IR operations a unit may become. One token can make hundreds, as a copy of a struct does.
pub const MAX_OPERATIONS: usize = 1 << 23;
/// How many outputs, and how many inputs, one `asm` statement may have.
pub const MAX_ASM_OPERANDS: usize = 128;
/// How deeply the scopes and constant expressions of inline PTX may nest.
pub const MAX_PTX_NESTING: usize = 64;
