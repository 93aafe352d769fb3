//! A minimal Vulkan application that exports mapped memory. Its objects are never destroyed.

use crate::support::*;
use ash::vk;

pub struct VulkanExporter {
    instance: ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: ash::Device,
}

pub struct ExportedMemory {
    pub fd: i32,
    pub words: &'static mut [u32],
}

impl VulkanExporter {
    /// Opens the Vulkan device behind `device`.
    pub fn new(device: Device) -> Result<VulkanExporter> {
        let uuid = device.get_info_list::<u8>(ext::CL_DEVICE_UUID)?;
        let mut extensions = vec![ash::khr::external_memory_fd::NAME.as_ptr()];
        if device.supports("cl_khr_external_memory_dma_buf")? {
            extensions.push(ash::ext::external_memory_dma_buf::NAME.as_ptr());
        }
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        // SAFETY: each structure is complete, and the loader stays loaded.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().unwrap()));
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).unwrap();
            let mut devices = instance.enumerate_physical_devices().unwrap().into_iter();
            let physical_device = devices.find(|&device| {
                let mut ids = vk::PhysicalDeviceIDProperties::default();
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
                instance.get_physical_device_properties2(device, &mut properties);
                uuid == ids.device_uuid
            });
            let physical_device = physical_device.expect("no Vulkan device has CL_DEVICE_UUID");
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(physical_device, &info, None).unwrap();
            Ok(VulkanExporter { instance, physical_device, device })
        }
    }

    /// Returns `None` if the device cannot export `handle_type`.
    pub fn export_buffer(
        &self,
        size: u64,
        handle_type: vk::ExternalMemoryHandleTypeFlags,
    ) -> Option<ExportedMemory> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
        let query =
            vk::PhysicalDeviceExternalBufferInfo::default().usage(usage).handle_type(handle_type);
        let mut result = vk::ExternalBufferProperties::default();
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle_type);
        let info = vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external);
        // SAFETY: each structure is complete.
        let requirements = unsafe {
            self.instance.get_physical_device_external_buffer_properties(
                self.physical_device,
                &query,
                &mut result,
            );
            let features = result.external_memory_properties.external_memory_features;
            features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE).then_some(())?;
            self.device
                .get_buffer_memory_requirements(self.device.create_buffer(&info, None).unwrap())
        };
        Some(self.export_memory(requirements, handle_type))
    }

    /// Exports a linear `R32_UINT` image as an opaque fd. Also returns its row pitch in bytes.
    pub fn export_image(&self, width: u32, height: u32) -> (ExportedMemory, usize) {
        let handle_type = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(handle_type);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R32_UINT)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::LINEAR)
            .usage(vk::ImageUsageFlags::TRANSFER_DST)
            .push_next(&mut external);
        let subresource = vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        // SAFETY: each structure is complete.
        let (requirements, layout) = unsafe {
            let image = self.device.create_image(&info, None).unwrap();
            (
                self.device.get_image_memory_requirements(image),
                self.device.get_image_subresource_layout(image, subresource),
            )
        };
        (self.export_memory(requirements, handle_type), layout.row_pitch as usize)
    }

    fn export_memory(
        &self,
        requirements: vk::MemoryRequirements,
        handle_type: vk::ExternalMemoryHandleTypeFlags,
    ) -> ExportedMemory {
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        // SAFETY: each structure is complete, and the mapping is never freed.
        unsafe {
            let types = self
                .instance
                .get_physical_device_memory_properties(self.physical_device)
                .memory_types;
            let index = (0..32).find(|&index| {
                requirements.memory_type_bits >> index & 1 != 0
                    && types[index as usize].property_flags.contains(flags)
            });
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(requirements.size)
                .memory_type_index(index.expect("no exportable memory type is host-coherent"))
                .push_next(&mut export);
            let memory = self.device.allocate_memory(&info, None).unwrap();
            let mapping =
                self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
            let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(handle_type);
            let functions = ash::khr::external_memory_fd::Device::new(&self.instance, &self.device);
            ExportedMemory {
                fd: functions.get_memory_fd(&info).unwrap(),
                words: std::slice::from_raw_parts_mut(
                    mapping.cast(),
                    requirements.size as usize / 4,
                ),
            }
        }
    }
}
