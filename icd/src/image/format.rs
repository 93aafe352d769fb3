//! Image types and formats: which are valid, and which a context supports.

use crate::context::Context;
use crate::ffi::*;
use crate::memory::MemoryFlags;
use opencl_sys::*;
use vulcl::compiler::ir::{ImageAccess, ImageDim};
use vulcl::{Device, ImageFormat};

const TYPES: [(cl_mem_object_type, ImageDim); 6] = [
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageDim::Buffer),
    (CL_MEM_OBJECT_IMAGE1D, ImageDim::D1),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageDim::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageDim::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageDim::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageDim::D3),
];

pub fn to_image_type(dim: ImageDim) -> cl_mem_object_type {
    TYPES.iter().find(|pair| pair.1 == dim).expect("TYPES lists every ImageDim").0
}

pub fn to_image_dim(image_type: cl_mem_object_type) -> Option<ImageDim> {
    TYPES.iter().find(|pair| pair.0 == image_type).map(|pair| pair.1)
}

pub fn to_cl_format(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order as cl_uint,
        image_channel_data_type: format.channel as cl_uint,
    }
}

pub fn parse_format(format: Option<cl_image_format>) -> Result<ImageFormat> {
    let format =
        format.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL"))?;
    let (order, channel) = (format.image_channel_order, format.image_channel_data_type);
    ensure!(
        is_valid_format(order, channel),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "image_channel_order {order:#x} is invalid with image_channel_data_type {channel:#x}"
    );
    ImageFormat::from_numbers(order, channel).ok_or_else(|| {
        error!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "image_format {{{order:#x}, {channel:#x}}} is not supported"
        )
    })
}

#[allow(non_upper_case_globals)]
fn is_valid_format(order: cl_channel_order, channel: cl_channel_type) -> bool {
    match (order, channel) {
        (CL_RGB | CL_RGBx, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010) => true,
        (_, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010) => false,
        (_, CL_UNORM_INT_101010_2) => order == CL_RGBA,
        (CL_R..=CL_DEPTH | CL_sRGB..=CL_ABGR, CL_SNORM_INT8..=CL_FLOAT) => true,
        _ => false,
    }
}

/// Returns the formats that `device` supports for the kernel access in `flags`.
pub fn get_supported_formats(
    device: &Device,
    dim: ImageDim,
    flags: MemoryFlags,
) -> Vec<ImageFormat> {
    let formats = |access| device.image_formats(dim, access);
    if flags.intersects(CL_MEM_KERNEL_READ_AND_WRITE) {
        formats(ImageAccess::ReadWrite)
    } else if flags.intersects(CL_MEM_READ_ONLY) {
        formats(ImageAccess::ReadOnly)
    } else if flags.intersects(CL_MEM_WRITE_ONLY) {
        formats(ImageAccess::WriteOnly)
    } else {
        let (mut readable, writable) =
            (formats(ImageAccess::ReadOnly), formats(ImageAccess::WriteOnly));
        readable.retain(|format| writable.contains(format));
        readable
    }
}

#[apply(entry)]
fn clGetSupportedImageFormats(
    context: Ref<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    num_entries: cl_uint,
    array: *mut cl_image_format,
    count: Out<cl_uint>,
) -> Result<()> {
    let flags = MemoryFlags::for_format_query(flags)?;
    let dim = to_image_dim(image_type)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "image_type {image_type:#x} is invalid"))?;
    ensure!(
        num_entries > 0 || array.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, but image_formats is {array:?}"
    );
    let mut formats = Vec::new();
    for format in
        context.devices().iter().flat_map(|device| get_supported_formats(device, dim, flags))
    {
        if !formats.contains(&format) {
            formats.push(format);
        }
    }
    count.write(formats.len() as cl_uint);
    // SAFETY: the array is null or has the stated capacity.
    unsafe { write_array(array, formats.into_iter().map(to_cl_format).take(num_entries as usize)) };
    Ok(())
}
