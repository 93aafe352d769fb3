//! What the Vulkan driver reports of a compiled pipeline, for `vulcl compile --emit statistics`.

use super::physical::convert_to_string;
use super::{Gpu, Pipeline, call};
use crate::Result;
use ash::khr::pipeline_executable_properties as extension;
use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};
use vulcl_compiler::Shader;

impl Gpu {
    /// Compiles `shader`, and returns each statistic's name and value. The list is empty if the
    /// driver reports none. `subgroup_local_width` is as for [`Pipeline::new`].
    pub fn compile_statistics(
        &'static self,
        shader: &Shader,
        subgroup_local_width: Option<u32>,
    ) -> Result<Vec<(String, f64)>> {
        if !self.adapter.selection.extensions.contains(&extension::NAME) {
            return Pipeline::new(self, shader, subgroup_local_width, &mut Vec::new())
                .map(|_| Vec::new());
        }
        let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
        let pipeline =
            Pipeline::with_flags(self, shader, subgroup_local_width, &mut Vec::new(), flags)?;
        let functions = extension::Device::new(self.adapter.physical.instance, &self.device);
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline.handle);
        // An empty shader has no executable on PanVK.
        // SAFETY: the extension is enabled.
        if call(|| unsafe { functions.get_pipeline_executable_properties(&info) })?.is_empty() {
            return Ok(Vec::new());
        }
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline.handle);
        // SAFETY: the extension is enabled, and the pipeline has captured its statistics.
        let statistics = call(|| unsafe { functions.get_pipeline_executable_statistics(&info) })?;
        let decode = |statistic: &vk::PipelineExecutableStatisticKHR| {
            // SAFETY: the format names the union's member.
            let value = unsafe {
                match statistic.format {
                    Format::BOOL32 => statistic.value.b32.into(),
                    Format::INT64 => statistic.value.i64 as f64,
                    Format::UINT64 => statistic.value.u64 as f64,
                    _ => statistic.value.f64,
                }
            };
            (convert_to_string(statistic.name_as_c_str()), value)
        };
        Ok(statistics.iter().map(decode).collect())
    }
}
