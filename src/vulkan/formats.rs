//! The Vulkan format behind each image format.
//!
//! Channels are stored in memory order, whatever their names. A sampled view reorders them,
//! and otherwise the image built-ins do.

use super::physical::Physical;
use crate::layout::{ChannelOrder, ChannelType, FormatSupport, ImageFormat};
use ash::vk::{self, Format as F, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};

pub fn vulkan_format(format: ImageFormat) -> vk::Format {
    if format.order.is_srgb() {
        return F::R8G8B8A8_SRGB;
    }
    let by_channels = match format.channel {
        ChannelType::Snorm8 => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM],
        ChannelType::Snorm16 => [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM],
        ChannelType::Unorm8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
        ChannelType::Unorm16 => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
        ChannelType::Packed565 => return F::R5G6B5_UNORM_PACK16,
        ChannelType::Packed555 => return F::A1R5G5B5_UNORM_PACK16,
        ChannelType::Packed101010 => return F::A2R10G10B10_UNORM_PACK32,
        ChannelType::Int8 => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT],
        ChannelType::Int16 => [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT],
        ChannelType::Int32 => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT],
        ChannelType::Uint8 => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT],
        ChannelType::Uint16 => [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT],
        ChannelType::Uint32 => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT],
        ChannelType::Half => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT],
        ChannelType::Float => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT],
    };
    by_channels[format.order.get_components().len().ilog2() as usize]
}

/// Maps the channels in memory to color components.
pub fn swizzle(order: ChannelOrder) -> vk::ComponentMapping {
    use vk::ComponentSwizzle as S;
    let mut components = match order {
        ChannelOrder::Intensity => [S::R; 4],
        ChannelOrder::Luminance => [S::R, S::R, S::R, S::ONE],
        _ => [S::ZERO, S::ZERO, S::ZERO, S::ONE],
    };
    for (&component, channel) in order.get_components().iter().zip([S::R, S::G, S::B, S::A]) {
        components[component] = channel;
    }
    let [r, g, b, a] = components;
    vk::ComponentMapping { r, g, b, a }
}

/// Whether samplers filter the formats that OpenCL requires and Vulkan leaves optional.
pub fn filters_required(device: &Physical) -> bool {
    [F::R16G16B16A16_UNORM, F::R32G32B32A32_SFLOAT].into_iter().all(|format| {
        features(device, format)
            .optimal_tiling_features
            .contains(Feature::SAMPLED_IMAGE_FILTER_LINEAR)
    })
}

pub fn image_usage(writable: bool) -> Usage {
    let storage = if writable { Usage::STORAGE } else { Usage::empty() };
    Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | storage
}

/// `filtered` is whether kernels leave filtering to the device's samplers.
pub fn list_supported_formats(
    device: &Physical,
    filtered: bool,
) -> Vec<(ImageFormat, FormatSupport)> {
    let orders = ChannelOrder::ALL.iter();
    let formats = orders.flat_map(|&order| {
        ChannelType::ALL.iter().map(move |&channel| ImageFormat { order, channel })
    });
    formats
        .filter(|format| format.is_valid())
        .map(|format| (format, query_format_support(device, format, filtered)))
        .collect()
}

fn query_format_support(device: &Physical, format: ImageFormat, filtered: bool) -> FormatSupport {
    let found = features(device, vulkan_format(format));
    let mut needed = Feature::SAMPLED_IMAGE | Feature::TRANSFER_SRC | Feature::TRANSFER_DST;
    if filtered && !format.channel.is_integer() {
        needed |= Feature::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    let (image, buffer) = (found.optimal_tiling_features, found.buffer_features);
    let plain = !format.order.is_srgb();
    // Vulkan promises no storage of packed pixels to a shader that does not name their format.
    let storable = plain && format.order != ChannelOrder::Rgb;
    FormatSupport {
        read: image.contains(needed) && suits_all_types(device, format, false),
        write: storable
            && image.contains(needed | Feature::STORAGE_IMAGE)
            && suits_all_types(device, format, true),
        buffer_read: plain && buffer.contains(Feature::UNIFORM_TEXEL_BUFFER),
        buffer_write: storable
            && buffer.contains(Feature::UNIFORM_TEXEL_BUFFER | Feature::STORAGE_TEXEL_BUFFER),
    }
}

fn features(device: &Physical, format: vk::Format) -> vk::FormatProperties {
    // SAFETY: the handle is the instance's.
    unsafe { device.instance.get_physical_device_format_properties(device.handle, format) }
}

/// An optional format may have its features in some types of image only.
fn suits_all_types(device: &Physical, format: ImageFormat, writable: bool) -> bool {
    query_limits(device, format, vk::ImageTiling::OPTIMAL, writable).iter().all(Option::is_some)
}

/// Whether linear images of `format` have the features and limits of optimal ones.
pub fn supports_linear_tiling(device: &Physical, format: ImageFormat) -> bool {
    let found = features(device, vulkan_format(format));
    let writable = found.optimal_tiling_features.contains(Feature::STORAGE_IMAGE);
    let get_limits = |tiling| query_limits(device, format, tiling, writable);
    found.linear_tiling_features.contains(found.optimal_tiling_features)
        && get_limits(vk::ImageTiling::LINEAR) == get_limits(vk::ImageTiling::OPTIMAL)
}

/// The maximum extent and layer count of 1D, 2D and 3D images.
fn query_limits(
    device: &Physical,
    format: ImageFormat,
    tiling: vk::ImageTiling,
    writable: bool,
) -> [Option<(vk::Extent3D, u32)>; 3] {
    let (format, usage) = (vulkan_format(format), image_usage(writable));
    [vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D].map(|ty| {
        // SAFETY: the handle is the instance's.
        let limits = unsafe {
            device.instance.get_physical_device_image_format_properties(
                device.handle,
                format,
                ty,
                tiling,
                usage,
                vk::ImageCreateFlags::empty(),
            )
        };
        limits.ok().map(|limits| (limits.max_extent, limits.max_array_layers))
    })
}
