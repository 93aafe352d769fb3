//! Image creation and queries.

mod format;
mod parent;
mod transfer;

pub use format::{clGetSupportedImageFormats, to_image_type};
pub use transfer::*;

use crate::context::Context;
use crate::device;
use crate::ffi::*;
use crate::interop::external_memory::{self, MemoryImport};
use crate::memory::{Memory, MemoryFlags, Storage};
use crate::sampler::Sampler;
use opencl_sys::*;
use vulcl::compiler::ir::ImageDim;
use vulcl::{Device, Image, ImageShape, Pitches};

pub fn has_slices(dim: ImageDim) -> bool {
    matches!(dim, ImageDim::D1Array | ImageDim::D2Array | ImageDim::D3)
}

/// Returns the size of a whole image with `pitches`.
pub fn get_byte_size(shape: &ImageShape, pitches: Pitches) -> u64 {
    pitches.slice.saturating_mul(shape.size[if shape.dim == ImageDim::D1Array { 1 } else { 2 }])
}

/// Resolves the application's pitches for `extent` pixels, unless they are too small or overflow.
fn resolve_pitches(
    shape: &ImageShape,
    extent: [u64; 3],
    raw_pitches: RawPitches,
) -> Option<Pitches> {
    let or_default = |raw_pitches, tight| if raw_pitches == 0 { tight } else { raw_pitches as u64 };
    let tight_row = extent[0] * shape.format.pixel_bytes();
    let row = or_default(raw_pitches[0], tight_row);
    let tight_slice =
        row.checked_mul(if shape.dim == ImageDim::D1Array { 1 } else { extent[1] })?;
    let slice =
        if has_slices(shape.dim) { or_default(raw_pitches[1], tight_slice) } else { tight_slice };
    let pitches = Pitches { row, slice };
    let fits = get_byte_size(&ImageShape { size: extent, ..*shape }, pitches) <= isize::MAX as u64;
    (row >= tight_row && slice >= tight_slice && fits).then_some(pitches)
}

/// Checks that `device` supports the size and format of an image.
pub fn check_image_supported(
    device: &Device,
    shape: &ImageShape,
    flags: MemoryFlags,
) -> Result<()> {
    let limits = device.properties().images.as_ref();
    let limits = limits.ok_or_else(|| {
        error!(
            CL_INVALID_OPERATION,
            "CL_DEVICE_IMAGE_SUPPORT is CL_FALSE for device '{}'",
            device.properties().name
        )
    })?;
    let (size, format, max_size) = (shape.size, shape.format, limits.max_extent(shape.dim));
    ensure!(
        size.iter().zip(max_size).all(|(size, max_size)| (1..=max_size).contains(size)),
        CL_INVALID_IMAGE_SIZE,
        "the image size {size:?} has a 0 or exceeds the device's limit {max_size:?}"
    );
    ensure!(
        format::get_supported_formats(device, shape.dim, flags).contains(&format),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "the device does not support {format:?} for a {:?} image with flags {:#x}",
        shape.dim,
        flags.0
    );
    Ok(())
}

/// The context has image support.
pub fn check_any_device_supports(
    context: &Context,
    shape: &ImageShape,
    flags: MemoryFlags,
) -> Result<()> {
    let devices = context.devices().iter().filter(|device| device.properties().images.is_some());
    let results = devices.map(|device| check_image_supported(device, shape, flags));
    results.reduce(Result::or).unwrap_or(Ok(()))
}

fn parse_shape(format: Option<cl_image_format>, image_desc: &cl_image_desc) -> Result<ImageShape> {
    let &cl_image_desc { image_width, image_height, image_array_size, image_type, .. } = image_desc;
    let dim = format::to_image_dim(image_type).ok_or_else(|| {
        error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc->image_type {image_type:#x} is invalid")
    })?;
    ensure!(
        image_desc.num_mip_levels == 0 && image_desc.num_samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "image_desc->num_mip_levels is {} and num_samples is {}, expected 0",
        image_desc.num_mip_levels,
        image_desc.num_samples
    );
    let size = match dim {
        ImageDim::Buffer | ImageDim::D1 => [image_width, 1, 1],
        ImageDim::D1Array => [image_width, image_array_size, 1],
        ImageDim::D2 => [image_width, image_height, 1],
        ImageDim::D2Array => [image_width, image_height, image_array_size],
        ImageDim::D3 => [image_width, image_height, image_desc.image_depth],
    };
    Ok(ImageShape {
        dim,
        format: format::parse_format(format)?,
        size: size.map(|size| size as u64),
    })
}

/// `pitch_error` is the error for an invalid pitch, which changed with OpenCL 1.2.
///
/// # Safety
/// As for [`MemoryFlags::to_initial_contents`].
unsafe fn create_image(
    context: Ref<Context>,
    flags: MemoryFlags,
    (format, image_desc): (Option<cl_image_format>, Option<cl_image_desc>),
    host_ptr: *mut c_void,
    pitch_error: ErrorCode,
    import: Option<MemoryImport>,
) -> Result<Memory> {
    context.check_has_images()?;
    let image_desc =
        image_desc.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL"))?;
    let shape = parse_shape(format, &image_desc)?;
    let parent = parent::resolve_parent(&context, shape.dim, image_desc.buffer)?;
    let requested_flags = flags;
    let flags = parent.as_ref().map_or(Ok(flags), |parent| flags.inherit_from(parent.flags))?;
    // SAFETY: guaranteed by the caller.
    let contents = unsafe { requested_flags.to_initial_contents(host_ptr)? };
    check_any_device_supports(&context, &shape, flags)?;

    let slice = if has_slices(shape.dim) { image_desc.image_slice_pitch } else { 0 };
    let raw_pitches @ [row_pitch, slice_pitch] = [image_desc.image_row_pitch, slice];
    let allows_padding = !host_ptr.is_null() || parent.is_some() || import.is_some();
    let pitches = resolve_pitches(&shape, shape.size, raw_pitches)
        .filter(|pitches| pitches.row.is_multiple_of(shape.format.pixel_bytes()))
        .filter(|pitches| pitches.slice.is_multiple_of(pitches.row))
        .filter(|_| allows_padding || raw_pitches == [0, 0])
        .ok_or_else(|| {
            let message = format_args!(
                "image_row_pitch {row_pitch} or image_slice_pitch {slice_pitch} is invalid for \
                 the size {:?} and host_ptr {host_ptr:?}",
                shape.size
            );
            Error::new(pitch_error, message)
        })?;
    if let Some(import) = import {
        ensure!(
            parent.is_none(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_desc->mem_object is {:?}, but the memory is external",
            image_desc.buffer
        );
        return import.create_image(
            context,
            flags,
            shape,
            (raw_pitches != [0, 0]).then_some(pitches),
        );
    }
    let (storage, host_ptr) = match &parent {
        Some(parent) => {
            (parent::create_aliasing_storage(parent, shape, pitches)?, parent.host_pointer.as_ptr())
        }
        None => {
            let image = Image::new(&context.runtime, shape, contents, pitches);
            (Storage::Image(image.map_err(Error::from_allocation)?, pitches), host_ptr)
        }
    };
    Ok(Memory::new(context, flags, storage, host_ptr).with_parent(parent))
}

#[apply(entry)]
fn clCreateImageWithProperties(
    context: Ref<Context>,
    properties: PropertyList,
    flags: MemoryFlags,
    format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    properties.check_names(&external_memory::PROPERTY_NAMES, error_code!(CL_INVALID_PROPERTY))?;
    let import = MemoryImport::parse(&context, &properties, flags)?;
    let pitch_error = error_code!(CL_INVALID_IMAGE_DESCRIPTOR);
    // SAFETY: OpenCL requires the same of the application.
    let image = unsafe {
        create_image(context, flags, (format.0, image_desc.0), host_ptr, pitch_error, import)?
    };
    Ok(Ref::new(Memory { properties, ..image }))
}

#[apply(entry)]
fn clCreateImage(
    context: Ref<Context>,
    flags: MemoryFlags,
    format: In<cl_image_format>,
    image_desc: In<cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let pitch_error = error_code!(CL_INVALID_IMAGE_DESCRIPTOR);
    // SAFETY: OpenCL requires the same of the application.
    unsafe {
        create_image(context, flags, (format.0, image_desc.0), host_ptr, pitch_error, None)
            .map(Ref::new)
    }
}

fn make_image_desc(
    image_type: cl_uint,
    size: [usize; 3],
    pitches: RawPitches,
) -> Option<cl_image_desc> {
    Some(cl_image_desc {
        image_type,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: 0,
        image_row_pitch: pitches[0],
        image_slice_pitch: pitches[1],
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    })
}

#[apply(entry)]
fn clCreateImage2D(
    context: Ref<Context>,
    flags: MemoryFlags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    let image =
        (format.0, make_image_desc(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]));
    // SAFETY: OpenCL requires the same of the application.
    unsafe {
        create_image(context, flags, image, host_ptr, error_code!(CL_INVALID_IMAGE_SIZE), None)
            .map(Ref::new)
    }
}

#[apply(entry)]
fn clCreateImage3D(
    context: Ref<Context>,
    flags: MemoryFlags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    pitches: RawPitches,
    host_ptr: *mut c_void,
) -> Result<Ref<Memory>> {
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, expected more than 1");
    let image = (format.0, make_image_desc(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], pitches));
    // SAFETY: OpenCL requires the same of the application.
    unsafe {
        create_image(context, flags, image, host_ptr, error_code!(CL_INVALID_IMAGE_SIZE), None)
            .map(Ref::new)
    }
}

#[apply(entry)]
fn clGetImageInfo(memory: Ref<Memory>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let Storage::Image(image, pitches) = &memory.storage else {
        return memory.as_image().map(drop);
    };
    let ImageShape { dim, format, size } = *image.shape();
    let [height, depth, layers] = match dim {
        ImageDim::Buffer | ImageDim::D1 => [0, 0, 0],
        ImageDim::D1Array => [0, 0, size[1]],
        ImageDim::D2 => [size[1], 0, 0],
        ImageDim::D2Array => [size[1], 0, size[2]],
        ImageDim::D3 => [size[1], size[2], 0],
    };
    let size = match param_name {
        CL_IMAGE_FORMAT => {
            return info.write_value::<cl_image_format>(format::to_cl_format(format));
        }
        CL_IMAGE_BUFFER => {
            let buffer = memory.parent.as_ref().filter(|parent| parent.as_buffer().is_ok());
            return info.write_value::<cl_mem>(Ref::to_nullable_handle(buffer));
        }
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => return info.write_value::<cl_uint>(0),
        CL_IMAGE_ELEMENT_SIZE => format.pixel_bytes(),
        CL_IMAGE_ROW_PITCH => pitches.row,
        CL_IMAGE_SLICE_PITCH => pitches.slice * u64::from(has_slices(dim)),
        CL_IMAGE_WIDTH => size[0],
        CL_IMAGE_HEIGHT => height,
        CL_IMAGE_DEPTH => depth,
        CL_IMAGE_ARRAY_SIZE => layers,
        _ => return info.reject_query(param_name),
    };
    info.write_value::<usize>(size as usize)
}

#[apply(entry)]
fn clGetImageHandleVULCL(
    device: Handle,
    memory: Ref<Memory>,
    sampler: Option<Ref<Sampler>>,
    handle: Out<cl_ulong>,
) -> Result<()> {
    let (device, image) =
        (device::resolve_device(device, memory.context.devices())?, memory.as_image()?);
    check_image_supported(device, image.shape(), memory.flags)?;
    if let Some(sampler) = &sampler {
        memory.context.check_same_context(&sampler.context, "sampler")?;
    }
    handle.check_non_null()?;
    let sampler = sampler.map(|sampler| sampler.runtime);
    handle.write(image.handle(device, sampler).map_err(Error::from_allocation)?);
    Ok(())
}
