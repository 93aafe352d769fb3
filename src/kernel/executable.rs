//! A linked program on one device of a context.

use super::precompile::Precompiler;
use crate::device::Device;
use crate::dispatch::ProgramPipelines;
use crate::error::Result;
use crate::layout::Pitches;
use crate::memory::Context;
use crate::os::{self, Pages};
use crate::scheduler::{CommandContext, Scheduler};
use crate::transfer::{self, TransferEndpoint};
use crate::vulkan::{AllocationRef, MemoryUsage};
use std::sync::Arc;
use vulcl_compiler::{GlobalsImage, LinkedProgram};

/// The program-scope variables and the pipelines of a linked program.
pub struct Executable {
    device: &'static Device,
    pub(super) pipelines: Arc<ProgramPipelines>,
    pub(super) precompiler: Precompiler,
    pub(super) globals: Option<AllocationRef>,
    pub(super) context: Arc<Context>,
}

impl Executable {
    pub fn new(
        context: &Arc<Context>,
        device: &'static Device,
        pipelines: Arc<ProgramPipelines>,
    ) -> Result<Arc<Executable>> {
        os::ensure_not_forked()?;
        let (scheduler, image) = (context.get_scheduler(device), pipelines.program.globals());
        let load = || load_globals(scheduler, image, context.get_svm_address_offset(device));
        Ok(Arc::new(Executable {
            device,
            globals: (image.size > 0).then(load).transpose()?,
            pipelines,
            precompiler: Precompiler::default(),
            context: context.clone(),
        }))
    }

    pub fn device(&self) -> &'static Device {
        self.device
    }

    pub fn program(&self) -> &Arc<LinkedProgram> {
        &self.pipelines.program
    }

    /// The address of the program-scope variables, as a kernel's pointers hold it.
    pub(super) fn get_globals_pointer(&self) -> u64 {
        let address = self.globals.as_ref().map_or(0, AllocationRef::get_device_address);
        address.wrapping_add(self.context.get_svm_address_offset(self.device))
    }
}

fn load_globals(
    scheduler: &'static Scheduler,
    image: &GlobalsImage,
    svm_address_offset: u64,
) -> Result<AllocationRef> {
    let (size, alignment) = (image.size.next_multiple_of(4), image.align.max(1).into());
    let allocation = scheduler
        .retry_after_reclaim(|| scheduler.gpu.allocate(MemoryUsage::Device, size, alignment))?;
    let base_address = allocation.get_device_address().wrapping_add(svm_address_offset);
    let relocations_end = image.relocations.iter().map(|&offset| offset + 8).max().unwrap_or(0);
    let initialized_bytes = relocations_end.max(image.bytes.len() as u64).next_multiple_of(4);
    // An upload has read its source by the time it returns.
    let pages = Pages::new(initialized_bytes.max(1))?;
    pages.start().write(&image.bytes);
    for &offset in &image.relocations {
        let pointer = pages.start().add(offset);
        let target = pointer
            .with_bytes(8, |bytes| u64::from_le_bytes(std::array::from_fn(|index| bytes[index])));
        pointer.write(&target.wrapping_add(base_address).to_le_bytes());
    }

    let (commands, extent) = (&mut CommandContext::new(scheduler), [initialized_bytes, 1, 1]);
    let pitches = Pitches::packed(extent);
    let endpoint_at = |offset| TransferEndpoint::Device(allocation.offset_by(offset), pitches);
    transfer::copy_region(
        commands,
        &TransferEndpoint::Host(pages.start(), pitches),
        &endpoint_at(0),
        extent,
    )?;
    transfer::fill_range(
        commands,
        &endpoint_at(initialized_bytes),
        size - initialized_bytes,
        &[0],
    )?;
    commands.submit().map(|()| allocation)
}
