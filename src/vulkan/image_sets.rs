//! A descriptor set for each launch, for a device without descriptor indexing.
//!
//! The shader lists the descriptors that it needs. Each comes from the view that the index in an
//! argument's handle names.

use super::descriptors::{get_descriptor_type, write_descriptor};
use super::gpu::create_pipeline_layout;
use super::{Encoder, Gpu, Pipeline, call};
use crate::error::{Error, Result};
use crate::os;
use ash::vk;
use vulcl_compiler::ImageBinding;
use vulcl_compiler::ir::binding;

/// The layouts of one pipeline.
pub(super) struct ImageLayout {
    gpu: &'static Gpu,
    bindings: Vec<ImageBinding>,
    set_layout: vk::DescriptorSetLayout,
    pub pipeline_layout: vk::PipelineLayout,
}

/// The image arguments of one launch. It must outlive the launch.
pub struct ImageSet {
    gpu: &'static Gpu,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
}

impl ImageLayout {
    pub fn new(gpu: &'static Gpu, bindings: &[ImageBinding]) -> Result<ImageLayout> {
        let is_storage = |entry: &&ImageBinding| {
            matches!(entry.array, binding::STORAGE_IMAGES | binding::STORAGE_TEXEL_BUFFERS)
        };
        let write_count = bindings.iter().filter(is_storage).count();
        let counts = [bindings.len() - write_count, write_count];
        let limits =
            gpu.adapter.properties.images.as_ref().map_or([0; 2], |limits| limits.max_arguments);
        if counts.iter().zip(limits).any(|(&count, limit)| count > limit as usize) {
            return Err(Error::OutOfResources(format!(
                "the kernel uses {counts:?} read-only and writable images, but the device allows {limits:?}"
            )));
        }
        let (set_layout, pipeline_layout) = Default::default();
        let mut layout =
            ImageLayout { gpu, bindings: bindings.to_vec(), set_layout, pipeline_layout };
        let describe = |(number, entry): (u32, &ImageBinding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(get_descriptor_type(entry.array))
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let entries: Vec<_> = (0..).zip(bindings).map(describe).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
        // SAFETY: the counts are within the device's limits.
        layout.set_layout =
            call(|| unsafe { gpu.device.create_descriptor_set_layout(&info, None) })?;
        layout.pipeline_layout =
            create_pipeline_layout(&gpu.device, gpu.adapter, &[layout.set_layout])?;
        Ok(layout)
    }
}

impl Pipeline {
    /// `None` unless the pipeline has descriptors of its own. `get_index` returns the descriptor
    /// index in the handle of the image argument at a position.
    pub fn create_image_set(&self, get_index: impl Fn(u16) -> u16) -> Result<Option<ImageSet>> {
        let Some(ImageLayout { gpu, bindings, set_layout, .. }) = &self.image_layout else {
            return Ok(None);
        };
        let get_size = |entry: &ImageBinding| vk::DescriptorPoolSize {
            ty: get_descriptor_type(entry.array),
            descriptor_count: 1,
        };
        let sizes: Vec<_> = bindings.iter().map(get_size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: `info` is complete.
        let pool = call(|| unsafe { gpu.device.create_descriptor_pool(&info, None) })?;
        let mut images = ImageSet { gpu, pool, set: vk::DescriptorSet::null() };
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(std::slice::from_ref(set_layout));
        // SAFETY: the pool was sized for this layout, and no other thread has it.
        images.set = call(|| unsafe { gpu.device.allocate_descriptor_sets(&info) })?[0];
        let descriptors = gpu.get_descriptors()?;
        for (number, entry) in (0..).zip(bindings) {
            let view = descriptors.get_view(get_index(entry.argument));
            // SAFETY: the set is new, and the launch retains the image.
            unsafe {
                write_descriptor(
                    gpu,
                    images.set,
                    [number, 0],
                    get_descriptor_type(entry.array),
                    view,
                )
            };
        }
        Ok(Some(images))
    }
}

impl Encoder {
    /// Precedes a dispatch of `pipeline`, which created `images`.
    pub fn bind_images(&mut self, pipeline: &Pipeline, images: &ImageSet) {
        let (device, bind_point) = (&self.gpu.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the set has the pipeline's layout.
        unsafe {
            device.cmd_bind_descriptor_sets(
                self.command_buffer,
                bind_point,
                pipeline.layout,
                0,
                &[images.set],
                &[],
            )
        };
    }
}

impl Drop for ImageLayout {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: no pending command uses the pipeline. Null handles are allowed.
            unsafe {
                self.gpu.device.destroy_pipeline_layout(self.pipeline_layout, None);
                self.gpu.device.destroy_descriptor_set_layout(self.set_layout, None);
            }
        }
    }
}

impl Drop for ImageSet {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: no pending command uses the set.
            unsafe { self.gpu.device.destroy_descriptor_pool(self.pool, None) };
        }
    }
}
