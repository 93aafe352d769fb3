//! Device profiles: the features and limits of GPUs to which another device can be masked down.
//!
//! The values are those that Mesa 26.3 reports for each GPU. None of these GPUs has doubles.
//! Every profile also omits float atomics and dot products, which vulcl expands.

use super::features::{self, FeatureChain};
use super::physical::Physical;
use ash::vk;
use vulcl_compiler::Target;

pub struct Profile {
    /// As in `VULCL_FORCE` and `vulcl compile --profile`.
    pub name: &'static str,
    int64: bool,
    narrow_integers: bool,
    narrow_storage: bool,
    half: bool,
    global_int64_atomics: bool,
    descriptor_indexing: bool,
    write_without_format: bool,
    max_storage_images: u32,
    read_write_images: bool,
    subgroup_size: Option<u32>,
    /// False where multiply-add is unfused and float denormals are flushed.
    ieee_float: bool,
    imports_host_memory: bool,
    has_cached_memory: bool,
    places_mappings: bool,
    /// Whether its systems give a process 39 address bits.
    has_small_address_space: bool,
    local_memory_bytes: u32,
    max_work_group_size: u32,
    max_image_size: u32,
    max_allocation_bytes: u64,
}

const RASPBERRY_PI_5: Profile = Profile {
    name: "raspberry-pi-5",
    int64: false,
    narrow_integers: true,
    narrow_storage: true,
    half: true,
    global_int64_atomics: false,
    descriptor_indexing: false,
    write_without_format: false,
    max_storage_images: 4,
    read_write_images: true,
    subgroup_size: Some(16),
    ieee_float: true,
    imports_host_memory: false,
    has_cached_memory: false,
    places_mappings: false,
    has_small_address_space: true,
    local_memory_bytes: 32 << 10,
    max_work_group_size: 256,
    max_image_size: 7680,
    max_allocation_bytes: 1 << 30,
};

const MALI_G52: Profile = Profile {
    name: "mali-g52",
    int64: true,
    half: false,
    write_without_format: true,
    max_storage_images: 32,
    subgroup_size: Some(8),
    places_mappings: true,
    max_image_size: 65_536,
    max_allocation_bytes: u32::MAX as u64,
    ..RASPBERRY_PI_5
};

pub const PROFILES: [Profile; 5] = [
    Profile {
        name: "raspberry-pi-4",
        narrow_integers: false,
        half: false,
        subgroup_size: None,
        max_image_size: 4096,
        ..RASPBERRY_PI_5
    },
    RASPBERRY_PI_5,
    Profile {
        name: "adreno-618",
        narrow_storage: false,
        half: true,
        descriptor_indexing: true,
        subgroup_size: Some(128),
        ieee_float: false,
        has_cached_memory: true,
        max_image_size: 16_384,
        ..MALI_G52
    },
    MALI_G52,
    Profile {
        name: "iris-xe",
        half: true,
        global_int64_atomics: true,
        descriptor_indexing: true,
        read_write_images: false,
        subgroup_size: Some(32),
        imports_host_memory: true,
        has_small_address_space: false,
        has_cached_memory: true,
        local_memory_bytes: 48 << 10,
        max_work_group_size: 1024,
        max_image_size: 16_384,
        ..MALI_G52
    },
];

impl Profile {
    /// Removes from `device` what the profile lacks. The sub-group size stays the device's own.
    pub(super) fn mask_device(&self, device: &mut Physical) {
        self.mask_features(&mut device.features);
        if !self.imports_host_memory {
            device.host_import = Default::default();
        }
        if !self.has_cached_memory {
            let types = device.memory.0.memory_types.iter_mut();
            types.for_each(|ty| ty.property_flags &= !vk::MemoryPropertyFlags::HOST_CACHED);
            device.policy.has_unified_memory = false;
        }
        // A CPU's device addresses are host pointers, and need the host's own address space.
        if self.has_small_address_space && device.kind() != crate::DeviceKind::Cpu {
            device.policy.svm_address_range = Some(crate::os::UNUSED_ADDRESS_RANGES[1]);
        }
        device.policy.has_watchdog = true;
        device.policy.assumes_unfused_float = !self.ieee_float;
        device.max_block_bytes = device.max_block_bytes.min(self.max_allocation_bytes);
        device.limit_work_group_size(self.max_work_group_size);
        let limits = &mut device.core.limits;
        limits.max_compute_shared_memory_size =
            limits.max_compute_shared_memory_size.min(self.local_memory_bytes);
        limits.max_per_stage_descriptor_storage_images =
            limits.max_per_stage_descriptor_storage_images.min(self.max_storage_images);
        limits.max_image_dimension1_d = limits.max_image_dimension1_d.min(self.max_image_size);
        limits.max_image_dimension2_d = limits.max_image_dimension2_d.min(self.max_image_size);
    }

    fn mask_features(&self, features: &mut FeatureChain) {
        let groups = [
            (features::INT64, self.int64),
            (features::NARROW_INTEGERS, self.narrow_integers),
            (features::STORAGE_8_BIT, self.narrow_storage),
            (features::STORAGE_16_BIT, self.narrow_storage),
            (features::HALF, self.half),
            (features::DOUBLE, false),
            (features::FLOAT_ATOMIC_ADD, false),
            (features::DOT_PRODUCT, false),
            (features::GLOBAL_INT64_ATOMICS, self.global_int64_atomics),
            (features::LOCAL_INT64_ATOMICS, false),
            (features::DESCRIPTOR_INDEXING, self.descriptor_indexing),
            (features::WRITE_WITHOUT_FORMAT, self.write_without_format),
            (features::READ_WRITE_IMAGES, self.read_write_images),
            (features::PLACED_MAPPING, self.places_mappings),
            (features::SUBGROUPS, self.subgroup_size.is_some()),
        ];
        for (group, _) in groups.into_iter().filter(|&(_, is_present)| !is_present) {
            (group.set)(features, vk::FALSE);
        }
    }

    /// The compiler's target for this GPU, with only what Vulkan guarantees of its arithmetic.
    pub fn create_target(&self) -> Target {
        let mut target = Target { behavior: Default::default(), ..Target::generic() };
        let features = &mut target.features;
        features.int64 = self.int64;
        features.narrow_integers = self.narrow_integers;
        features.min_storage_bytes =
            if self.narrow_storage && self.narrow_integers { 1 } else { 4 };
        features.half = features.half.filter(|_| self.half);
        features.double = None;
        (features.float_atomic_add, features.double_atomic_add) = (false, false);
        (features.integer_dot_product, features.accelerates_dot_product) = (false, false);
        features.int64_atomics = self.global_int64_atomics;
        features.local_int64_atomics = false;
        features.descriptor_indexing = self.descriptor_indexing;
        features.filters_images = self.descriptor_indexing;
        features.write_without_format = self.write_without_format;
        features.read_write_images = self.read_write_images;
        features.subgroup_size = self.subgroup_size;
        features.explicit_workgroup_layout = self.narrow_integers;
        features.local_memory_bytes = self.local_memory_bytes;
        if crate::settings::get().emulates_double {
            target.emulate_missing_double();
        }
        target
    }
}
