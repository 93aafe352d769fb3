//! Compute pipelines.

use super::image_sets::ImageLayout;
use super::{Gpu, call};
use crate::error::{Error, Result};
use crate::{os, worker};
use ash::vk;
use vulcl_compiler::Shader;

pub struct Pipeline {
    gpu: &'static Gpu,
    pub(super) handle: vk::Pipeline,
    pub(super) layout: vk::PipelineLayout,
    /// The image descriptors, if it uses them.
    pub(super) set: Option<vk::DescriptorSet>,
    /// In place of `set`, on a device without descriptor indexing.
    pub(super) image_layout: Option<ImageLayout>,
}

/// The objects that are needed only while a pipeline is created.
struct TemporaryPipelineObjects {
    gpu: &'static Gpu,
    module: vk::ShaderModule,
    cache: vk::PipelineCache,
}

impl Pipeline {
    /// `subgroup_local_width` is the local size on the first axis, if the shader uses sub-groups.
    /// `cache_data` holds pipeline cache data from an earlier process. If it is empty, it is filled.
    pub fn new(
        gpu: &'static Gpu,
        shader: &Shader,
        subgroup_local_width: Option<u32>,
        cache_data: &mut Vec<u8>,
    ) -> Result<Pipeline> {
        Pipeline::with_flags(
            gpu,
            shader,
            subgroup_local_width,
            cache_data,
            vk::PipelineCreateFlags::empty(),
        )
    }

    pub fn has_descriptors(&self) -> bool {
        self.set.is_some() || self.image_layout.is_some()
    }

    pub(super) fn with_flags(
        gpu: &'static Gpu,
        shader: &Shader,
        subgroup_local_width: Option<u32>,
        cache_data: &mut Vec<u8>,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
        let (device, _compilation_guard) = (&gpu.device, os::acquire_compilation_guard());
        if worker::is_task_cancelled() {
            return Err(Error::OutOfResources(
                "the compilation was cancelled by process exit".into(),
            ));
        }
        let has_own_bindings = !shader.image_bindings.is_empty();
        let image_layout =
            has_own_bindings.then(|| ImageLayout::new(gpu, &shader.image_bindings)).transpose()?;
        let descriptors =
            (shader.uses_images && !has_own_bindings).then(|| gpu.get_descriptors()).transpose()?;
        let layout = descriptors.map_or(gpu.plain_layout, |descriptors| descriptors.layout);
        let layout = image_layout.as_ref().map_or(layout, |own| own.pipeline_layout);
        let temporaries = TemporaryPipelineObjects::new(gpu, &shader.spirv, cache_data)?;

        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(temporaries.module)
            .name(c"main");
        let size = shader.subgroup_size.unwrap_or(1);
        let mut required_size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(size);
        if let Some(width) = subgroup_local_width.filter(|_| gpu.adapter.selection.pins_subgroups) {
            stage = stage.push_next(&mut required_size);
            if width.is_multiple_of(size) {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        let info =
            [vk::ComputePipelineCreateInfo::default().flags(flags).stage(stage).layout(layout)];
        let handles = call(|| {
            // SAFETY: the compiler emits valid SPIR-V for the features that are enabled.
            unsafe { device.create_compute_pipelines(temporaries.cache, &info, None) }
                .map_err(|failure| failure.1)
        })?;
        if cache_data.is_empty() {
            // SAFETY: the cache belongs to the device.
            *cache_data = call(|| unsafe { device.get_pipeline_cache_data(temporaries.cache) })
                .unwrap_or_default();
        }
        Ok(Pipeline {
            gpu,
            handle: handles[0],
            layout,
            set: descriptors.map(|descriptors| descriptors.set),
            image_layout,
        })
    }
}

impl TemporaryPipelineObjects {
    fn new(
        gpu: &'static Gpu,
        spirv: &[u32],
        cache_data: &[u8],
    ) -> Result<TemporaryPipelineObjects> {
        let mut temporaries =
            TemporaryPipelineObjects { gpu, module: Default::default(), cache: Default::default() };
        let info = vk::ShaderModuleCreateInfo::default().code(spirv);
        // SAFETY: the compiler emits valid SPIR-V.
        temporaries.module = call(|| unsafe { gpu.device.create_shader_module(&info, None) })?;
        let info = vk::PipelineCacheCreateInfo::default().initial_data(cache_data);
        // SAFETY: the data is this driver's own, and the disk cache has verified its checksum.
        temporaries.cache = call(|| unsafe { gpu.device.create_pipeline_cache(&info, None) })?;
        Ok(temporaries)
    }
}

impl Drop for TemporaryPipelineObjects {
    fn drop(&mut self) {
        // SAFETY: a pipeline needs neither once it is created. Null handles are allowed.
        unsafe {
            self.gpu.device.destroy_shader_module(self.module, None);
            self.gpu.device.destroy_pipeline_cache(self.cache, None);
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: no pending command uses the pipeline.
            unsafe { self.gpu.device.destroy_pipeline(self.handle, None) };
        }
    }
}
