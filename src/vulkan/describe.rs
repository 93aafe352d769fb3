//! Derives the OpenCL properties of a Vulkan device.

use super::features::Selection;
use super::formats;
use super::physical::{Physical, convert_to_string};
use crate::{DeviceKind, ImageLimits, Properties};
use ash::{ext, vk};

impl Physical {
    pub fn describe_properties(&self, selection: &Selection, vulkan_index: usize) -> Properties {
        let (core, v11, limits) = (&self.core, &self.v11, &self.core.limits);
        let (global_memory_bytes, max_allocation_bytes) =
            self.compute_memory_sizes(selection.has_sparse_buffers);
        let coarse_grain_svm =
            self.kind() == DeviceKind::Cpu || self.policy.svm_address_range.is_some();
        let max_local_size = limits.max_compute_work_group_size.map(|size| size.min(1024));
        let version = core.api_version;
        let pci = self
            .query_extension::<vk::PhysicalDevicePCIBusInfoPropertiesEXT>(ext::pci_bus_info::NAME);
        let driver = [self.v12.driver_name_as_c_str(), self.v12.driver_info_as_c_str()];
        Properties {
            vulkan_index,
            name: convert_to_string(core.device_name_as_c_str()),
            kind: self.kind(),
            vendor: self.describe_vendor(selection.target.features.subgroup_size),
            driver: driver.map(convert_to_string).join(" "),
            vulkan_version: [vk::api_version_major, vk::api_version_minor, vk::api_version_patch]
                .map(|part| part(version)),
            device_uuid: v11.device_uuid,
            driver_uuid: v11.driver_uuid,
            luid: (v11.device_luid_valid == vk::TRUE)
                .then_some((v11.device_luid, v11.device_node_mask)),
            pci_address: pci.map(|at| [at.pci_domain, at.pci_bus, at.pci_device, at.pci_function]),
            compute_units: self
                .count_compute_units(&convert_to_string(core.device_name_as_c_str())),
            // A local size that the runtime chooses may have a whole group on axis 0.
            max_work_group_size: limits.max_compute_work_group_invocations.min(max_local_size[0]),
            max_local_size,
            simd_width: v11.subgroup_size,
            local_memory_bytes: limits.max_compute_shared_memory_size.into(),
            global_memory_bytes,
            max_allocation_bytes,
            unified_memory: self.policy.has_unified_memory,
            coarse_grain_svm,
            fine_grain_svm: coarse_grain_svm
                && (selection.aliases_host_pages || selection.places_mappings),
            external_handles: self.query_external_handles(),
            timer_resolution_ns: limits.timestamp_period.ceil().max(1.0) as u64,
            images: selection.target.features.images.then(|| self.compute_image_limits(selection)),
        }
    }

    /// The size of global memory, and of the largest buffer.
    fn compute_memory_sizes(&self, has_sparse_buffers: bool) -> (u64, u64) {
        let local = self.memory.get_local_heap_size();
        // Many drivers limit a buffer to 4 GiB, and a block includes padding.
        let mut largest = self.max_block_bytes.min(local).min(4 << 30);
        if has_sparse_buffers {
            // The sum is at least a quarter after the padding is subtracted.
            largest = largest.max(self.max_sparse_buffer_bytes.min(local / 4 + (3 << 20)));
        }
        let largest = (largest & !0xf_ffff).saturating_sub(2 << 20);
        // OpenCL requires buffers of 1 GiB, or of a quarter of global memory.
        (if largest < 1 << 30 { local.min(4 * largest) } else { local }, largest)
    }

    fn compute_image_limits(&self, selection: &Selection) -> ImageLimits {
        /// An image's handle has 16 bits for each of its first two sizes.
        const HANDLE_LIMIT: u32 = 1 << 16;
        const MAX_ARGUMENTS: u32 = 128;
        let limits = &self.core.limits;
        let side =
            limits.max_image_dimension1_d.min(limits.max_image_dimension2_d).min(HANDLE_LIMIT);
        // Applications expect the largest image of 4-byte pixels to fit. Drivers pad its rows.
        let rows_that_fit =
            (self.compute_memory_sizes(false).1 / (4 * u64::from(side))) as u32 / 1024 * 1024;
        ImageLimits {
            max_width: side,
            max_height_2d: side.min(rows_that_fit.max(ImageLimits::FULL_PROFILE_SIDE)),
            max_size_3d: limits.max_image_dimension3_d.min(HANDLE_LIMIT),
            max_layers: limits.max_image_array_layers.min(HANDLE_LIMIT),
            max_buffer_pixels: limits.max_texel_buffer_elements.min(1 << 27),
            max_arguments: [
                limits.max_per_stage_descriptor_sampled_images,
                limits.max_per_stage_descriptor_storage_images,
            ]
            .map(|limit| {
                if selection.target.features.descriptor_indexing {
                    MAX_ARGUMENTS
                } else {
                    limit.min(MAX_ARGUMENTS)
                }
            }),
            buffer_alignment: 1,
            formats: formats::list_supported_formats(
                self,
                selection.target.features.filters_images,
            ),
        }
    }
}
