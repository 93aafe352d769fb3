//! Images that alias the storage of a buffer or of another image.

use super::get_byte_size;
use crate::context::Context;
use crate::ffi::*;
use crate::memory::{Memory, Storage};
use std::sync::Arc;
use vulcl::compiler::ir::ImageDim;
use vulcl::{Buffer, ChannelOrder, Image, ImageShape, Pitches};

/// Resolves `image_desc->mem_object`.
pub fn resolve_parent(
    context: &Context,
    dim: ImageDim,
    handle: Handle,
) -> Result<Option<Ref<Memory>>> {
    if handle.is_null() && dim != ImageDim::Buffer {
        return Ok(None);
    }
    let parent = Ref::<Memory>::try_from_handle(handle).filter(|parent| {
        let is_allowed =
            dim == ImageDim::D2 || dim == ImageDim::Buffer && parent.as_buffer().is_ok();
        is_allowed && std::ptr::eq(&*parent.context, context)
    });
    ensure!(
        parent.is_some(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "image_desc->mem_object {handle:?} is not a valid parent for a {dim:?} image"
    );
    Ok(parent)
}

pub fn create_aliasing_storage(
    parent: &Memory,
    shape: ImageShape,
    pitches: Pitches,
) -> Result<Storage> {
    match &parent.storage {
        Storage::Image(image, pitches) => {
            Ok(Storage::Image(create_from_image(image, shape)?, *pitches))
        }
        Storage::Buffer(buffer) => {
            if shape.dim == ImageDim::D2 {
                check_alignment(parent, &shape, pitches)?;
            }
            Ok(Storage::Image(create_from_buffer(buffer, shape, pitches)?, pitches))
        }
    }
}

fn check_alignment(buffer: &Memory, shape: &ImageShape, pitches: Pitches) -> Result<()> {
    let devices = buffer.context.devices().iter();
    let limits = devices.filter_map(|device| device.properties().images.as_ref());
    let alignment_pixels = limits.map(|limits| limits.buffer_alignment).max().unwrap_or(1);
    let bytes = u64::from(alignment_pixels) * shape.format.pixel_bytes();
    ensure!(
        [pitches.row, buffer.host_pointer.as_ptr().addr() as u64]
            .iter()
            .all(|n| n.is_multiple_of(bytes)),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "image_row_pitch {} and the buffer's host_ptr {:?} must be multiples of {bytes}",
        pitches.row,
        buffer.host_pointer.as_ptr()
    );
    Ok(())
}

fn create_from_buffer(
    buffer: &Arc<Buffer>,
    shape: ImageShape,
    pitches: Pitches,
) -> Result<Arc<Image>> {
    let (required_size, size) = (get_byte_size(&shape, pitches), buffer.size());
    ensure!(
        required_size <= size,
        CL_INVALID_IMAGE_SIZE,
        "the image requires {required_size} bytes, but the buffer size is {size}"
    );
    Image::from_buffer(buffer, shape, pitches).map_err(Error::from_allocation)
}

fn create_from_image(image: &Arc<Image>, shape: ImageShape) -> Result<Arc<Image>> {
    let to_base_order = |order| match order {
        ChannelOrder::Srgba => ChannelOrder::Rgba,
        ChannelOrder::Sbgra => ChannelOrder::Bgra,
        ChannelOrder::Depth => ChannelOrder::R,
        _ => order,
    };
    let (old, new) = (image.shape().format, shape.format);
    ensure!(
        to_base_order(old.order) == to_base_order(new.order) && old.channel == new.channel,
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "image_format {new:?} is incompatible with the parent's {old:?}"
    );
    ensure!(
        *image.shape() == ImageShape { format: old, ..shape },
        CL_INVALID_IMAGE_DESCRIPTOR,
        "image_desc specifies {shape:?}, but the parent image is {:?}",
        image.shape()
    );
    image.reinterpret(new).map_err(Error::from_allocation)
}
