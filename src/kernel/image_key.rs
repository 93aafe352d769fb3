//! The properties of an image argument for which a kernel is specialized.

use crate::layout::{ChannelOrder as Order, ChannelType};
use crate::memory::Image;
use bytemuck::{Pod, Zeroable};
use vulcl_compiler::ir::ImageAccess;
use vulcl_compiler::{MappedImage, StorageFormat, Variant};

/// A property that the compiled code does not use is zero, so that more images share a variant.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ImageKey {
    supports_hardware_sampling: u8,
    channel_type: u8,
    channel_count: u8,
    is_mapped: u8,
    is_bgra: u8,
    padding: [u8; 3],
}

impl ImageKey {
    pub fn new(image: &Image, access: ImageAccess) -> ImageKey {
        let format = image.shape().format;
        let is_mapped = matches!(format.channel, ChannelType::Unorm8 | ChannelType::Float)
            && matches!(format.order, Order::R | Order::Rg | Order::Rgba | Order::Bgra)
            && access != ImageAccess::ReadWrite
            && image.get_device_region().is_some();
        let mut key = ImageKey {
            supports_hardware_sampling: (!format.needs_software_sampling()).into(),
            is_mapped: is_mapped.into(),
            is_bgra: (is_mapped && format.order == Order::Bgra).into(),
            ..ImageKey::default()
        };
        if is_mapped || access != ImageAccess::ReadOnly {
            key.channel_type = format.channel.to_index();
            key.channel_count = format.order.get_components().len() as u8;
        }
        key
    }

    pub fn to_bits(self) -> u64 {
        bytemuck::cast(self)
    }

    pub fn from_bits(bits: u64) -> ImageKey {
        bytemuck::cast(bits)
    }

    pub fn add_to_variant(self, variant: &mut Variant, argument: u16) {
        let ImageKey { channel_type, channel_count, .. } = self;
        if self.is_mapped != 0 {
            variant.mapped_images.push(MappedImage {
                argument,
                channel_count,
                is_normalized: channel_type == ChannelType::Unorm8.to_index(),
                is_bgra: self.is_bgra != 0,
            });
        }
        if self.supports_hardware_sampling != 0 {
            variant.hardware_sampled_images.push(argument);
        }
        if channel_count != 0 {
            variant.storage_formats.push((argument, StorageFormat { channel_type, channel_count }));
        }
    }
}
