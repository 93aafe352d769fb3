//! Reading, writing, copying, filling and mapping buffers.

use super::check_buffer_range;
use crate::command_buffer::{Recorder, SyncPointParameters, recordable};
use crate::ffi::*;
use crate::memory::{
    HostAccess, HostDestination, HostPointer, HostSource, Memory, Pattern, Rectangle, Region,
    check_disjoint,
};
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use vulcl::{Command, CopyLocation};

impl Queue {
    /// Checks that a command on this queue can access `size` bytes of a buffer at `offset`.
    pub fn resolve_buffer(
        &self,
        memory: &Memory,
        offset: u64,
        size: u64,
    ) -> Result<vulcl::LinearMemory> {
        let buffer = memory.as_buffer()?;
        self.context.check_same_context(&memory.context, "buffer")?;
        check_buffer_range(buffer, offset, size)?;
        memory.mark_writable();
        Ok(vulcl::LinearMemory::Buffer(buffer.clone()))
    }

    fn resolve_rectangle(&self, memory: &Memory, rectangle: Rectangle) -> Result<CopyLocation> {
        let Rectangle { start, end, .. } = rectangle;
        Ok(rectangle.to_copy_location(self.resolve_buffer(memory, start, end - start)?))
    }
}

/// A copy of 0 bytes becomes a marker, since it still needs an event.
pub fn make_copy_command(
    from: (vulcl::LinearMemory, u64),
    to: (vulcl::LinearMemory, u64),
    size: u64,
) -> Command {
    if size == 0 { Command::Marker } else { Command::copy(from, to, size) }
}

#[apply(entry)]
fn clEnqueueReadBuffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    ptr: HostDestination,
    events: EventParameters,
) -> Result<()> {
    let (offset, size) = (offset as u64, size as u64);
    let source = queue.resolve_buffer(&buffer, offset, size)?;
    buffer.flags.check_host_access(HostAccess::READ)?;
    let command = make_copy_command((source, offset), (ptr.to_memory(size)?, 0), size);
    queue.enqueue_blocking(CL_COMMAND_READ_BUFFER, command, events, blocking)
}

#[apply(entry)]
fn clEnqueueWriteBuffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    ptr: HostSource,
    events: EventParameters,
) -> Result<()> {
    let (offset, size) = (offset as u64, size as u64);
    let destination = queue.resolve_buffer(&buffer, offset, size)?;
    buffer.flags.check_host_access(HostAccess::WRITE)?;
    let command = make_copy_command((ptr.to_memory(size)?, 0), (destination, offset), size);
    queue.enqueue_blocking(CL_COMMAND_WRITE_BUFFER, command, events, blocking)
}

fn resolve_host_rectangle<P>(ptr: &HostPointer<P>, rectangle: Rectangle) -> Result<CopyLocation> {
    Ok(rectangle.to_copy_location(ptr.to_memory(rectangle.end)?))
}

#[apply(entry)]
fn clEnqueueReadBufferRect(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    buffer_origin: [u64; 3],
    host_origin: [u64; 3],
    region: [u64; 3],
    buffer_pitches: RawPitches,
    host_pitches: RawPitches,
    ptr: HostDestination,
    events: EventParameters,
) -> Result<()> {
    let from =
        queue.resolve_rectangle(&buffer, Rectangle::new(buffer_origin, region, buffer_pitches)?)?;
    let to = resolve_host_rectangle(&ptr, Rectangle::new(host_origin, region, host_pitches)?)?;
    buffer.flags.check_host_access(HostAccess::READ)?;
    let command = Command::Copy { from, to, extent: region };
    queue.enqueue_blocking(CL_COMMAND_READ_BUFFER_RECT, command, events, blocking)
}

#[apply(entry)]
fn clEnqueueWriteBufferRect(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    buffer_origin: [u64; 3],
    host_origin: [u64; 3],
    region: [u64; 3],
    buffer_pitches: RawPitches,
    host_pitches: RawPitches,
    ptr: HostSource,
    events: EventParameters,
) -> Result<()> {
    let to =
        queue.resolve_rectangle(&buffer, Rectangle::new(buffer_origin, region, buffer_pitches)?)?;
    let from = resolve_host_rectangle(&ptr, Rectangle::new(host_origin, region, host_pitches)?)?;
    buffer.flags.check_host_access(HostAccess::WRITE)?;
    let command = Command::Copy { from, to, extent: region };
    queue.enqueue_blocking(CL_COMMAND_WRITE_BUFFER_RECT, command, events, blocking)
}

#[apply(recordable)]
#[command_type = CL_COMMAND_COPY_BUFFER]
#[recorded_by = clCommandCopyBufferKHR]
fn clEnqueueCopyBuffer(
    queue: &Queue,
    src_buffer: Ref<Memory>,
    dst_buffer: Ref<Memory>,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
) -> Result<Command> {
    let [src_offset, dst_offset, size] = [src_offset, dst_offset, size].map(|bytes| bytes as u64);
    let endpoints = (
        queue.resolve_buffer(&src_buffer, src_offset, size)?,
        queue.resolve_buffer(&dst_buffer, dst_offset, size)?,
    );
    check_disjoint([
        (&src_buffer, Rectangle::contiguous(src_offset, size)),
        (&dst_buffer, Rectangle::contiguous(dst_offset, size)),
    ])?;
    Ok(make_copy_command((endpoints.0, src_offset), (endpoints.1, dst_offset), size))
}

#[apply(recordable)]
#[command_type = CL_COMMAND_COPY_BUFFER_RECT]
#[recorded_by = clCommandCopyBufferRectKHR]
fn clEnqueueCopyBufferRect(
    queue: &Queue,
    src_buffer: Ref<Memory>,
    dst_buffer: Ref<Memory>,
    src_origin: [u64; 3],
    dst_origin: [u64; 3],
    region: [u64; 3],
    src_pitches: RawPitches,
    dst_pitches: RawPitches,
) -> Result<Command> {
    let from = Rectangle::new(src_origin, region, src_pitches)?;
    let to = Rectangle::new(dst_origin, region, dst_pitches)?;
    let endpoints =
        (queue.resolve_rectangle(&src_buffer, from)?, queue.resolve_rectangle(&dst_buffer, to)?);
    ensure!(
        src_buffer != dst_buffer || from.pitches == to.pitches,
        CL_INVALID_VALUE,
        "src_buffer is dst_buffer, but the source has {:?} and the destination {:?}",
        from.pitches,
        to.pitches
    );
    check_disjoint([(&src_buffer, from), (&dst_buffer, to)])?;
    Ok(Command::Copy { from: endpoints.0, to: endpoints.1, extent: region })
}

#[apply(recordable)]
#[command_type = CL_COMMAND_FILL_BUFFER]
#[recorded_by = clCommandFillBufferKHR]
fn clEnqueueFillBuffer(
    queue: &Queue,
    buffer: Ref<Memory>,
    pattern: Pattern,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let (offset, size) = (offset as u64, size as u64);
    pattern.into_fill_command(
        queue.resolve_buffer(&buffer, offset, size)?,
        0,
        offset..offset + size,
    )
}

#[apply(entry)]
fn clEnqueueMapBuffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocking: bool,
    flags: HostAccess,
    offset: usize,
    size: usize,
    events: EventParameters,
) -> Result<Handle> {
    let (offset, size) = (offset as u64, size as u64);
    queue.resolve_buffer(&buffer, offset, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    let bytes = Rectangle::contiguous(offset, size);
    buffer.map_region(
        queue,
        (Region::Bytes(bytes.start..bytes.end), bytes),
        flags,
        events,
        blocking,
    )
}
