//! Reading, writing, copying, filling and mapping images.

use super::{check_image_supported, has_slices, resolve_pitches};
use crate::command_buffer::{Recorder, SyncPointParameters, recordable};
use crate::ffi::*;
use crate::memory::{
    HostAccess, HostDestination, HostPointer, HostSource, Memory, Rectangle, Region,
    check_disjoint, regions_overlap,
};
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use std::sync::Arc;
use vulcl::compiler::ir::ImageDim;
use vulcl::{ChannelOrder, Command, CopyLocation, Image, Pitches};

/// An image and the origin of a region in it.
type ImageOrigin<'a> = (&'a Memory, [u64; 3]);

impl Queue {
    /// Checks that a command on this queue can access `extent` pixels of an image.
    fn resolve_image(&self, (memory, origin): ImageOrigin, extent: [u64; 3]) -> Result<Arc<Image>> {
        let image = memory.as_image()?;
        self.context.check_same_context(&memory.context, "image")?;
        if self.context.devices().len() > 1 {
            check_image_supported(self.device, image.shape(), memory.flags)?;
        }
        let size = image.shape().size;
        let fits =
            |axis: usize| (1..=size[axis].saturating_sub(origin[axis])).contains(&extent[axis]);
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "region {extent:?} at origin {origin:?} is empty or exceeds the image size {size:?}"
        );
        memory.mark_writable();
        Ok(image.clone())
    }

    fn resolve_pixels(&self, image_origin: ImageOrigin, extent: [u64; 3]) -> Result<CopyLocation> {
        Ok(CopyLocation::Image {
            image: self.resolve_image(image_origin, extent)?,
            origin: image_origin.1,
        })
    }

    /// Returns the image and host locations of a read or write.
    fn resolve_host_transfer<P>(
        &self,
        image_origin: ImageOrigin,
        extent: [u64; 3],
        (ptr, raw_pitches): (HostPointer<P>, RawPitches),
        access: HostAccess,
    ) -> Result<(CopyLocation, CopyLocation)> {
        let pixels = self.resolve_pixels(image_origin, extent)?;
        let shape = image_origin.0.as_image()?.shape();
        let pitches = resolve_pitches(shape, extent, raw_pitches)
            .filter(|_| raw_pitches[1] == 0 || has_slices(shape.dim))
            .ok_or_else(|| {
                error!(
                    CL_INVALID_VALUE,
                    "[row_pitch, slice_pitch] {raw_pitches:?} is invalid for region {extent:?}"
                )
            })?;
        image_origin.0.flags.check_host_access(access)?;
        let memory = ptr.to_memory(shape.offset_of(extent.map(|size| size - 1), pitches))?;
        Ok((pixels, CopyLocation::Linear { memory, offset: 0, pitches }))
    }

    /// Returns the image and buffer locations of a copy between them.
    fn resolve_buffer_copy(
        &self,
        image_origin: ImageOrigin,
        extent: [u64; 3],
        (buffer, offset): (&Memory, usize),
    ) -> Result<(CopyLocation, CopyLocation)> {
        let pixels = self.resolve_pixels(image_origin, extent)?;
        let (image, offset) = (image_origin.0.as_image()?, offset as u64);
        let shape = image.shape();
        let is_parent =
            image_origin.0.parent.as_deref().is_some_and(|parent| std::ptr::eq(parent, buffer));
        ensure!(
            !is_parent || shape.dim != ImageDim::Buffer,
            CL_INVALID_MEM_OBJECT,
            "the 1D buffer image was created from the buffer that it is copied to or from"
        );
        let size = extent.iter().product::<u64>() * shape.format.pixel_bytes();
        let memory = self.resolve_buffer(buffer, offset, size)?;
        let regions = [
            (image_origin.0, get_byte_region(image, image_origin.1, extent)?),
            (buffer, Rectangle::contiguous(offset, size)),
        ];
        ensure!(
            !regions_overlap(regions),
            CL_INVALID_MEM_OBJECT,
            "the image region aliases the {size} bytes at buffer offset {offset}"
        );
        Ok((pixels, CopyLocation::Linear { memory, offset, pitches: shape.tight_pitches(extent) }))
    }
}

/// Returns the bytes that a pixel region occupies in the mapped image and in its parent buffer.
fn get_byte_region(image: &Image, origin: [u64; 3], extent: [u64; 3]) -> Result<Rectangle> {
    let (shape, Pitches { row, slice }) = (image.shape(), image.pitches());
    let pitches = if shape.dim == ImageDim::D1Array { [slice, 0] } else { [row, slice] };
    let in_bytes = |[x, y, z]: [u64; 3]| [x * shape.format.pixel_bytes(), y, z];
    Rectangle::new(in_bytes(origin), in_bytes(extent), pitches.map(|pitch| pitch as usize))
}

/// `fill_color`: four words, or one for a depth image.
pub struct FillColor(*const u32);

impl FromC for FillColor {
    type C = *const c_void;

    unsafe fn from_c(ptr: *const c_void, _: &'static str) -> Result<FillColor> {
        ensure!(!ptr.is_null(), CL_INVALID_VALUE, "fill_color is NULL");
        Ok(FillColor(ptr.cast()))
    }
}

impl FillColor {
    fn read_words(&self, order: ChannelOrder) -> [u32; 4] {
        let count = if order == ChannelOrder::Depth { 1 } else { 4 };
        // SAFETY: the contract of `from_c`.
        let word = |index| unsafe { self.0.add(index).read_unaligned() };
        std::array::from_fn(|index| if index < count { word(index) } else { 0 })
    }
}

#[apply(entry)]
fn clEnqueueReadImage(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocking: bool,
    origin: [u64; 3],
    region: [u64; 3],
    pitches: RawPitches,
    ptr: HostDestination,
    events: EventParameters,
) -> Result<()> {
    let (from, to) =
        queue.resolve_host_transfer((&image, origin), region, (ptr, pitches), HostAccess::READ)?;
    let command = Command::Copy { from, to, extent: region };
    queue.enqueue_blocking(CL_COMMAND_READ_IMAGE, command, events, blocking)
}

#[apply(entry)]
fn clEnqueueWriteImage(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocking: bool,
    origin: [u64; 3],
    region: [u64; 3],
    pitches: RawPitches,
    ptr: HostSource,
    events: EventParameters,
) -> Result<()> {
    let (to, from) =
        queue.resolve_host_transfer((&image, origin), region, (ptr, pitches), HostAccess::WRITE)?;
    let command = Command::Copy { from, to, extent: region };
    queue.enqueue_blocking(CL_COMMAND_WRITE_IMAGE, command, events, blocking)
}

#[apply(recordable)]
#[command_type = CL_COMMAND_COPY_IMAGE]
#[recorded_by = clCommandCopyImageKHR]
fn clEnqueueCopyImage(
    queue: &Queue,
    src_image: Ref<Memory>,
    dst_image: Ref<Memory>,
    src_origin: [u64; 3],
    dst_origin: [u64; 3],
    region: [u64; 3],
) -> Result<Command> {
    let from = queue.resolve_pixels((&src_image, src_origin), region)?;
    let to = queue.resolve_pixels((&dst_image, dst_origin), region)?;
    let formats = (src_image.as_image()?.shape().format, dst_image.as_image()?.shape().format);
    ensure!(
        formats.0 == formats.1,
        CL_IMAGE_FORMAT_MISMATCH,
        "src_image has {:?}, but dst_image has {:?}",
        formats.0,
        formats.1
    );
    let src_image = (&*src_image, get_byte_region(src_image.as_image()?, src_origin, region)?);
    let dst_image = (&*dst_image, get_byte_region(dst_image.as_image()?, dst_origin, region)?);
    check_disjoint([src_image, dst_image])?;
    Ok(Command::Copy { from, to, extent: region })
}

#[apply(recordable)]
#[command_type = CL_COMMAND_COPY_IMAGE_TO_BUFFER]
#[recorded_by = clCommandCopyImageToBufferKHR]
fn clEnqueueCopyImageToBuffer(
    queue: &Queue,
    image: Ref<Memory>,
    buffer: Ref<Memory>,
    origin: [u64; 3],
    region: [u64; 3],
    offset: usize,
) -> Result<Command> {
    let (from, to) = queue.resolve_buffer_copy((&image, origin), region, (&buffer, offset))?;
    Ok(Command::Copy { from, to, extent: region })
}

#[apply(recordable)]
#[command_type = CL_COMMAND_COPY_BUFFER_TO_IMAGE]
#[recorded_by = clCommandCopyBufferToImageKHR]
fn clEnqueueCopyBufferToImage(
    queue: &Queue,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
    offset: usize,
    origin: [u64; 3],
    region: [u64; 3],
) -> Result<Command> {
    let (to, from) = queue.resolve_buffer_copy((&image, origin), region, (&buffer, offset))?;
    Ok(Command::Copy { from, to, extent: region })
}

#[apply(recordable)]
#[command_type = CL_COMMAND_FILL_IMAGE]
#[recorded_by = clCommandFillImageKHR]
fn clEnqueueFillImage(
    queue: &Queue,
    image: Ref<Memory>,
    color: FillColor,
    origin: [u64; 3],
    region: [u64; 3],
) -> Result<Command> {
    let image = queue.resolve_image((&image, origin), region)?;
    let color = color.read_words(image.shape().format.order);
    Ok(Command::FillImage { image, origin, extent: region, color })
}

#[apply(entry)]
fn clEnqueueMapImage(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    blocking: bool,
    flags: HostAccess,
    origin: [u64; 3],
    region: [u64; 3],
    image_row_pitch: Out<usize>,
    image_slice_pitch: Out<usize>,
    events: EventParameters,
) -> Result<Handle> {
    let image = queue.resolve_image((&memory, origin), region)?;
    let (pitches, is_sliced) = (image.pitches(), has_slices(image.shape().dim));
    image_row_pitch.check_non_null()?;
    if is_sliced {
        image_slice_pitch.check_non_null()?;
    }
    let mapped =
        (Region::Pixels { origin, extent: region }, get_byte_region(&image, origin, region)?);
    let address = memory.map_region(queue, mapped, flags, events, blocking)?;
    image_row_pitch.write(pitches.row as usize);
    image_slice_pitch.write(if is_sliced { pitches.slice as usize } else { 0 });
    Ok(address)
}
