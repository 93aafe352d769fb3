//! Records one Vulkan command buffer.
//!
//! A primary command buffer ends with a full barrier that includes the host, so hazards never
//! carry over to the next one. The `SAFETY` comments rely on callers to pass ranges that lie inside
//! their objects, and to declare each command's accesses before they record it.

use super::hazards::HazardTracker;
use super::texture::ALL_SUBRESOURCES;
use super::timestamps::TimestampQueries;
use super::{
    AllocationRef, ExternalResource, Gpu, Owner, Pipeline, QueueAssignment, QueueKind,
    ResourceAccess, Texture, call,
};
use crate::error::Result;
use crate::layout::{Pitches, split_into_tiles};
use crate::os;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use smallvec::SmallVec;
use vulcl_compiler::ir::ImageDim;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
/// Larger copies and fills are split, so that a driver's 32-bit byte counts cannot overflow.
const MAX_REGION_BYTES: u64 = 1 << 30;

/// The stages and accesses of the commands that a kind of queue runs.
#[derive(Clone, Copy)]
struct BarrierScope {
    stages: Stage,
    reads: Access,
    writes: Access,
}

impl BarrierScope {
    fn for_queue(kind: QueueKind) -> BarrierScope {
        match kind {
            QueueKind::Compute => BarrierScope {
                stages: Stage::COMPUTE_SHADER | Stage::TRANSFER,
                reads: Access::SHADER_READ | Access::TRANSFER_READ,
                writes: Access::SHADER_WRITE | Access::TRANSFER_WRITE,
            },
            QueueKind::Transfer => BarrierScope {
                stages: Stage::TRANSFER,
                reads: Access::TRANSFER_READ,
                writes: Access::TRANSFER_WRITE,
            },
        }
    }
}

pub struct Encoder {
    pub gpu: &'static Gpu,
    pool: vk::CommandPool,
    pub(super) command_buffer: vk::CommandBuffer,
    /// A secondary command buffer can be executed any number of times.
    is_secondary: bool,
    scope: BarrierScope,
    hazards: HazardTracker,
    bound_pipeline: vk::Pipeline,
    is_set_bound: bool,
    timestamps: TimestampQueries,
}

impl Encoder {
    /// [`Self::begin_recording`] must precede any command.
    pub fn new(gpu: &'static Gpu, queue: QueueAssignment, is_secondary: bool) -> Result<Encoder> {
        use vk::CommandBufferLevel as Level;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
        let mut encoder = Encoder {
            gpu,
            // SAFETY: the device has a queue of this family.
            pool: call(|| unsafe { gpu.device.create_command_pool(&info, None) })?,
            command_buffer: vk::CommandBuffer::null(),
            is_secondary,
            scope: BarrierScope::for_queue(queue.kind),
            hazards: HazardTracker::default(),
            bound_pipeline: vk::Pipeline::null(),
            is_set_bound: false,
            timestamps: TimestampQueries::new(gpu),
        };
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(encoder.pool)
            .level(if is_secondary { Level::SECONDARY } else { Level::PRIMARY })
            .command_buffer_count(1);
        // SAFETY: no other thread uses the pool.
        encoder.command_buffer = call(|| unsafe { gpu.device.allocate_command_buffers(&info) })?[0];
        Ok(encoder)
    }

    /// Discards the previous recording, which must not be pending.
    pub fn begin_recording(&mut self) -> Result<()> {
        use vk::CommandBufferUsageFlags as Usage;
        let device = &self.gpu.device;
        // SAFETY: the pool's only command buffer is not pending.
        call(|| unsafe { device.reset_command_pool(self.pool, Default::default()) })?;
        self.hazards.clear();
        self.timestamps.clear();
        (self.bound_pipeline, self.is_set_bound) = Default::default();
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let flags =
            if self.is_secondary { Usage::SIMULTANEOUS_USE } else { Usage::ONE_TIME_SUBMIT };
        let info =
            vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&inheritance);
        // SAFETY: the command buffer is in the initial state.
        call(|| unsafe { device.begin_command_buffer(self.command_buffer, &info) })
    }

    pub fn end_recording(&mut self) -> Result<()> {
        if !self.is_secondary {
            self.insert_barrier(Stage::HOST, Access::HOST_READ | Access::HOST_WRITE);
        }
        // SAFETY: the command buffer is in the recording state.
        call(|| unsafe { self.gpu.device.end_command_buffer(self.command_buffer) })
    }

    /// Orders the next command after the earlier commands that conflict with `accesses`.
    pub fn insert_barrier_if_needed(&mut self, accesses: &[ResourceAccess]) {
        if accesses.iter().any(|access| self.hazards.conflicts_with(access)) {
            self.insert_barrier(Stage::empty(), Access::empty());
        }
    }

    /// Orders the next command after all earlier commands.
    pub fn insert_full_barrier(&mut self) {
        self.insert_barrier_if_needed(&[ResourceAccess::unknown(true)]);
    }

    /// Declares the accesses of the next command.
    pub fn track_accesses(&mut self, accesses: &[ResourceAccess]) {
        accesses.iter().for_each(|access| self.hazards.add_access(access));
    }

    fn insert_barrier(&mut self, extra_stages: Stage, extra_accesses: Access) {
        let BarrierScope { stages, reads, writes } = self.scope;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(writes)
            .dst_access_mask(reads | writes | extra_accesses);
        self.record_barriers(stages | extra_stages, &[barrier], &[], &[]);
        self.hazards.clear();
    }

    fn record_barriers(
        &mut self,
        later_stages: Stage,
        memory: &[vk::MemoryBarrier],
        buffers: &[vk::BufferMemoryBarrier],
        images: &[vk::ImageMemoryBarrier],
    ) {
        let (buffer, stages, flags) = (self.command_buffer, self.scope.stages, Default::default());
        let device = &self.gpu.device;
        // SAFETY: the queue supports these stages.
        unsafe {
            device.cmd_pipeline_barrier(
                buffer,
                stages,
                later_stages,
                flags,
                memory,
                buffers,
                images,
            )
        };
    }

    pub fn dispatch(&mut self, pipeline: &Pipeline, push_constants: &[u8], [x, y, z]: [u32; 3]) {
        self.bind_pipeline(pipeline, push_constants);
        // SAFETY: the group counts are within the device's limits.
        unsafe { self.gpu.device.cmd_dispatch(self.command_buffer, x, y, z) };
    }

    /// Dispatches with `group_counts` from memory, after an earlier dispatch that communicates with
    /// the host.
    pub fn dispatch_after_host(
        &mut self,
        pipeline: &Pipeline,
        push_constants: &[u8],
        group_counts: &AllocationRef,
    ) {
        self.bind_pipeline(pipeline, push_constants);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::SHADER_WRITE | Access::HOST_WRITE)
            .dst_access_mask(
                Access::SHADER_READ | Access::SHADER_WRITE | Access::INDIRECT_COMMAND_READ,
            );
        let (device, buffer) = (&self.gpu.device, self.command_buffer);
        let stages = Stage::COMPUTE_SHADER | Stage::HOST;
        let later_stages = Stage::COMPUTE_SHADER | Stage::DRAW_INDIRECT;
        // SAFETY: the queue supports these stages. The counts are zero, or those of a valid dispatch.
        unsafe {
            device.cmd_pipeline_barrier(
                buffer,
                stages,
                later_stages,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
            device.cmd_dispatch_indirect(buffer, group_counts.get_buffer(), group_counts.offset);
        }
    }

    fn bind_pipeline(&mut self, pipeline: &Pipeline, push_constants: &[u8]) {
        let (device, buffer) = (&self.gpu.device, self.command_buffer);
        let (bind_point, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        // SAFETY: the constants are within the device's limits. All layouts have
        // the same push constant range, and all layouts with a set have the same set.
        unsafe {
            if std::mem::replace(&mut self.bound_pipeline, pipeline.handle) != pipeline.handle {
                device.cmd_bind_pipeline(buffer, bind_point, pipeline.handle);
            }
            if let Some(set) = pipeline.set.filter(|_| !self.is_set_bound) {
                device.cmd_bind_descriptor_sets(
                    buffer,
                    bind_point,
                    pipeline.layout,
                    0,
                    &[set],
                    &[],
                );
                self.is_set_bound = true;
            }
            if !push_constants.is_empty() {
                device.cmd_push_constants(buffer, pipeline.layout, stage, 0, push_constants);
            }
        }
    }

    /// The recording of `secondary` must have ended.
    pub fn execute_secondary(&mut self, secondary: &Encoder) {
        let device = &self.gpu.device;
        // SAFETY: it is an executable secondary command buffer for simultaneous use.
        unsafe { device.cmd_execute_commands(self.command_buffer, &[secondary.command_buffer]) };
        (self.bound_pipeline, self.is_set_bound) = Default::default();
    }

    /// Copies `extent`, in bytes, with one region for each row.
    pub fn copy_rows(
        &mut self,
        (source, source_pitches): (&AllocationRef, Pitches),
        (destination, destination_pitches): (&AllocationRef, Pitches),
        extent: [u64; 3],
    ) {
        let to_region = |(origin, extent): ([u64; 3], [u64; 3])| vk::BufferCopy {
            src_offset: source.offset + source_pitches.get_offset(origin),
            dst_offset: destination.offset + destination_pitches.get_offset(origin),
            size: extent[0],
        };
        let regions: SmallVec<_, 1> =
            split_into_tiles(extent, [MAX_REGION_BYTES, 1, 1]).map(to_region).collect();
        let (source, destination) = (source.get_buffer(), destination.get_buffer());
        // SAFETY: OpenCL forbids overlapping copies.
        unsafe {
            self.gpu.device.cmd_copy_buffer(self.command_buffer, source, destination, &regions)
        };
    }

    /// The range must satisfy [`AllocationRef::is_word_aligned`].
    pub fn fill_buffer(&mut self, destination: &AllocationRef, size: u64, word: u32) {
        let (device, buffer) = (&self.gpu.device, destination.get_buffer());
        for ([start, ..], [size, ..]) in split_into_tiles([size, 1, 1], [MAX_REGION_BYTES, 1, 1]) {
            let offset = destination.offset + start;
            // SAFETY: the range is word-aligned.
            unsafe { device.cmd_fill_buffer(self.command_buffer, buffer, offset, size, word) };
        }
    }

    /// Stores `bytes`, at most 64 KiB, in the command buffer. The range must be word-aligned.
    pub fn update_buffer(&mut self, destination: &AllocationRef, bytes: &[u8]) {
        let (buffer, offset) = (destination.get_buffer(), destination.offset);
        // SAFETY: the range is word-aligned and within the size limit.
        unsafe { self.gpu.device.cmd_update_buffer(self.command_buffer, buffer, offset, bytes) };
    }

    /// Copies `extent`, in bytes, between a buffer and a texture. The rows of a 1D array are its
    /// layers. The buffer must satisfy [`Texture::can_copy_directly`].
    pub fn copy_pixels(
        &mut self,
        (allocation, pitches): (&AllocationRef, Pitches),
        (texture, origin): (&Texture, [u64; 3]),
        extent: [u64; 3],
        is_to_texture: bool,
    ) {
        let pixel_bytes = texture.shape.format.pixel_bytes();
        let region = texture.map_region(origin, [extent[0] / pixel_bytes, extent[1], extent[2]]);
        let has_slices = extent[2] > 1 && texture.shape.dim != ImageDim::D1Array;
        let regions = [vk::BufferImageCopy {
            buffer_offset: allocation.offset,
            buffer_row_length: (pitches.row.max(extent[0]) / pixel_bytes) as u32,
            buffer_image_height: if has_slices { (pitches.slice / pitches.row) as u32 } else { 0 },
            image_subresource: region.layers,
            image_offset: region.offset,
            image_extent: region.extent,
        }];
        let (device, commands) = (&self.gpu.device, self.command_buffer);
        let (buffer, image) = (allocation.get_buffer(), texture.image);
        // SAFETY: the buffer is aligned for the texture, which is initialized.
        unsafe {
            match is_to_texture {
                true => device.cmd_copy_buffer_to_image(commands, buffer, image, GENERAL, &regions),
                false => {
                    device.cmd_copy_image_to_buffer(commands, image, GENERAL, buffer, &regions)
                }
            }
        }
    }

    /// Copies `extent`, in pixels, between textures of the same type and format.
    pub fn copy_texture(
        &mut self,
        (source, source_origin): (&Texture, [u64; 3]),
        (destination, destination_origin): (&Texture, [u64; 3]),
        extent: [u64; 3],
    ) {
        let source_region = source.map_region(source_origin, extent);
        let destination_region = destination.map_region(destination_origin, extent);
        let regions = [vk::ImageCopy {
            src_subresource: source_region.layers,
            src_offset: source_region.offset,
            dst_subresource: destination_region.layers,
            dst_offset: destination_region.offset,
            extent: source_region.extent,
        }];
        let (device, buffer) = (&self.gpu.device, self.command_buffer);
        let (source, destination) = (source.image, destination.image);
        // SAFETY: both are initialized, and OpenCL forbids overlapping copies.
        unsafe { device.cmd_copy_image(buffer, source, GENERAL, destination, GENERAL, &regions) };
    }

    /// Transitions a new texture to the general layout.
    pub fn initialize_layout(&mut self, texture: &Texture) {
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(self.scope.reads | self.scope.writes)
            .new_layout(GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(texture.image)
            .subresource_range(ALL_SUBRESOURCES);
        self.record_barriers(self.scope.stages, &[], &[], &[barrier]);
    }

    /// Acquires `resource` from another driver, or releases it to one.
    pub fn transfer_ownership(&mut self, resource: &ExternalResource, owner: Owner) {
        let BarrierScope { stages, reads, writes } = self.scope;
        let is_concurrent = matches!(resource, ExternalResource::Buffer(_))
            && self.gpu.list_queue_families().len() > 1;
        let own_family =
            if is_concurrent { vk::QUEUE_FAMILY_IGNORED } else { self.gpu.adapter.queue_family };
        let (from_family, to_family, from_access, to_access) = match owner {
            Owner::Device => {
                (vk::QUEUE_FAMILY_EXTERNAL, own_family, Access::empty(), reads | writes)
            }
            Owner::External => (own_family, vk::QUEUE_FAMILY_EXTERNAL, writes, Access::empty()),
        };
        macro_rules! make_barrier {
            ($type:ty) => {
                <$type>::default()
                    .src_queue_family_index(from_family)
                    .dst_queue_family_index(to_family)
                    .src_access_mask(from_access)
                    .dst_access_mask(to_access)
            };
        }
        match resource {
            ExternalResource::Buffer(allocation) => {
                let barrier =
                    make_barrier!(vk::BufferMemoryBarrier).buffer(allocation.get_buffer());
                self.record_barriers(stages, &[], &[barrier.size(vk::WHOLE_SIZE)], &[]);
            }
            ExternalResource::Texture(texture) => {
                let barrier = make_barrier!(vk::ImageMemoryBarrier)
                    .old_layout(GENERAL)
                    .new_layout(GENERAL)
                    .image(texture.image)
                    .subresource_range(ALL_SUBRESOURCES);
                self.record_barriers(stages, &[], &[], &[barrier]);
            }
        }
    }

    pub fn clear_texture(&mut self, texture: &Texture) {
        let (device, buffer, zero) = (&self.gpu.device, self.command_buffer, Default::default());
        // SAFETY: the texture is initialized.
        unsafe {
            device.cmd_clear_color_image(buffer, texture.image, GENERAL, &zero, &[ALL_SUBRESOURCES])
        };
    }

    /// Records the time at which all earlier commands have completed.
    pub fn write_timestamp(&mut self) -> Result<()> {
        self.timestamps.write_timestamp(self.command_buffer)
    }

    /// The times on the device's clock, in the order of writing. The recording must have completed.
    pub fn read_timestamps(&self) -> Result<Vec<u64>> {
        self.timestamps.read_nanoseconds()
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: the command buffer is not pending.
            unsafe { self.gpu.device.destroy_command_pool(self.pool, None) };
        }
    }
}
