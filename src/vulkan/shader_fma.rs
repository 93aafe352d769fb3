//! `VK_KHR_shader_fma`, which is newer than ash's bindings.

use ash::vk;
use std::ffi::CStr;

pub const NAME: &CStr = c"VK_KHR_shader_fma";

/// `VkPhysicalDeviceShaderFmaFeaturesKHR`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShaderFmaFeatures {
    s_type: vk::StructureType,
    p_next: usize,
    pub shader_fma_float16: vk::Bool32,
    pub shader_fma_float32: vk::Bool32,
    pub shader_fma_float64: vk::Bool32,
}

impl Default for ShaderFmaFeatures {
    fn default() -> ShaderFmaFeatures {
        ShaderFmaFeatures {
            s_type: vk::StructureType::from_raw(1_000_579_000),
            p_next: 0,
            shader_fma_float16: vk::FALSE,
            shader_fma_float32: vk::FALSE,
            shader_fma_float64: vk::FALSE,
        }
    }
}

// SAFETY: it has the layout of the C structure, which extends `VkPhysicalDeviceFeatures2`.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for ShaderFmaFeatures {}
