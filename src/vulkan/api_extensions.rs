//! The extensions of the host API. Those of the language come from the compiler, which defines a
//! macro for both kinds.

use super::external::{ExternalHandleSupport, MemoryHandleType, SemaphoreHandleType};
use super::{Properties, Vendor};
use vulcl_compiler::Feature;

const V1: [u32; 3] = [1, 0, 0];

/// The API extensions that every device supports.
const COMMON_EXTENSIONS: &[(&str, [u32; 3])] = &[
    ("cl_ext_buffer_device_address", [1, 0, 2]),
    ("cl_khr_command_buffer", V1),
    ("cl_khr_create_command_queue", V1),
    ("cl_khr_device_uuid", V1),
    ("cl_khr_extended_versioning", V1),
    ("cl_khr_gl_event", V1),
    ("cl_khr_gl_sharing", V1),
    ("cl_khr_icd", V1),
    ("cl_khr_il_program", V1),
    ("cl_khr_semaphore", V1),
    ("cl_khr_spirv_linkonce_odr", V1),
    ("cl_khr_spirv_no_integer_wrap_decoration", V1),
    ("cl_khr_spirv_queries", V1),
    ("cl_khr_suggested_local_work_size", V1),
];

pub fn list_common_api_extensions() -> impl Iterator<Item = Feature> {
    COMMON_EXTENSIONS.iter().map(|&(name, version)| Feature { name, version })
}

impl Properties {
    pub fn list_api_extensions(&self) -> impl Iterator<Item = Feature> {
        let is_nvidia = self.vendor.reported == Some(Vendor::Nvidia);
        let ExternalHandleSupport { memory_types, semaphore_types, .. } = &self.external_handles;
        let has_memory = |ty| memory_types.contains(&ty);
        let has_semaphore = |ty| semaphore_types.contains(&ty);
        let optional = [
            ("cl_intel_unified_shared_memory", [1, 1, 0], self.coarse_grain_svm),
            ("cl_khr_external_memory", [1, 0, 1], !memory_types.is_empty()),
            ("cl_khr_external_memory_dma_buf", V1, has_memory(MemoryHandleType::DmaBuf)),
            ("cl_khr_external_memory_opaque_fd", V1, has_memory(MemoryHandleType::OpaqueFd)),
            ("cl_khr_external_semaphore", [1, 0, 1], !semaphore_types.is_empty()),
            (
                "cl_khr_external_semaphore_opaque_fd",
                V1,
                has_semaphore(SemaphoreHandleType::OpaqueFd),
            ),
            ("cl_khr_external_semaphore_sync_fd", V1, has_semaphore(SemaphoreHandleType::SyncFd)),
            ("cl_khr_pci_bus_info", V1, self.pci_address.is_some()),
            ("cl_nv_compiler_options", V1, is_nvidia),
            ("cl_nv_device_attribute_query", V1, is_nvidia),
            ("cl_nv_pragma_unroll", V1, is_nvidia),
        ];
        let supported = optional.into_iter().filter(|&(.., is_supported)| is_supported);
        list_common_api_extensions()
            .chain(supported.map(|(name, version, _)| Feature { name, version }))
    }
}
