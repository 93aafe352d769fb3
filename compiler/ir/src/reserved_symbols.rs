//! Names of undefined functions that a front end calls and the linker interprets. No program can
//! spell them.

/// A call is an error if a kernel reaches it. The message follows the prefix.
pub const DEFERRED_ERROR_PREFIX: &str = "error: ";

/// Returns the private address of the work-item's one-byte carry flag.
pub const CARRY_FLAG: &str = "carry flag";

/// The same, for a read of a carry that another function may have written.
pub const INHERITED_CARRY_FLAG: &str = "inherited carry flag";
