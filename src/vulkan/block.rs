//! A block: one Vulkan memory allocation, with one buffer that covers it.

use super::memory_types::{BAR, CACHED, DEVICE_LOCAL, INCOHERENT_CACHED, MAPPABLE, UNIFIED};
use super::{Gpu, call};
use crate::error::{Error, Result};
use crate::host::HostPtr;
use crate::os::{self, Pages, get_page_size};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use once_cell::sync::OnceCell;
use std::sync::atomic::Ordering::Relaxed;
use vulcl_compiler::ir::Workarounds;

const HOST_HANDLE_TYPE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// The purpose of an allocation. All mapped memory but `Download` is host-coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryUsage {
    /// Device-local. It is mapped only on devices with unified memory.
    Device,
    /// Mapped, and cached if a cached type is coherent.
    Host,
    /// Mapped and cached, for a device whose cached types are not coherent. The host only reads it.
    Download,
    /// Mapped, and preferably device-local.
    Upload,
    /// Device-local, with separate host pages at the SVM address.
    SvmCoarse,
    /// Host-visible memory or imported host pages, mapped at the SVM address.
    SvmFine,
    /// For images that accept these memory type bits. It has no buffer and no device address.
    Images(u32),
    /// For linear images that accept these bits. It is mapped, and kernels can address it.
    LinearImages(u32),
}

pub struct Block {
    pub gpu: &'static Gpu,
    pub memory: vk::DeviceMemory,
    pub allocation_size: u64,
    pub buffer: vk::Buffer,
    /// The device address and the host mapping of offset zero.
    pub device_address: u64,
    pub host_pointer: Option<HostPtr>,
    /// The offset of the first usable byte, whose device address is page-aligned.
    pub start_offset: u64,
    /// The mapping of host-visible device-local memory, created on first use.
    bar_mapping: Option<OnceCell<Option<HostPtr>>>,
    svm_host_pages: Option<Pages>,
    imported_pages: Option<Pages>,
    /// The memory of a sparse buffer.
    pub(super) sparse_chunks: Vec<Block>,
}

impl Block {
    pub const BUFFER_USAGE: vk::BufferUsageFlags = {
        use vk::BufferUsageFlags as Usage;
        Usage::from_raw(
            Usage::TRANSFER_SRC.as_raw()
                | Usage::TRANSFER_DST.as_raw()
                | Usage::STORAGE_BUFFER.as_raw()
                | Usage::INDIRECT_BUFFER.as_raw()
                | Usage::UNIFORM_TEXEL_BUFFER.as_raw()
                | Usage::STORAGE_TEXEL_BUFFER.as_raw()
                | Usage::SHADER_DEVICE_ADDRESS.as_raw(),
        )
    };

    /// `size` is a multiple of the page size.
    pub fn new(gpu: &'static Gpu, usage: MemoryUsage, size: u64) -> Result<Block> {
        let (mut block, page_size) = (Block::new_empty(gpu), get_page_size());
        let is_sparse = size + page_size > gpu.adapter.physical.max_block_bytes;
        let preferred_flags: &[Flags] = match usage {
            MemoryUsage::Device | MemoryUsage::SvmCoarse if is_sparse => &[DEVICE_LOCAL],
            _ if is_sparse => return Err(Error::OutOfDeviceMemory),
            MemoryUsage::SvmFine if gpu.adapter.selection.aliases_host_pages => {
                return Block::new_fine_grain_svm(gpu, size);
            }
            MemoryUsage::Images(type_bits) => {
                let info = vk::MemoryAllocateInfo::default().allocation_size(size);
                gpu.ensure_address_space(size)?;
                return block.allocate_memory(info, type_bits, &[DEVICE_LOCAL]).map(|_| block);
            }
            MemoryUsage::LinearImages(type_bits) => {
                gpu.ensure_address_space(size)?;
                let requirements = block.create_buffer(size, Default::default())?;
                let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size);
                block.bind_new_memory(
                    info,
                    type_bits & requirements.memory_type_bits,
                    &[UNIFIED],
                )?;
                block.host_pointer = Some(block.map_memory()?);
                return Ok(block);
            }
            MemoryUsage::Device if gpu.adapter.properties.unified_memory => {
                &[UNIFIED, DEVICE_LOCAL]
            }
            MemoryUsage::Device | MemoryUsage::SvmCoarse
                if gpu.adapter.policy().has_resizable_bar =>
            {
                &[BAR, DEVICE_LOCAL]
            }
            MemoryUsage::Device | MemoryUsage::SvmCoarse => &[DEVICE_LOCAL],
            MemoryUsage::Host | MemoryUsage::SvmFine => &[CACHED, MAPPABLE],
            MemoryUsage::Download => &[INCOHERENT_CACHED, MAPPABLE],
            MemoryUsage::Upload => &[BAR, MAPPABLE],
        };
        gpu.ensure_address_space(size)?;
        let selected_flags = if is_sparse {
            block.create_sparse_buffer(size + page_size).map(|()| DEVICE_LOCAL)?
        } else {
            let requirements = block.create_buffer(size + page_size, Default::default())?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size);
            block.bind_new_memory(info, requirements.memory_type_bits, preferred_flags)?
        };
        block.start_offset =
            block.device_address.next_multiple_of(page_size) - block.device_address;
        if usage == MemoryUsage::SvmFine {
            block.map_at_svm_address(size + page_size)?;
        } else if selected_flags == BAR && usage != MemoryUsage::Upload {
            block.bar_mapping = Some(OnceCell::new());
        } else if selected_flags.contains(Flags::HOST_VISIBLE) {
            block.host_pointer = Some(block.map_memory()?);
        }
        if usage == MemoryUsage::SvmCoarse {
            block.svm_host_pages = Some(Pages::map_at(block.get_svm_address()?, size)?);
        }
        Ok(block)
    }

    /// Imports whole host pages, which must outlive the block.
    pub fn import_pages(gpu: &'static Gpu, pages: HostPtr, size: u64) -> Result<Block> {
        let adapter = gpu.adapter;
        if !adapter.selection.imports_host_memory || size > adapter.physical.max_block_bytes {
            return Err(Error::OutOfDeviceMemory);
        }
        let extension =
            ash::ext::external_memory_host::Device::new(adapter.physical.instance, &gpu.device);
        let query = extension.fp().get_memory_host_pointer_properties_ext;
        let (device, pointer) = (gpu.device.handle(), pages.as_ptr().cast());
        let mut properties = vk::MemoryHostPointerPropertiesEXT::default();
        // SAFETY: the extension is enabled, and `pointer` is page-aligned host memory.
        call(|| unsafe { query(device, HOST_HANDLE_TYPE, pointer, &mut properties) }.result())?;

        let mut block = Block::new_empty(gpu);
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_HANDLE_TYPE);
        let requirements =
            block.create_buffer(size, vk::BufferCreateInfo::default().push_next(&mut external))?;
        if requirements.size > size {
            return Err(Error::OutOfDeviceMemory);
        }
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_HANDLE_TYPE)
            .host_pointer(pointer);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut import);
        let type_bits = requirements.memory_type_bits & properties.memory_type_bits;
        block.bind_new_memory(info, type_bits, &[CACHED, MAPPABLE])?;
        block.host_pointer = Some(pages);
        Ok(block)
    }

    /// The device address is known only after the import, so the pages are mapped twice.
    fn new_fine_grain_svm(gpu: &'static Gpu, size: u64) -> Result<Block> {
        let pages = Pages::new_shared(size)?;
        let mut block = Block::import_pages(gpu, pages.start(), size)?;
        let alias = block.get_svm_address().and_then(|address| pages.map_alias_at(address));
        block.imported_pages = Some(pages);
        block.host_pointer = Some(block.svm_host_pages.insert(alias?).start());
        Ok(block)
    }

    /// Maps all `size` bytes with `VK_EXT_map_memory_placed`, over pages that reserve the address.
    fn map_at_svm_address(&mut self, size: u64) -> Result<()> {
        let adapter = self.gpu.adapter;
        if !adapter.selection.places_mappings || self.start_offset != 0 {
            return Err(Error::OutOfDeviceMemory);
        }
        let address = self.get_svm_address()?;
        let start = self.svm_host_pages.insert(Pages::map_at(address, size)?).start();
        let mut placed =
            vk::MemoryMapPlacedInfoEXT::default().placed_address(start.as_ptr().cast());
        let info = vk::MemoryMapInfoKHR::default()
            .flags(vk::MemoryMapFlags::PLACED_EXT)
            .memory(self.memory)
            .size(vk::WHOLE_SIZE)
            .push_next(&mut placed);
        let extension =
            ash::khr::map_memory2::Device::new(adapter.physical.instance, &self.gpu.device);
        let map = extension.fp().map_memory2_khr;
        // SAFETY: the memory is host-visible and unmapped. The host range belongs to the block's
        // device addresses, so nothing else uses it.
        call(|| unsafe { map(extension.device(), &info, &mut std::ptr::null_mut()) }.result())?;
        self.host_pointer = Some(start);
        Ok(())
    }

    pub(super) fn new_empty(gpu: &'static Gpu) -> Block {
        Block {
            gpu,
            memory: vk::DeviceMemory::null(),
            allocation_size: 0,
            buffer: vk::Buffer::null(),
            device_address: 0,
            host_pointer: None,
            start_offset: 0,
            bar_mapping: None,
            svm_host_pages: None,
            imported_pages: None,
            sparse_chunks: Vec::new(),
        }
    }

    fn get_svm_address(&self) -> Result<u64> {
        let address = self.device_address + self.start_offset;
        Ok(address.wrapping_add(self.gpu.get_svm_address_offset()?))
    }

    pub(super) fn create_buffer(
        &mut self,
        size: u64,
        info: vk::BufferCreateInfo,
    ) -> Result<vk::MemoryRequirements> {
        let (device, families) = (&self.gpu.device, self.gpu.list_queue_families());
        let mut info = info.size(size).usage(Block::BUFFER_USAGE);
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        // SAFETY: `size` is not zero, and buffer device addresses are enabled.
        self.buffer = call(|| unsafe { device.create_buffer(&info, None) })?;
        // SAFETY: the buffer belongs to the device.
        Ok(unsafe { device.get_buffer_memory_requirements(self.buffer) })
    }

    /// Allocates the buffer's memory. Returns the entry of `preferred_flags` that was selected.
    pub(super) fn bind_new_memory(
        &mut self,
        info: vk::MemoryAllocateInfo,
        type_bits: u32,
        preferred_flags: &[Flags],
    ) -> Result<Flags> {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let selected_flags =
            self.allocate_memory(info.push_next(&mut flags), type_bits, preferred_flags)?;
        let device = &self.gpu.device;
        // SAFETY: the memory meets the buffer's requirements.
        call(|| unsafe { device.bind_buffer_memory(self.buffer, self.memory, 0) })?;
        self.query_device_address();
        Ok(selected_flags)
    }

    pub(super) fn query_device_address(&mut self) {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer);
        // SAFETY: the buffer is bound to memory with the device address flag.
        self.device_address = unsafe { self.gpu.device.get_buffer_device_address(&info) };
    }

    pub(super) fn allocate_memory(
        &mut self,
        info: vk::MemoryAllocateInfo,
        type_bits: u32,
        preferred_flags: &[Flags],
    ) -> Result<Flags> {
        let (gpu, physical) = (self.gpu, &self.gpu.adapter.physical);
        self.allocation_size = info.allocation_size;
        let max_count = physical.core.limits.max_memory_allocation_count;
        let block_count = &gpu.heap.block_count;
        block_count
            .try_update(Relaxed, Relaxed, |count| (count < max_count).then(|| count + 1))
            .map_err(|_| Error::OutOfDeviceMemory)?;
        // A memory type can be exhausted before its heap: NVIDIA maps only half of device memory.
        let mut result = Err(Error::OutOfDeviceMemory);
        for (type_index, flags) in
            physical.memory.select_types(type_bits, info.allocation_size, preferred_flags)
        {
            let info = info.memory_type_index(type_index);
            let allocate = || {
                if flags.contains(DEVICE_LOCAL) {
                    gpu.ensure_unreserved(info.allocation_size)?;
                }
                // SAFETY: `info` is complete, and the size and allocation count are within the limits.
                call(|| unsafe { gpu.device.allocate_memory(&info, None) })
            };
            result =
                gpu.retry_after_trim(allocate).map(|memory| self.memory = memory).map(|()| flags);
            if result != Err(Error::OutOfDeviceMemory) {
                break;
            }
        }
        result.inspect_err(|_| _ = block_count.fetch_sub(1, Relaxed))
    }

    /// The host pointer that applications use for `offset`, if there is one.
    pub fn get_svm_pointer(&self, offset: u64) -> Option<HostPtr> {
        match &self.svm_host_pages {
            Some(pages) => Some(pages.start().add(offset - self.start_offset)),
            None => Some(self.host_pointer?.add(offset)),
        }
    }

    pub fn get_bar_pointer(&self) -> Option<HostPtr> {
        *self.bar_mapping.as_ref()?.get_or_init(|| self.map_memory().ok())
    }

    pub fn invalidate_host_cache(&self, offset: u64, size: u64) -> Result<()> {
        if self.gpu.adapter.has_coherent_cache {
            return Ok(());
        }
        let range = vk::MappedMemoryRange::default().memory(self.memory).offset(offset).size(size);
        // SAFETY: the range is mapped, and callers align it to `nonCoherentAtomSize`.
        call(|| unsafe { self.gpu.device.invalidate_mapped_memory_ranges(&[range]) })
    }

    fn map_memory(&self) -> Result<HostPtr> {
        let (device, flags) = (&self.gpu.device, vk::MemoryMapFlags::empty());
        // SAFETY: the memory is host-visible and not yet mapped.
        let pointer = call(|| unsafe { device.map_memory(self.memory, 0, vk::WHOLE_SIZE, flags) })?;
        // SAFETY: the mapping lasts as long as the block, which its users retain.
        Ok(unsafe { HostPtr::new(pointer.cast()) })
    }
}

impl Gpu {
    /// Fails if the driver would be unable to map an allocation of `size` bytes, and would not
    /// report that.
    pub(super) fn ensure_address_space(&self, size: u64) -> Result<()> {
        /// Remains for the driver's unchecked allocations: command buffers, JIT code and threads.
        const RESERVE_BYTES: u64 = 96 << 20;
        if !self.adapter.target().workarounds.contains(Workarounds::IGNORES_MMAP_FAILURE) {
            return Ok(());
        }
        let probe = || Pages::new(size + RESERVE_BYTES).map(drop);
        self.retry_after_trim(probe).map_err(|_| Error::OutOfDeviceMemory)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // Another block may get this device address as soon as the memory is freed.
        self.svm_host_pages = None;
        if os::is_running() {
            // SAFETY: no pending command uses the block. Null handles are allowed.
            unsafe {
                self.gpu.device.destroy_buffer(self.buffer, None);
                self.gpu.device.free_memory(self.memory, None);
            }
            if self.memory != vk::DeviceMemory::null() {
                self.gpu.heap.block_count.fetch_sub(1, Relaxed);
            }
        }
    }
}
