//! Memory and semaphores that are shared with other drivers through file descriptors.
//!
//! Each import takes a duplicate of its descriptor, so a failure leaves the original untouched.

use super::block::Block;
use super::memory_types::DEVICE_LOCAL;
use super::physical::Physical;
use super::texture::query_linear_layout;
use super::{AllocationRef, Gpu, ResourceAccess, SemaphoreValue, Texture, call};
use crate::error::{Error, Result};
use crate::layout::{ImageShape, Pitches};
use crate::os;
use ash::vk::{self, ExternalMemoryFeatureFlags as MemoryFeature};
use ash::{ext, khr};
use std::cell::Cell;
use std::ffi::CStr;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use vulcl_compiler::ir::Workarounds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryHandleType {
    OpaqueFd,
    DmaBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SemaphoreHandleType {
    OpaqueFd,
    SyncFd,
}

impl MemoryHandleType {
    fn to_vulkan(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            Self::OpaqueFd => vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD,
            Self::DmaBuf => vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT,
        }
    }
}

impl SemaphoreHandleType {
    fn to_vulkan(self) -> vk::ExternalSemaphoreHandleTypeFlags {
        match self {
            Self::OpaqueFd => vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD,
            Self::SyncFd => vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD,
        }
    }
}

/// The handle types that a device supports.
#[derive(Clone, Debug)]
pub struct ExternalHandleSupport {
    /// Those that it can import as buffers.
    pub memory_types: Vec<MemoryHandleType>,
    /// Those that it can both import and export.
    pub semaphore_types: Vec<SemaphoreHandleType>,
    pub(crate) exports_opaque_memory: bool,
}

impl Physical {
    /// The device extensions behind [`ExternalHandleSupport`].
    pub(super) fn list_external_handle_extensions(&self) -> impl Iterator<Item = &'static CStr> {
        let names = [
            khr::external_memory_fd::NAME,
            ext::external_memory_dma_buf::NAME,
            khr::external_semaphore_fd::NAME,
        ];
        names.into_iter().filter(|name| self.has_extension(name))
    }

    pub(super) fn query_external_handles(&self) -> ExternalHandleSupport {
        let has_memory_feature = |handle_type: MemoryHandleType, feature| {
            let info = vk::PhysicalDeviceExternalBufferInfo::default()
                .usage(Block::BUFFER_USAGE)
                .handle_type(handle_type.to_vulkan());
            let mut result = vk::ExternalBufferProperties::default();
            // SAFETY: callers check the extension that defines the handle type.
            unsafe {
                self.instance.get_physical_device_external_buffer_properties(
                    self.handle,
                    &info,
                    &mut result,
                )
            };
            let features = result.external_memory_properties.external_memory_features;
            features.contains(feature) && !features.contains(MemoryFeature::DEDICATED_ONLY)
        };
        let has_semaphore_type = |handle_type: &SemaphoreHandleType| {
            use vk::ExternalSemaphoreFeatureFlags as Feature;
            let info = vk::PhysicalDeviceExternalSemaphoreInfo::default()
                .handle_type(handle_type.to_vulkan());
            let mut result = vk::ExternalSemaphoreProperties::default();
            // SAFETY: both handle types are part of Vulkan 1.1.
            unsafe {
                self.instance.get_physical_device_external_semaphore_properties(
                    self.handle,
                    &info,
                    &mut result,
                )
            };
            result.external_semaphore_features.contains(Feature::IMPORTABLE | Feature::EXPORTABLE)
        };
        let has_memory_fd = self.has_extension(khr::external_memory_fd::NAME);
        let memory_types = [
            (MemoryHandleType::OpaqueFd, has_memory_fd),
            (MemoryHandleType::DmaBuf, self.has_extension(ext::external_memory_dma_buf::NAME)),
        ];
        let memory_types = memory_types.into_iter().filter_map(|(handle_type, has_extension)| {
            (has_extension && has_memory_feature(handle_type, MemoryFeature::IMPORTABLE))
                .then_some(handle_type)
        });
        let semaphore_types =
            [SemaphoreHandleType::OpaqueFd, SemaphoreHandleType::SyncFd].into_iter().filter(|ty| {
                self.has_extension(khr::external_semaphore_fd::NAME) && has_semaphore_type(ty)
            });
        ExternalHandleSupport {
            memory_types: memory_types.collect(),
            semaphore_types: semaphore_types.collect(),
            exports_opaque_memory: has_memory_fd
                && has_memory_feature(MemoryHandleType::OpaqueFd, MemoryFeature::EXPORTABLE),
        }
    }
}

/// Where the memory of an external resource comes from.
#[derive(Clone, Copy)]
pub enum ExternalHandle<'a> {
    /// A new allocation that can be exported as an opaque fd.
    Export,
    Import(MemoryHandleType, BorrowedFd<'a>),
}

impl ExternalHandle<'_> {
    fn get_vulkan_type(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            ExternalHandle::Export => MemoryHandleType::OpaqueFd.to_vulkan(),
            ExternalHandle::Import(handle_type, _) => handle_type.to_vulkan(),
        }
    }
}

/// A resource with an allocation of its own, which another driver also uses.
#[derive(Clone)]
pub enum ExternalResource {
    Buffer(AllocationRef),
    Texture(Arc<Texture>),
}

/// The queue family that may access an [`ExternalResource`].
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Device,
    External,
}

impl ExternalResource {
    fn get_allocation(&self) -> &AllocationRef {
        match self {
            ExternalResource::Buffer(allocation) => allocation,
            ExternalResource::Texture(texture) => texture.get_allocation(),
        }
    }

    pub fn access_all(&self) -> ResourceAccess {
        self.get_allocation().access_all(true)
    }

    /// Returns an opaque fd and the allocation's size. It requires [`ExternalHandle::Export`].
    pub fn export_fd(&self) -> Result<(OwnedFd, u64)> {
        let block = self.get_allocation().get_block();
        let info = vk::MemoryGetFdInfoKHR::default()
            .memory(block.memory)
            .handle_type(MemoryHandleType::OpaqueFd.to_vulkan());
        // SAFETY: the memory was allocated for this export.
        let fd = call(|| unsafe { block.gpu.load_memory_fd_functions().get_memory_fd(&info) })?;
        // SAFETY: Vulkan returns a new descriptor.
        Ok((unsafe { OwnedFd::from_raw_fd(fd) }, block.allocation_size))
    }
}

impl Gpu {
    fn load_memory_fd_functions(&self) -> khr::external_memory_fd::Device {
        khr::external_memory_fd::Device::new(self.adapter.physical.instance, &self.device)
    }

    /// Returns a buffer of `size` bytes on external memory.
    pub fn allocate_external(
        &'static self,
        size: u64,
        handle: ExternalHandle,
    ) -> Result<AllocationRef> {
        let mut block = Block::new_empty(self);
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle.get_vulkan_type());
        let requirements =
            block.create_buffer(size, vk::BufferCreateInfo::default().push_next(&mut external))?;
        block.allocate_external_memory(handle, requirements, vk::Image::null())?;
        Ok(AllocationRef::from_block(block, 0))
    }
}

impl Block {
    /// Allocates the memory of the block's buffer, or else of an image. The allocation is dedicated
    /// to `dedicated_image` unless that is null.
    fn allocate_external_memory(
        &mut self,
        handle: ExternalHandle,
        requirements: vk::MemoryRequirements,
        dedicated_image: vk::Image,
    ) -> Result<()> {
        let gpu = self.gpu;
        let mut allocate = |info: vk::MemoryAllocateInfo, type_bits, flags| {
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(dedicated_image);
            let info = info.allocation_size(requirements.size).push_next(&mut dedicated);
            if self.buffer == vk::Buffer::null() {
                self.allocate_memory(info, type_bits, &[flags]).map(drop)
            } else {
                self.bind_new_memory(info, type_bits, &[flags]).map(drop)
            }
        };
        let mut type_bits = requirements.memory_type_bits;
        let ExternalHandle::Import(handle_type, fd) = handle else {
            gpu.ensure_address_space(requirements.size)?;
            let mut export =
                vk::ExportMemoryAllocateInfo::default().handle_types(handle.get_vulkan_type());
            let info = vk::MemoryAllocateInfo::default().push_next(&mut export);
            return allocate(info, type_bits, DEVICE_LOCAL);
        };
        if handle_type == MemoryHandleType::DmaBuf {
            let (functions, mut properties) = (gpu.load_memory_fd_functions(), Default::default());
            let raw_fd = std::os::fd::AsRawFd::as_raw_fd(&fd);
            // SAFETY: Vulkan validates the descriptor, and does not consume it.
            call(|| unsafe {
                functions.get_memory_fd_properties(handle_type.to_vulkan(), raw_fd, &mut properties)
            })?;
            type_bits &= properties.memory_type_bits;
        }
        // An opaque fd does not tell its memory type, so try each, the device-local ones first.
        // A failed probe costs a new device. That driver takes only the page size from the type,
        // and fails if it rounds the size up too far, so host memory's small pages come first.
        let needs_probe =
            gpu.adapter.target().workarounds.contains(Workarounds::FAILED_IMPORT_BREAKS_DEVICE);
        let preferred_flags =
            if needs_probe { vk::MemoryPropertyFlags::HOST_VISIBLE } else { DEVICE_LOCAL };
        let types = gpu.adapter.physical.memory.0.memory_types_as_slice();
        let mut indices =
            Vec::from_iter((0..types.len()).filter(|index| type_bits >> index & 1 != 0));
        indices.sort_by_key(|&index| !types[index].property_flags.contains(preferred_flags));
        let (info, vulkan_type) = (vk::MemoryAllocateInfo::default(), handle_type.to_vulkan());
        for index in indices {
            let probe = || {
                let info = info.allocation_size(requirements.size).memory_type_index(index as u32);
                gpu.import_probe.check_import(gpu.adapter, (vulkan_type, fd), info)
            };
            let import = |fd| {
                let mut import =
                    vk::ImportMemoryFdInfoKHR::default().handle_type(vulkan_type).fd(fd);
                allocate(info.push_next(&mut import), 1 << index, vk::MemoryPropertyFlags::empty())
            };
            let result = if needs_probe { probe() } else { Ok(()) }
                .and_then(|()| os::transfer_fd_duplicate(fd, import));
            // An import takes no device memory. NVIDIA reports any mismatch as the lack of it.
            if !matches!(result, Err(Error::InvalidHandle(_) | Error::OutOfDeviceMemory)) {
                return result;
            }
            log::debug!("Vulkan cannot import {fd:?} as memory type {index}: {result:?}");
        }
        let size = requirements.size;
        Err(Error::InvalidHandle(format!(
            "Vulkan cannot import {fd:?} as {size} bytes of {handle_type:?} memory"
        )))
    }
}

impl Texture {
    /// Creates a texture with optimal tiling, in a dedicated allocation.
    pub fn new_exportable(gpu: &'static Gpu, shape: ImageShape) -> Result<Texture> {
        let texture = Texture::new_external(gpu, shape, ExternalHandle::Export, |_| true)?;
        texture.ok_or_else(|| {
            Error::OutOfResources(format!("Vulkan cannot export an image of {shape:?}"))
        })
    }

    /// Returns `None` if Vulkan has no linear image of this shape, or has one with other `pitches`.
    pub fn import_linear(
        gpu: &'static Gpu,
        shape: ImageShape,
        handle_type: MemoryHandleType,
        fd: BorrowedFd,
        pitches: Option<Pitches>,
    ) -> Result<Option<Texture>> {
        // Vulkan imports a dma-buf as an image only with an explicit DRM format modifier.
        if handle_type == MemoryHandleType::DmaBuf {
            return Ok(None);
        }
        Texture::new_external(gpu, shape, ExternalHandle::Import(handle_type, fd), |image| {
            // SAFETY: an imported image has linear tiling.
            let (offset, Pitches { row, slice }) =
                unsafe { query_linear_layout(gpu, image, shape.dim) };
            offset == 0
                && pitches.map(|pitches| shape.to_row_pitches(pitches)).is_none_or(|pitches| {
                    (shape.size[1] == 1 || pitches.row == row)
                        && (shape.size[2] == 1 || pitches.slice == slice)
                })
        })
    }

    fn new_external(
        gpu: &'static Gpu,
        shape: ImageShape,
        handle: ExternalHandle,
        has_expected_layout: impl FnOnce(vk::Image) -> bool,
    ) -> Result<Option<Texture>> {
        let is_export = matches!(handle, ExternalHandle::Export);
        let (is_supported, is_dedicated) = (Cell::new(true), Cell::new(is_export));
        let require = |condition: bool| {
            is_supported.set(condition);
            condition.then_some(()).ok_or(Error::OutOfDeviceMemory)
        };
        let create_image = |info: vk::ImageCreateInfo| {
            let (tiling, feature) = match is_export {
                true => (vk::ImageTiling::OPTIMAL, MemoryFeature::EXPORTABLE),
                false => (vk::ImageTiling::LINEAR, MemoryFeature::IMPORTABLE),
            };
            let features =
                query_image_features(&gpu.adapter.physical, &info.tiling(tiling), handle);
            require(features.contains(feature))?;
            is_dedicated.set(is_export || features.contains(MemoryFeature::DEDICATED_ONLY));
            let mut external =
                vk::ExternalMemoryImageCreateInfo::default().handle_types(handle.get_vulkan_type());
            let info = info.tiling(tiling).push_next(&mut external);
            // SAFETY: the query above covers these parameters.
            call(|| unsafe { gpu.device.create_image(&info, None) })
        };
        let allocate = |image, requirements| {
            require(has_expected_layout(image))?;
            let mut block = Block::new_empty(gpu);
            let dedicated_image = if is_dedicated.get() { image } else { vk::Image::null() };
            block.allocate_external_memory(handle, requirements, dedicated_image)?;
            Ok(AllocationRef::from_block(block, 0))
        };
        let texture = Texture::new_with(gpu, shape, create_image, allocate);
        is_supported.get().then_some(texture).transpose()
    }
}

/// The result is empty if the image cannot be created, or lacks features of an ordinary one.
fn query_image_features(
    physical: &Physical,
    info: &vk::ImageCreateInfo,
    handle: ExternalHandle,
) -> MemoryFeature {
    let mut external =
        vk::PhysicalDeviceExternalImageFormatInfo::default().handle_type(handle.get_vulkan_type());
    let query = vk::PhysicalDeviceImageFormatInfo2::default()
        .format(info.format)
        .ty(info.image_type)
        .tiling(info.tiling)
        .usage(info.usage)
        .push_next(&mut external);
    let mut external_result = vk::ExternalImageFormatProperties::default();
    let mut result = vk::ImageFormatProperties2::default().push_next(&mut external_result);
    let (instance, device) = (physical.instance, physical.handle);
    // SAFETY: the handle belongs to the instance.
    let (status, format) = unsafe {
        (
            instance.get_physical_device_image_format_properties2(device, &query, &mut result),
            instance.get_physical_device_format_properties(device, info.format),
        )
    };
    let (limits, extent) = (result.image_format_properties, info.extent);
    let filter =
        format.optimal_tiling_features & vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR;
    let is_supported = status.is_ok()
        && (info.tiling == vk::ImageTiling::OPTIMAL
            || format.linear_tiling_features.contains(filter))
        && info.array_layers <= limits.max_array_layers
        && extent.width <= limits.max_extent.width
        && extent.height <= limits.max_extent.height
        && extent.depth <= limits.max_extent.depth;
    let features = external_result.external_memory_properties.external_memory_features;
    if is_supported { features } else { MemoryFeature::empty() }
}

pub struct BinarySemaphore {
    gpu: &'static Gpu,
    handle: vk::Semaphore,
}

impl BinarySemaphore {
    pub fn new(
        gpu: &'static Gpu,
        export_type: Option<SemaphoreHandleType>,
    ) -> Result<BinarySemaphore> {
        let handle_types = export_type.map(SemaphoreHandleType::to_vulkan).unwrap_or_default();
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle_types);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
        // SAFETY: callers pass only handle types that the device supports.
        let handle = call(|| unsafe { gpu.device.create_semaphore(&info, None) })?;
        Ok(BinarySemaphore { gpu, handle })
    }

    /// `None` is a sync fd that has already signaled.
    pub fn import(
        gpu: &'static Gpu,
        handle_type: SemaphoreHandleType,
        fd: Option<BorrowedFd>,
    ) -> Result<BinarySemaphore> {
        let semaphore = BinarySemaphore::new(gpu, None)?;
        let flags = match handle_type {
            SemaphoreHandleType::OpaqueFd => vk::SemaphoreImportFlags::empty(),
            SemaphoreHandleType::SyncFd => vk::SemaphoreImportFlags::TEMPORARY,
        };
        let import = |fd| {
            let info = vk::ImportSemaphoreFdInfoKHR::default()
                .semaphore(semaphore.handle)
                .flags(flags)
                .handle_type(handle_type.to_vulkan())
                .fd(fd);
            // SAFETY: the semaphore is unused, and Vulkan validates the descriptor.
            call(|| unsafe { semaphore.load_fd_functions().import_semaphore_fd(&info) })
        };
        fd.map_or_else(|| import(-1), |fd| os::transfer_fd_duplicate(fd, import))?;
        Ok(semaphore)
    }

    /// A sync fd requires a submitted signal, and is `None` if that has completed.
    pub fn export_fd(&self, handle_type: SemaphoreHandleType) -> Result<Option<OwnedFd>> {
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.handle)
            .handle_type(handle_type.to_vulkan());
        // SAFETY: the semaphore was created for this export.
        let fd = call(|| unsafe { self.load_fd_functions().get_semaphore_fd(&info) })?;
        // SAFETY: Vulkan returns a new descriptor, or -1.
        Ok((fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd) }))
    }

    pub fn as_value(&self) -> SemaphoreValue {
        SemaphoreValue { handle: self.handle, value: 0 }
    }

    fn load_fd_functions(&self) -> khr::external_semaphore_fd::Device {
        khr::external_semaphore_fd::Device::new(
            self.gpu.adapter.physical.instance,
            &self.gpu.device,
        )
    }
}

impl Drop for BinarySemaphore {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: the commands that use it retain it until they complete.
            unsafe { self.gpu.device.destroy_semaphore(self.handle, None) };
        }
    }
}
