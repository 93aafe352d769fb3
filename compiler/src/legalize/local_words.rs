//! Allocates local memory for code that is added after the memory layout is fixed.

use crate::KernelError;
use crate::pipeline::{PassContext, PassUnit};
use vulcl_ir::{Array, ArrayData, Space, Type};

/// Returns an array of `I32`, and the index of the first of `word_count` unused elements.
pub fn allocate_local_words(
    unit: &mut PassUnit,
    cx: PassContext,
    word_count: u32,
) -> Result<(Array, u32), KernelError> {
    let is_view = cx.target.features.explicit_workgroup_layout;
    let local_arrays = unit.module.arrays.values().filter(|array| array.space == Space::Local);
    let sizes = local_arrays
        .map(|array| array.length * array.element.bytes() * u32::from(array.component_count));
    // Views all start at offset 0, so the new words go after the longest.
    let used_words = if is_view { sizes.max().unwrap_or(0) } else { sizes.sum() }.div_ceil(4);
    let (required, limit) =
        (4 * u64::from(used_words + word_count), cx.target.features.local_memory_bytes.into());
    if required > limit {
        return Err(KernelError::LocalMemoryExceeded { required, limit });
    }
    let index = if is_view { used_words } else { 0 };
    let data = ArrayData {
        space: Space::Local,
        element: Type::I32,
        component_count: 1,
        length: index + word_count,
        is_view,
    };
    Ok((unit.module.arrays.push(data), index))
}
