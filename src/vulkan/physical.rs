//! The properties and features that Vulkan reports for a physical device.

use super::features::FeatureChain;
use super::memory_types::MemoryTypes;
use crate::DeviceKind;
use crate::os::{self, UnusedAddressRange};
use ash::{ext, khr, vk};
use std::ffi::CStr;
use vulcl_compiler::ir::Driver;

/// The structures of absent extensions are zero.
#[derive(Clone)]
pub struct Physical {
    pub instance: &'static ash::Instance,
    pub handle: vk::PhysicalDevice,
    extensions: Vec<vk::ExtensionProperties>,
    pub features: FeatureChain,
    pub core: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub size_control: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub host_import: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT<'static>,
    pub memory: MemoryTypes,
    pub queue_families: Vec<vk::QueueFamilyProperties>,
    /// The maximum size of both an allocation and a buffer.
    pub max_block_bytes: u64,
    /// The size limit of a sparse buffer. Zero if it is unknown.
    pub max_sparse_buffer_bytes: u64,
    pub policy: Policy,
}

/// How vulcl treats a device, where Vulkan's structures do not decide it alone.
#[derive(Clone, Default)]
pub struct Policy {
    /// Whether the compiler optimizes for a CPU.
    pub tunes_for_cpu: bool,
    /// Whether linear filtering is left to the device. A CPU's is too coarse for OpenCL.
    pub has_precise_samplers: bool,
    /// Whether the host accesses buffers without a copy.
    pub has_unified_memory: bool,
    /// Whether the host can map all device-local memory.
    pub has_resizable_bar: bool,
    /// The private memory of a work-item above which a GPU needs scratch memory.
    pub max_private_bytes: Option<u32>,
    /// Where SVM allocations are mapped on the host.
    pub svm_address_range: Option<UnusedAddressRange>,
    /// Whether a submission that runs for seconds loses the device.
    pub has_watchdog: bool,
    /// Whether the driver lowers the clock under a partial load, unless a CUDA context exists.
    pub lowers_clock: bool,
    /// How often the gate of a launch that is submitted ahead polls, if launches are.
    pub gate_poll_count: Option<u64>,
    /// Whether to take the code paths and workarounds of a discrete NVIDIA GPU.
    pub simulates_discrete: bool,
    /// Whether to use several streams on a device with one queue.
    pub simulates_streams: bool,
    /// Whether kernel arguments are specialized from the first launch on.
    pub specializes_eagerly: bool,
    /// Whether to treat float `Fma` as unfused and denormals as flushed, whatever is measured.
    pub assumes_unfused_float: bool,
    /// Whether to run no self-test, and assume only what Vulkan guarantees.
    pub skips_self_test: bool,
    /// Whether to treat float division and functions as a desktop GPU's, whatever is measured.
    pub assumes_desktop_float: bool,
}

impl Physical {
    pub fn query(
        instance: &'static ash::Instance,
        handle: vk::PhysicalDevice,
        core: vk::PhysicalDeviceProperties,
    ) -> Physical {
        let mut device = Physical {
            instance,
            handle,
            // SAFETY: the handle is the instance's.
            extensions: unsafe { instance.enumerate_device_extension_properties(handle) }
                .unwrap_or_default(),
            // SAFETY: likewise.
            memory: MemoryTypes(unsafe { instance.get_physical_device_memory_properties(handle) }),
            // SAFETY: likewise.
            queue_families: unsafe { instance.get_physical_device_queue_family_properties(handle) },
            max_block_bytes: 0,
            max_sparse_buffer_bytes: 0,
            policy: Policy::default(),
            core,
            features: FeatureChain::default(),
            v11: Default::default(),
            v12: Default::default(),
            size_control: Default::default(),
            host_import: Default::default(),
        };
        device.v11 = device.query_properties();
        device.v12 = device.query_properties();
        device.size_control =
            device.query_extension(ext::subgroup_size_control::NAME).unwrap_or_default();
        device.host_import =
            device.query_extension(ext::external_memory_host::NAME).unwrap_or_default();
        let buffers = device
            .query_extension::<vk::PhysicalDeviceMaintenance4Properties>(khr::maintenance4::NAME);
        device.max_block_bytes = buffers
            .map_or(u64::MAX, |buffers| buffers.max_buffer_size)
            .min(device.v11.max_memory_allocation_size);
        device.max_sparse_buffer_bytes = buffers
            .map_or(0, |buffers| buffers.max_buffer_size)
            .min(core.limits.sparse_address_space_size);

        let mut features = FeatureChain::default();
        let mut chain = features.chain(|name| device.has_extension(name));
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(handle, &mut chain) };
        features.core = chain.features;
        device.features = features;
        let is_cpu = device.kind() == DeviceKind::Cpu;
        device.policy = Policy {
            tunes_for_cpu: is_cpu,
            has_precise_samplers: !is_cpu,
            has_unified_memory: device.kind() != DeviceKind::DiscreteGpu
                && device.memory.is_unified(),
            has_resizable_bar: device.memory.has_resizable_bar(),
            // About 0.2 ms. Vulkan does not promise that a running shader sees the host's writes.
            gate_poll_count: (device.is_nvidia() && device.memory.has_resizable_bar())
                .then_some(800),
            lowers_clock: device.is_nvidia(),
            has_watchdog: !is_cpu && !device.is_nvidia(),
            // On Arc, a thread of eight invocations has 256 KiB, which includes spills.
            max_private_bytes: (device.v12.driver_id == vk::DriverId::INTEL_OPEN_SOURCE_MESA)
                .then_some(16 << 10),
            svm_address_range: os::find_unused_address_range(),
            ..Policy::default()
        };
        if device.v12.driver_id == vk::DriverId::MESA_TURNIP {
            // Turnip exits the process if a shader with a barrier cannot keep a whole group resident.
            // At the deepest branch nesting only four waves of 64 are.
            device.limit_work_group_size(256);
        }
        device
    }

    pub fn limit_work_group_size(&mut self, max_size: u32) {
        let limits = &mut self.core.limits;
        let sizes = limits.max_compute_work_group_size.iter_mut();
        for size in sizes.chain([&mut limits.max_compute_work_group_invocations]) {
            *size = max_size.min(*size);
        }
    }

    pub fn has_extension(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|entry| entry.extension_name_as_c_str() == Ok(extension))
    }

    fn query_properties<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> T {
        let mut properties = T::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        // SAFETY: callers ask only for structures that the device knows.
        unsafe { self.instance.get_physical_device_properties2(self.handle, &mut chain) };
        properties
    }

    pub fn query_extension<T: vk::ExtendsPhysicalDeviceProperties2 + Default>(
        &self,
        name: &CStr,
    ) -> Option<T> {
        self.has_extension(name).then(|| self.query_properties())
    }

    /// Whether NVIDIA's driver may compile the shaders, as it does behind Venus in a virtual machine.
    pub fn is_nvidia(&self) -> bool {
        self.v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
            || self.v12.driver_id == vk::DriverId::MESA_VENUS
                && self.find_hardware_vendor() == Some(super::Vendor::Nvidia)
    }

    pub fn identify_driver(&self) -> Driver {
        match self.v12.driver_id {
            _ if self.is_nvidia() => Driver::Nvidia,
            vk::DriverId::MESA_AGXV => Driver::Honeykrisp,
            vk::DriverId::MESA_NVK => Driver::Nvk,
            vk::DriverId::MESA_TURNIP => Driver::Turnip,
            _ => self.parse_lavapipe_version().map_or(Driver::Other, Driver::Lavapipe),
        }
    }

    /// Other drivers inline every call.
    pub fn honors_dont_inline(&self) -> bool {
        const MIN_NVIDIA_VERSION: u32 = 570;
        self.is_nvidia() && self.core.driver_version >> 22 >= MIN_NVIDIA_VERSION
    }

    /// Mesa's major and minor version. Older releases of lavapipe report them only in `driverInfo`.
    pub fn parse_lavapipe_version(&self) -> Option<[u32; 2]> {
        (self.v12.driver_id == vk::DriverId::MESA_LLVMPIPE).then_some(())?;
        let info = convert_to_string(self.v12.driver_info_as_c_str());
        let mut numbers = info.strip_prefix("Mesa ")?.split('.').map(|part| part.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    }

    pub fn kind(&self) -> DeviceKind {
        match self.core.device_type {
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        }
    }
}

pub fn convert_to_string<E>(string: Result<&CStr, E>) -> String {
    string.unwrap_or_default().to_string_lossy().into_owned()
}
