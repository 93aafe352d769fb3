//! Buffers above Vulkan's allocation limit: one sparse buffer, fully bound to several allocations.

use super::block::Block;
use super::memory_types::DEVICE_LOCAL;
use super::{Gpu, call};
use crate::error::{Error, Result};
use ash::vk;

/// Vulkan's minimum for `maxMemoryAllocationSize`, and a multiple of any sparse page size.
const CHUNK_BYTES: u64 = 1 << 30;

impl Block {
    /// Creates the block's buffer with `size` bytes of device-local memory.
    pub(super) fn create_sparse_buffer(&mut self, size: u64) -> Result<()> {
        let gpu = self.gpu;
        if !gpu.adapter.selection.has_sparse_buffers {
            return Err(Error::OutOfDeviceMemory);
        }
        let info = vk::BufferCreateInfo::default().flags(vk::BufferCreateFlags::SPARSE_BINDING);
        let requirements = self.create_buffer(size, info)?;
        let mut bindings = Vec::new();
        for offset in (0..requirements.size).step_by(CHUNK_BYTES as usize) {
            let (mut chunk, size) =
                (Block::new_empty(gpu), CHUNK_BYTES.min(requirements.size - offset));
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info =
                vk::MemoryAllocateInfo::default().allocation_size(size).push_next(&mut flags);
            chunk.allocate_memory(info, requirements.memory_type_bits, &[DEVICE_LOCAL])?;
            bindings.push(
                vk::SparseMemoryBind::default()
                    .resource_offset(offset)
                    .size(size)
                    .memory(chunk.memory),
            );
            self.sparse_chunks.push(chunk);
        }
        gpu.bind_sparse_memory(self.buffer, &bindings)?;
        self.query_device_address();
        Ok(())
    }
}

impl Gpu {
    fn bind_sparse_memory(
        &self,
        buffer: vk::Buffer,
        bindings: &[vk::SparseMemoryBind],
    ) -> Result<()> {
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(bindings)];
        let info = [vk::BindSparseInfo::default().buffer_binds(&buffers)];
        // The last compute queue is the least likely to be busy.
        let queue =
            self.queue_assignments.iter().rfind(|queue| queue.family == self.adapter.queue_family);
        let queue = *queue.expect("a device has a compute queue");
        self.submit_and_wait(|fence| {
            // SAFETY: the queue is locked and supports sparse binding, and the ranges are aligned.
            call(|| unsafe { self.device.queue_bind_sparse(*self.lock_queue(queue), &info, fence) })
        })
    }
}
