//! The passes that lower optimized IR to what Vulkan SPIR-V can express on one target.
//!
//! In the legalized form there are no pointers. A global address is an `I64`, private and local
//! memory are arrays, every access is aligned to its size, and dispatch parameters are loaded from
//! push constants.

mod arithmetic;
mod array_accesses;
mod dispatch_parameters;
mod dot_products;
mod double_denormals;
mod emulated_doubles;
mod float_atomics;
mod generic_accesses;
mod image_bindings;
mod int64;
mod libcalls;
mod local_atomics;
mod local_words;
mod memory_layout;
mod narrow_types;
mod pointers;
mod scratch;
mod subgroup_partitions;
mod subgroup_reductions;
mod switches;
mod unaligned_accesses;
mod validate;
mod volatile_accesses;

pub use arithmetic::{guard_divisions, lower_float_ops_to_fma, negate_doubles_as_bits};
pub use dispatch_parameters::lower_dispatch_parameters;
pub use dot_products::expand_dot_products;
pub use double_denormals::preserve_double_denormals;
pub use emulated_doubles::emulate_doubles;
pub use float_atomics::{expand_float_atomics, has_native_float_add};
pub use generic_accesses::dispatch_generic_accesses;
pub use image_bindings::bind_image_arguments;
pub use int64::split_64_bit_integers;
pub use libcalls::{find_operation_types, inject_operation_faults, replace_failed_operations};
pub use local_atomics::lock_local_atomics;
pub use local_words::allocate_local_words;
pub use narrow_types::{lower_narrow_integers, lower_narrow_storage};
pub use pointers::lower_pointers;
pub use subgroup_partitions::partition_subgroups;
pub use switches::split_long_switches;
pub use unaligned_accesses::split_unaligned_accesses;
pub use validate::validate_for_target;
pub use volatile_accesses::order_volatile_accesses;
