//! `VULCL_FORCE`: rewrites the description of a device before anything else reads it.

use super::physical::Physical;
use super::profiles::PROFILES;
use crate::settings;

/// The only reader of `VULCL_FORCE`.
pub fn apply_overrides(device: &mut Physical) {
    let is_forced = |option: &str| settings::get().is_forced(option);
    if is_forced("discrete") {
        device.policy.simulates_discrete = true;
        device.policy.gate_poll_count.get_or_insert(2_000_000);
        device.policy.lowers_clock = true;
        device.policy.tunes_for_cpu = false;
        device.policy.has_unified_memory = false;
        device.policy.has_precise_samplers = true;
    }
    for profile in PROFILES.iter().filter(|profile| is_forced(profile.name)) {
        profile.mask_device(device);
    }
    if is_forced("limits") || is_forced("minimal") {
        lower_limits(device);
    }
    if is_forced("minimal") {
        device.features = device.features.keep_integer_types_only();
        device.host_import = Default::default();
        device.policy.has_resizable_bar = false;
        device.queue_families.iter_mut().for_each(|family| family.timestamp_valid_bits = 0);
    }
    device.policy.simulates_streams = is_forced("discrete") || is_forced("limits");
    device.policy.specializes_eagerly = is_forced("steady");
    device.policy.assumes_desktop_float = is_forced("desktop-float");
    device.policy.skips_self_test = is_forced("skip-self-test");
}

/// Sets the lowest limits that Vulkan allows.
fn lower_limits(device: &mut Physical) {
    let limits = &mut device.core.limits;
    limits.max_push_constants_size = 128;
    limits.max_compute_shared_memory_size = 16 << 10;
    limits.max_compute_work_group_invocations = 128;
    limits.max_compute_work_group_size = [128, 128, 64];
    limits.max_compute_work_group_count = [65_535; 3];
    limits.max_memory_allocation_count = 4096;
    limits.max_image_dimension1_d = 4096;
    limits.max_image_dimension2_d = 4096;
    limits.max_image_dimension3_d = 256;
    limits.max_image_array_layers = 256;
    limits.max_texel_buffer_elements = 65_536;
    limits.min_texel_buffer_offset_alignment = 256;
    device.max_block_bytes = 1 << 30;
    device.policy.has_watchdog = true;
    device.policy.has_precise_samplers = false;
    for family in &mut device.queue_families {
        family.timestamp_valid_bits = family.timestamp_valid_bits.min(36);
    }
}
