//! Selects the Vulkan features and extensions to enable, and derives the compiler's target.

use super::physical::Physical;
use super::{formats, shader_fma};
use crate::os::get_page_size;
use ash::vk::{self, TRUE};
use ash::{ext, khr};
use std::ffi::CStr;
use vulcl_compiler::Target;
use vulcl_compiler::ir::{
    DeviceFeatures, Driver, FloatBehavior, FloatControls, MeasuredBehavior, Tuning, Workarounds,
};

/// Vulkan's feature structures, unchained.
#[derive(Clone, Copy, Default)]
pub struct FeatureChain {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    pub reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    pub float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    pub dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    pub size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub placed: vk::PhysicalDeviceMapMemoryPlacedFeaturesEXT<'static>,
    pub fma: shader_fma::ShaderFmaFeatures,
    pub statistics: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
}

/// Names a group of features once, both to test and to enable it.
macro_rules! group {
    ($name:ident: $($part:ident.$field:ident),* $(,)?) => {
        pub const $name: Group = Group {
            missing: |features| {
                let all = [$((stringify!($field), features.$part.$field)),*];
                all.iter().find(|feature| feature.1 != TRUE).map(|feature| feature.0)
            },
            set: |features, value| { $(features.$part.$field = value;)* },
        };
    };
}

pub struct Group {
    missing: fn(&FeatureChain) -> Option<&'static str>,
    pub set: fn(&mut FeatureChain, vk::Bool32),
}

group!(REQUIRED: v12.buffer_device_address, v12.timeline_semaphore, v12.vulkan_memory_model);
group!(INT64: core.shader_int64);
group!(NARROW_INTEGERS: core.shader_int16, v12.shader_int8);
group!(STORAGE_16_BIT: v11.storage_buffer16_bit_access);
group!(STORAGE_8_BIT: v12.storage_buffer8_bit_access);
group!(HALF: v12.shader_float16);
group!(DOUBLE: core.shader_float64);
group!(FLOAT_ATOMIC_ADD: float_atomics.shader_buffer_float32_atomic_add);
group!(DOUBLE_ATOMIC_ADD: float_atomics.shader_buffer_float64_atomic_add);
group!(DOT_PRODUCT: dot_product.shader_integer_dot_product);
group!(FMA_HALF: fma.shader_fma_float16);
group!(FMA_FLOAT: fma.shader_fma_float32);
group!(FMA_DOUBLE: fma.shader_fma_float64);
group!(GLOBAL_INT64_ATOMICS: v12.shader_buffer_int64_atomics);
group!(LOCAL_INT64_ATOMICS: v12.shader_shared_int64_atomics);
group!(PLACED_MAPPING: placed.memory_map_placed);
group!(STATISTICS: statistics.pipeline_executable_info);
group!(DEVICE_SCOPE: v12.vulkan_memory_model_device_scope);
group!(IMAGES: core.shader_storage_image_extended_formats);
group!(WRITE_WITHOUT_FORMAT: core.shader_storage_image_write_without_format);
group!(DESCRIPTOR_INDEXING:
    core.shader_sampled_image_array_dynamic_indexing,
    core.shader_storage_image_array_dynamic_indexing,
    v12.shader_uniform_texel_buffer_array_dynamic_indexing,
    v12.shader_storage_texel_buffer_array_dynamic_indexing,
    v12.shader_sampled_image_array_non_uniform_indexing,
    v12.shader_storage_image_array_non_uniform_indexing,
    v12.shader_uniform_texel_buffer_array_non_uniform_indexing,
    v12.shader_storage_texel_buffer_array_non_uniform_indexing,
    v12.descriptor_binding_sampled_image_update_after_bind,
    v12.descriptor_binding_storage_image_update_after_bind,
    v12.descriptor_binding_uniform_texel_buffer_update_after_bind,
    v12.descriptor_binding_storage_texel_buffer_update_after_bind,
    v12.descriptor_binding_update_unused_while_pending, v12.descriptor_binding_partially_bound,
    v12.runtime_descriptor_array,
);
group!(SPARSE_BUFFERS: core.sparse_binding);
group!(READ_WRITE_IMAGES: core.shader_storage_image_read_without_format);
group!(SUBGROUPS: v12.shader_subgroup_extended_types);
group!(SIZE_CONTROL: size_control.subgroup_size_control, size_control.compute_full_subgroups);
group!(EXPLICIT_LAYOUT:
    layout.workgroup_memory_explicit_layout, layout.workgroup_memory_explicit_layout8_bit_access,
    layout.workgroup_memory_explicit_layout16_bit_access,
);
group!(RECONVERGENCE: reconvergence.shader_maximal_reconvergence);

/// The features and extensions to enable, and the resulting capabilities.
#[derive(Clone)]
pub struct Selection {
    pub features: FeatureChain,
    pub extensions: Vec<&'static CStr>,
    pub target: Target,
    /// Whether the sub-group size varies unless a pipeline pins it.
    pub pins_subgroups: bool,
    /// Whether any whole pages of the host can be imported.
    pub imports_host_memory: bool,
    /// Whether a buffer can span several allocations.
    pub has_sparse_buffers: bool,
    /// Whether imported pages can also be mapped at a second address.
    pub aliases_host_pages: bool,
    /// Whether device memory can be mapped at any page of the host's address space.
    pub places_mappings: bool,
}

/// Selects every useful feature. The error names a required feature that is missing.
pub fn select_features(device: &Physical) -> Result<Selection, &'static str> {
    if let Some(name) = (REQUIRED.missing)(&device.features) {
        return Err(name);
    }
    let mut features = FeatureChain::required();
    let mut enable = |group: Group, is_useful: bool| {
        let is_enabled = is_useful && (group.missing)(&device.features).is_none();
        if is_enabled {
            (group.set)(&mut features, TRUE);
        }
        is_enabled
    };

    let [half, float, double] = select_float_controls(device);
    let images = enable(IMAGES, true);
    let write_without_format = enable(WRITE_WITHOUT_FORMAT, images);
    // The image behind a handle may have any format.
    let descriptor_indexing = enable(DESCRIPTOR_INDEXING, write_without_format);
    let varies = device.size_control.min_subgroup_size != device.size_control.max_subgroup_size;
    let can_pin =
        device.size_control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
    let pins_subgroups = enable(SIZE_CONTROL, varies && can_pin);
    let subgroups = enable(SUBGROUPS, has_subgroup_operations(device) && pins_subgroups == varies);
    // A sparse buffer cannot be mapped, which would defeat unified memory.
    let can_bind_sparse = device.queue_families.iter().all(|family| {
        !family.queue_flags.contains(vk::QueueFlags::COMPUTE)
            || family.queue_flags.contains(vk::QueueFlags::SPARSE_BINDING)
    });
    let has_sparse_buffers =
        enable(SPARSE_BUFFERS, can_bind_sparse && !device.policy.has_unified_memory);
    let float_atomic_add = enable(FLOAT_ATOMIC_ADD, true);
    let integer_dot_product = enable(DOT_PRODUCT, true);
    let limits = &device.core.limits;
    // The library reads a float's bits as an integer of the same size.
    let (int64, narrow_integers) = (enable(INT64, true), enable(NARROW_INTEGERS, true));
    let (has_half, has_double) = (enable(HALF, narrow_integers), enable(DOUBLE, int64));
    let int64_atomics = enable(GLOBAL_INT64_ATOMICS, int64);
    // Without the arithmetic, SPIR-V does not allow casting two words to a pointer to a narrow type.
    let storage_16_bit = enable(STORAGE_16_BIT, narrow_integers);
    let storage_8_bit = enable(STORAGE_8_BIT, storage_16_bit);
    // NVIDIA's plain `Fma` is fused already.
    let fma_instruction = [(FMA_HALF, has_half), (FMA_FLOAT, true), (FMA_DOUBLE, has_double)]
        .map(|(group, has_type)| enable(group, has_type && !device.is_nvidia()));
    let statistics = enable(STATISTICS, true);
    let placement = device.query_extension(ext::map_memory_placed::NAME).map(
        |placed: vk::PhysicalDeviceMapMemoryPlacedPropertiesEXT| {
            placed.min_placed_memory_map_alignment
        },
    );
    let places_mappings =
        enable(PLACED_MAPPING, placement.is_some_and(|alignment| alignment <= get_page_size()));
    let device_features = DeviceFeatures {
        half: has_half.then_some(half),
        float,
        double: has_double.then_some(double),
        emulates_double: false,
        fma_instruction,
        int64,
        narrow_integers,
        min_storage_bytes: 4 >> (u32::from(storage_16_bit) + u32::from(storage_8_bit)),
        int64_atomics,
        local_int64_atomics: enable(LOCAL_INT64_ATOMICS, int64_atomics),
        device_scope: enable(DEVICE_SCOPE, true),
        float_atomic_add,
        double_atomic_add: enable(DOUBLE_ATOMIC_ADD, float_atomic_add && has_double),
        integer_dot_product,
        accelerates_dot_product: integer_dot_product && accelerates_dot_product(device),
        images,
        descriptor_indexing,
        write_without_format,
        read_write_images: enable(READ_WRITE_IMAGES, images),
        opencl_version: if subgroups { 310 } else { 300 },
        subgroup_size: subgroups.then_some(device.v11.subgroup_size),
        subgroup_size_range: pins_subgroups.then_some([
            device.size_control.min_subgroup_size,
            device.size_control.max_subgroup_size,
        ]),
        // Vulkan does not promise it, but NVIDIA's warp schedulers are fair.
        subgroup_forward_progress: device.find_hardware_vendor() == Some(super::Vendor::Nvidia),
        api_extensions: Vec::new(),
        explicit_workgroup_layout: enable(EXPLICIT_LAYOUT, narrow_integers),
        maximal_reconvergence: enable(RECONVERGENCE, true),
        filters_images: descriptor_indexing
            && device.policy.has_precise_samplers
            && formats::filters_required(device),
        push_constant_bytes: limits.max_push_constants_size.min(256),
        local_memory_bytes: limits.max_compute_shared_memory_size,
        embedded: false,
    };
    let mut workarounds = Workarounds::for_driver(device.identify_driver());
    if device.policy.simulates_discrete {
        workarounds.extend(Driver::FOR_GPUS.map(Workarounds::for_driver));
    }
    let [half, float, double] = std::array::from_fn(|width| FloatBehavior {
        denormals: [half, float, double][width].preserve_denormals,
        fused_fma: fma_instruction[width],
        ..Default::default()
    });
    let behavior = MeasuredBehavior { half, float, double, ..Default::default() };
    let mut target = Target {
        features: device_features,
        behavior,
        tuning: Tuning {
            cpu: device.policy.tunes_for_cpu,
            real_calls: device.honors_dont_inline(),
            wide_multiply: device.is_nvidia() || device.policy.simulates_discrete,
        },
        workarounds,
        checked: false,
    };
    if crate::settings::get().emulates_double {
        target.emulate_missing_double();
    }

    let import_unit = device.host_import.min_imported_host_pointer_alignment;
    let imports_host_memory = (1..=get_page_size()).contains(&import_unit);
    // AMD's kernel driver imports only private pages, which cannot be mapped twice.
    let aliases_host_pages =
        imports_host_memory && device.find_hardware_vendor() != Some(super::Vendor::Amd);
    let extensions = [
        (khr::workgroup_memory_explicit_layout::NAME, target.features.explicit_workgroup_layout),
        (khr::shader_maximal_reconvergence::NAME, target.features.maximal_reconvergence),
        (ext::shader_atomic_float::NAME, float_atomic_add),
        (khr::shader_integer_dot_product::NAME, integer_dot_product),
        (ext::map_memory_placed::NAME, places_mappings),
        (khr::map_memory2::NAME, places_mappings),
        (shader_fma::NAME, fma_instruction.contains(&true)),
        (khr::pipeline_executable_properties::NAME, statistics),
        (ext::subgroup_size_control::NAME, pins_subgroups),
        (ext::external_memory_host::NAME, imports_host_memory),
        (khr::portability_subset::NAME, device.has_extension(khr::portability_subset::NAME)),
    ];
    let extensions = extensions.iter().filter(|entry| entry.1).map(|entry| entry.0);
    let extensions = extensions.chain(device.list_external_handle_extensions()).collect();
    Ok(Selection {
        features,
        extensions,
        target,
        pins_subgroups,
        imports_host_memory,
        has_sparse_buffers,
        aliases_host_pages,
        places_mappings,
    })
}

fn accelerates_dot_product(device: &Physical) -> bool {
    let properties: Option<vk::PhysicalDeviceShaderIntegerDotProductProperties> =
        device.query_extension(khr::shader_integer_dot_product::NAME);
    properties.is_some_and(|properties| {
        properties.integer_dot_product4x8_bit_packed_signed_accelerated == TRUE
            && properties.integer_dot_product4x8_bit_packed_unsigned_accelerated == TRUE
    })
}

fn has_subgroup_operations(device: &Physical) -> bool {
    use vk::SubgroupFeatureFlags as Flags;
    let needed = Flags::BASIC | Flags::VOTE | Flags::BALLOT | Flags::SHUFFLE | Flags::ARITHMETIC;
    device.v11.subgroup_supported_operations.contains(needed)
        && device.v11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
}

/// The execution modes for half, float and double. Some devices need one mode for several widths.
fn select_float_controls(device: &Physical) -> [FloatControls; 3] {
    let v12 = &device.v12;
    // NVIDIA rounds floats to even anyway, and requesting the mode makes every division slow.
    let omits_float_rounding = device.is_nvidia();
    let tied = |independence, [half, float, double]: [vk::Bool32; 3]| match independence {
        vk::ShaderFloatControlsIndependence::ALL => [half, float, double],
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => [half & double, float, half & double],
        _ => [half & float & double; 3],
    };
    let special = [
        v12.shader_signed_zero_inf_nan_preserve_float16,
        v12.shader_signed_zero_inf_nan_preserve_float32,
        v12.shader_signed_zero_inf_nan_preserve_float64,
    ];
    let rounding = [
        v12.shader_rounding_mode_rte_float16,
        if omits_float_rounding { vk::FALSE } else { v12.shader_rounding_mode_rte_float32 },
        v12.shader_rounding_mode_rte_float64,
    ];
    let denormals = [
        v12.shader_denorm_preserve_float16,
        v12.shader_denorm_preserve_float32,
        v12.shader_denorm_preserve_float64,
    ];
    let rounding = tied(v12.rounding_mode_independence, rounding);
    let denormals = tied(v12.denorm_behavior_independence, denormals);
    std::array::from_fn(|width| FloatControls {
        preserve_special_values: special[width] == TRUE,
        round_to_even: rounding[width] == TRUE,
        preserve_denormals: denormals[width] == TRUE,
    })
}

impl FeatureChain {
    /// Only those without which a device is unusable.
    fn required() -> FeatureChain {
        let mut features = FeatureChain::default();
        (REQUIRED.set)(&mut features, TRUE);
        features
    }

    /// The required features, and those of the integer types that `self` has.
    pub fn keep_integer_types_only(&self) -> FeatureChain {
        let mut features = FeatureChain::required();
        for group in [INT64, NARROW_INTEGERS, STORAGE_16_BIT, STORAGE_8_BIT] {
            (group.set)(&mut features, (group.missing)(self).is_none().into());
        }
        features
    }

    /// Chains the structures of the extensions for which `has` holds.
    pub fn chain(&mut self, has: impl Fn(&CStr) -> bool) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.core)
            .push_next(&mut self.v11)
            .push_next(&mut self.v12);
        if has(khr::workgroup_memory_explicit_layout::NAME) {
            chain = chain.push_next(&mut self.layout);
        }
        if has(khr::shader_maximal_reconvergence::NAME) {
            chain = chain.push_next(&mut self.reconvergence);
        }
        if has(ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut self.float_atomics);
        }
        if has(khr::shader_integer_dot_product::NAME) {
            chain = chain.push_next(&mut self.dot_product);
        }
        if has(ext::subgroup_size_control::NAME) {
            chain = chain.push_next(&mut self.size_control);
        }
        if has(ext::map_memory_placed::NAME) {
            chain = chain.push_next(&mut self.placed);
        }
        if has(shader_fma::NAME) {
            chain = chain.push_next(&mut self.fma);
        }
        if has(khr::pipeline_executable_properties::NAME) {
            chain = chain.push_next(&mut self.statistics);
        }
        chain
    }
}
