//! Executes a command whose dependencies are satisfied.

use super::{Command, CopyLocation, LinearMemory};
use crate::device::Device;
use crate::error::Result;
use crate::layout::{ImageShape, Pitches};
use crate::memory::Context;
use crate::scheduler::{CommandContext, TransferDirection};
use crate::transfer::{self, MAX_BATCHED_TRANSFER_BYTES, TransferEndpoint};

impl Command {
    pub(super) fn execute(&self, context: &Context, commands: &mut CommandContext) -> Result<()> {
        let device = commands.device;
        if let Command::Call(function) = self {
            return commands.wait_for_host_access(&[]).map(|()| function());
        }
        let _migration_guard = context.lock_migrations();
        match self {
            Command::Marker | Command::Barrier | Command::Call(_) => Ok(()),
            Command::Launch(launch) => launch.execute(commands),
            Command::Copy { from, to, extent } => {
                if try_copy_on_host(context, commands, from, to, *extent)? {
                    return Ok(());
                }
                let shape = from.get_image_shape().or(to.get_image_shape());
                let source = from.to_endpoint(context, device, shape, false)?;
                let destination = to.to_endpoint(context, device, shape, true)?;
                transfer::copy_region(
                    commands,
                    &source,
                    &destination,
                    to_byte_extent(shape, *extent),
                )
            }
            Command::Fill { memory, range, pattern } => {
                let size = range.end - range.start;
                let pitches = Pitches::packed([size, 1, 1]);
                let destination =
                    memory.to_endpoint(context, device, range.start, pitches, true)?;
                transfer::fill_range(commands, &destination, size, pattern)
            }
            Command::FillImage { image, origin, extent, color } => {
                let (shape, destination) =
                    (image.shape(), image.get_endpoint(device, *origin, true)?);
                let pixel = shape.format.encode_pixel(*color);
                transfer::fill_region(commands, &destination, shape.to_byte_extent(*extent), &pixel)
            }
            Command::Map { buffer, range, step } => {
                let extent = [range.end - range.start, 1, 1];
                buffer.execute_map_step(
                    commands,
                    *step,
                    (range.start, Pitches::packed(extent)),
                    extent,
                )
            }
            Command::MapImage { image, origin, extent, step } => {
                image.execute_map_step(commands, *step, *origin, *extent)
            }
            Command::Replay(buffer) => buffer.execute(commands),
            Command::External(command) => command.0(commands),
        }
    }

    /// Whether the recording thread may have to wait for the device, and then copy data itself.
    pub(super) fn is_large_host_transfer(&self, context: &Context) -> bool {
        let is_large =
            |extent: [u64; 3]| extent.iter().product::<u64>() > MAX_BATCHED_TRANSFER_BYTES;
        match self {
            Command::Copy { from, to, extent } => {
                is_large(to_byte_extent(from.get_image_shape().or(to.get_image_shape()), *extent))
                    && (from.is_pageable(context) || to.is_pageable(context))
            }
            Command::Map { buffer, range, .. } => {
                is_large([range.end - range.start, 1, 1]) && !buffer.has_pinned_mapping()
            }
            Command::MapImage { image, extent, .. } => {
                is_large(image.shape().to_byte_extent(*extent))
            }
            _ => false,
        }
    }

    /// Whether one recording of it can be executed many times.
    pub(super) fn is_reusable(&self) -> bool {
        match self {
            Command::Marker | Command::Barrier | Command::FillImage { .. } => true,
            Command::Launch(launch) => launch.is_reusable(),
            Command::Copy { from, to, .. } => !from.is_host() && !to.is_host(),
            Command::Fill { memory, .. } => matches!(memory, LinearMemory::Buffer(_)),
            _ => false,
        }
    }
}

/// Serves a read or write of a buffer that has no memory yet. Returns whether it did.
fn try_copy_on_host(
    context: &Context,
    commands: &mut CommandContext,
    from: &CopyLocation,
    to: &CopyLocation,
    extent: [u64; 3],
) -> Result<bool> {
    let (direction, host, other) = match from.is_host() {
        true => (TransferDirection::ToDevice, from, to),
        false => (TransferDirection::ToHost, to, from),
    };
    if let CopyLocation::Linear { memory: LinearMemory::Buffer(buffer), offset, .. } = other
        && let (true, [size, 1, 1]) = (host.is_host() && buffer.is_deferred(), extent)
        && let TransferEndpoint::Host(pointer, _) =
            host.to_endpoint(context, commands.device, None, !from.is_host())?
    {
        return buffer.try_transfer_on_host(commands, direction, pointer, (*offset, size));
    }
    Ok(false)
}

/// `extent` is in the pixels of `shape`, if there is one.
fn to_byte_extent(shape: Option<&ImageShape>, extent: [u64; 3]) -> [u64; 3] {
    shape.map_or(extent, |shape| shape.to_byte_extent(extent))
}

impl CopyLocation {
    fn get_image_shape(&self) -> Option<&ImageShape> {
        match self {
            CopyLocation::Image { image, .. } => Some(image.shape()),
            CopyLocation::Linear { .. } => None,
        }
    }

    /// Whether it is a host pointer that the device may be unable to access.
    fn is_pageable(&self, context: &Context) -> bool {
        matches!(self, CopyLocation::Linear { memory: LinearMemory::Host(pointer), offset, .. }
            if context.pinned_mappings.find(pointer.address() + offset).is_none())
    }

    /// `shape` is that of the copy's image, which may be the other location.
    fn to_endpoint(
        &self,
        context: &Context,
        device: &Device,
        shape: Option<&ImageShape>,
        writes: bool,
    ) -> Result<TransferEndpoint> {
        match self {
            CopyLocation::Image { image, origin } => image.get_endpoint(device, *origin, writes),
            CopyLocation::Linear { memory, offset, pitches } => {
                let pitches = shape.map_or(*pitches, |shape| shape.to_row_pitches(*pitches));
                memory.to_endpoint(context, device, *offset, pitches, writes)
            }
        }
    }
}

impl LinearMemory {
    fn to_endpoint(
        &self,
        context: &Context,
        device: &Device,
        offset: u64,
        pitches: Pitches,
        writes: bool,
    ) -> Result<TransferEndpoint> {
        let pointer = match self {
            LinearMemory::Buffer(buffer) => {
                return buffer.get_endpoint(device, offset, pitches, writes);
            }
            LinearMemory::Host(pointer) => pointer.add(offset),
        };
        if let Some((buffer, offset)) = context.find_svm_allocation(pointer.address())
            && !buffer.is_svm_mapped_at(offset)
        {
            return buffer.get_endpoint(device, offset, pitches, writes);
        }
        Ok(match context.pinned_mappings.find(pointer.address()) {
            Some((allocation, offset)) => {
                TransferEndpoint::Device(allocation.offset_by(offset), pitches)
            }
            None => TransferEndpoint::Host(pointer, pitches),
        })
    }
}
