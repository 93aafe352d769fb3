//! Lets launches with new sizes of `local` arguments run without a compilation.
//!
//! A pipeline has a fixed amount of local memory. The *general* variant divides all of the device's
//! local memory among the arguments, so it serves most sizes, at a lower occupancy. A kernel's
//! first sizes get an exact variant at once. Later sizes use the general variant, and get an exact
//! one in the background if they recur.

use super::pipelines::{CompiledVariant, KernelPipelines};
use crate::error::Result;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vulcl_compiler::Variant;

/// The number of launches with the same sizes that starts the compilation of their exact variant.
const MIN_LAUNCH_COUNT: u32 = 3;
/// The alignment of the largest type.
const ALIGNMENT: u32 = 128;

/// A variant that can run a launch.
pub struct SelectedVariant {
    pub compiled: Arc<CompiledVariant>,
    /// Whether a later selection may return a faster one.
    pub is_provisional: bool,
}

pub fn select_variant(kernel: &Arc<KernelPipelines>, exact: &Variant) -> Result<SelectedVariant> {
    let make_final = |compiled| SelectedVariant { compiled, is_provisional: false };
    let Some(general) = make_general_variant(kernel, exact) else {
        return kernel.get_or_compile(exact).map(make_final);
    };
    // Occupancy does not exist on a CPU.
    if kernel.scheduler.device.untested_target().tuning.cpu {
        return kernel
            .get_or_compile(&general)
            .or_else(|_| kernel.get_or_compile(exact))
            .map(make_final);
    }
    let exact_slot = kernel.get_slot(exact);
    if let Some(compiled) = exact_slot.compiled.get() {
        return Ok(make_final(compiled.clone()));
    }
    let compile_in_background = |variant: &Variant| {
        let variant = variant.clone();
        kernel.run_in_background(move |kernel| _ = kernel.get_or_compile(&variant));
    };
    if kernel.get_slot(&general).request_count.fetch_add(1, Relaxed) == 0 {
        compile_in_background(&general);
    } else if let Ok(compiled) = kernel.get_or_compile(&general) {
        if exact_slot.request_count.fetch_add(1, Relaxed) + 1 == MIN_LAUNCH_COUNT {
            compile_in_background(exact);
        }
        return Ok(SelectedVariant { compiled, is_provisional: true });
    }
    kernel.get_or_compile(exact).map(make_final)
}

/// Returns `None` in checked mode, which needs the exact bounds, and if there is nothing to gain.
fn make_general_variant(kernel: &KernelPipelines, exact: &Variant) -> Option<Variant> {
    if exact.local_argument_sizes.is_empty() || kernel.program.is_checked() {
        return None;
    }
    let device_bytes = kernel.scheduler.device.properties().local_memory_bytes;
    let reserved_bytes = kernel.get_resource_usage().local_bytes + u64::from(ALIGNMENT);
    let available_bytes = device_bytes.checked_sub(reserved_bytes)? as u32;
    let sizes = distribute_local_memory(&exact.local_argument_sizes, available_bytes)?;
    Some(Variant { local_argument_sizes: sizes, ..exact.clone() })
}

/// Sizes that cover `requested`, total at most `available_bytes`, and rarely change with it.
fn distribute_local_memory(requested: &[u32], available_bytes: u32) -> Option<Vec<u32>> {
    let equal_share = available_bytes / requested.len() as u32 / ALIGNMENT * ALIGNMENT;
    let (largest_index, &largest) = requested.iter().enumerate().max_by_key(|entry| entry.1)?;
    if largest <= equal_share {
        return Some(vec![equal_share; requested.len()]);
    }
    let mut sizes: Vec<_> =
        requested.iter().map(|size| size.next_power_of_two().max(ALIGNMENT)).collect();
    sizes[largest_index] = 0;
    sizes[largest_index] = available_bytes.checked_sub(sizes.iter().sum())? / ALIGNMENT * ALIGNMENT;
    (sizes[largest_index] >= largest).then_some(sizes)
}

#[test]
fn general_sizes_cover_the_request_within_the_limit() {
    assert_eq!(distribute_local_memory(&[4], 1000), Some(vec![896]));
    assert_eq!(distribute_local_memory(&[4, 384], 1000), Some(vec![384, 384]));
    assert_eq!(distribute_local_memory(&[130, 600], 1000), Some(vec![256, 640]));
    assert_eq!(distribute_local_memory(&[130, 700], 1000), None);
}
