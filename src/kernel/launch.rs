//! A launch as a command: binds its objects to the device, and collects its `printf` output.

use super::Executable;
use super::arguments::{ArgumentBinding, ArgumentBytes, BoundResource};
use super::check::CheckedLaunch;
use crate::dispatch::{CompiledVariant, DispatchPlan, DispatchValues};
use crate::error::{Error, Result};
use crate::memory::{Buffer, Image};
use crate::printf;
use crate::scheduler::{CommandContext, DurationEstimate};
use crate::vulkan::{AllocationRef, MemoryUsage, ResourceAccess};
use smallvec::SmallVec;
use std::sync::Arc;
use vulcl_compiler::ModRef;

/// A snapshot of a kernel's arguments and range, with its compiled pipelines.
#[derive(Clone)]
pub struct Launch {
    pub(super) argument_bytes: ArgumentBytes,
    pub(super) bindings: SmallVec<ArgumentBinding, 4>,
    pub(super) prepared: Arc<PreparedLaunch>,
    pub(super) specialized: Option<Arc<CompiledVariant>>,
}

/// The state that launches with the same range and variant share.
pub(super) struct PreparedLaunch {
    pub plan: DispatchPlan,
    pub has_distinct_buffers: bool,
    /// For one launch.
    pub duration: DurationEstimate,
    pub executable: Arc<Executable>,
}

type AccessList = SmallVec<ResourceAccess, 8>;

impl Launch {
    pub(crate) fn get_kernel_name(&self) -> &str {
        &self.prepared.plan.kernel.signature.name
    }

    /// Whether one recording of it can be executed many times.
    pub(crate) fn is_reusable(&self) -> bool {
        !self.prepared.plan.uses_printf
            && self.prepared.plan.scratch_bytes == 0
            && !self.prepared.executable.program().is_checked()
    }

    /// Whether `buffer` is an argument, or the kernel follows pointers that may lead to it.
    pub(crate) fn may_access(&self, buffer: &Buffer) -> bool {
        has_effects(self.prepared.plan.unknown_pointer_effects)
            || self.bindings.iter().any(|binding| match &binding.resource {
                BoundResource::Buffer(other) => other.overlaps(buffer),
                BoundResource::Address => true,
                BoundResource::Image { image, .. } => {
                    image.get_parent_buffer().is_some_and(|other| other.overlaps(buffer))
                }
            })
    }

    pub(crate) fn execute(&self, commands: &mut CommandContext) -> Result<()> {
        let PreparedLaunch { plan, executable, .. } = &*self.prepared;
        commands.launch_duration = Some(self.prepared.duration.clone());
        let (mut arguments, mut accesses) = (self.argument_bytes.clone(), AccessList::new());
        let mut mapped_images = SmallVec::<_, 2>::new();
        for binding in &self.bindings {
            if let BoundResource::Image { image, .. } = &binding.resource
                && let Some((address, row_pitch)) = image.get_device_region()
            {
                mapped_images.push((binding.index, address, row_pitch));
            }
            let value = self.bind_argument(commands, binding, &mut accesses)?;
            arguments[binding.offset.into()..][..8].copy_from_slice(&value.to_le_bytes());
        }
        let exported_images = self.bind_indirect_resources(commands, &mut accesses)?;
        let printf_buffer =
            plan.uses_printf.then(|| allocate_printf_buffer(commands)).transpose()?;
        let allocate_scratch =
            || commands.scheduler.allocate(MemoryUsage::Device, plan.scratch_bytes);
        let scratch = (plan.scratch_bytes > 0).then(allocate_scratch).transpose()?;
        accesses.extend(scratch.iter().map(|scratch| scratch.access_all(true)));
        let checked = executable
            .program()
            .is_checked()
            .then(|| CheckedLaunch::new(commands, self))
            .transpose()?;
        let values = DispatchValues {
            arguments: &arguments,
            mapped_images: &mapped_images,
            globals: executable.globals.as_ref().map_or(0, AllocationRef::get_device_address),
            scratch_buffer: scratch.as_ref().map_or(0, AllocationRef::get_device_address),
            printf_buffer: printf_buffer.as_ref().map_or(0, AllocationRef::get_device_address),
            ..checked.as_ref().map(CheckedLaunch::get_dispatch_values).unwrap_or_default()
        };
        let result =
            plan.record_dispatches(commands, self.specialized.as_ref(), &values, &accesses);
        if printf_buffer.is_some() || scratch.is_some() || !exported_images.is_empty() {
            commands.retain(
                printf_buffer.clone().into_iter().chain(scratch),
                Arc::new(exported_images.clone()),
            );
        }
        checked
            .map_or(Ok(()), |checked| checked.schedule_report(commands, self.prepared.clone()))?;
        result?;

        for binding in &self.bindings {
            if let BoundResource::Image { image, writes: true } = &binding.resource {
                image.write_back(commands)?;
            }
        }
        // A kernel that writes a buffer through a pointer must not also write an image of it.
        for image in exported_images.iter().filter(|_| plan.image_handle_effects.writes) {
            if !image.get_parent_buffer().is_some_and(|buffer| self.writes_through_pointer(buffer))
            {
                image.write_back(commands)?;
            }
        }
        printf_buffer.map_or(Ok(()), |buffer| self.schedule_printing(commands, buffer))
    }

    fn writes_through_pointer(&self, buffer: &Buffer) -> bool {
        self.bindings.iter().any(|binding| {
            self.prepared.plan.argument_effects[usize::from(binding.index)].writes
                && matches!(&binding.resource, BoundResource::Buffer(other) if other.overlaps(buffer))
        })
    }

    /// Returns the device address or image handle that the shader receives.
    fn bind_argument(
        &self,
        commands: &mut CommandContext,
        binding: &ArgumentBinding,
        accesses: &mut AccessList,
    ) -> Result<u64> {
        let PreparedLaunch { plan, executable, .. } = &*self.prepared;
        let (device, value) = (commands.device, binding.read_value(&self.argument_bytes));
        let effects = plan.argument_effects[usize::from(binding.index)];
        let may_write = effects.writes || plan.unknown_pointer_effects.writes;
        match &binding.resource {
            BoundResource::Buffer(buffer) => {
                let allocation = buffer.migrate_to_device(device, may_write)?;
                accesses.extend(to_access(effects, |writes| {
                    allocation.access_range(buffer.offset(), buffer.size(), writes)
                }));
                Ok(allocation.get_device_address() + value)
            }
            BoundResource::Address => {
                if let Some((buffer, _)) = executable.context.find_buffer_by_address(device, value)
                {
                    buffer.migrate_to_device(device, may_write)?;
                }
                accesses.extend(to_access(effects, ResourceAccess::unknown));
                Ok(value.wrapping_sub(executable.context.get_svm_address_offset(device)))
            }
            BoundResource::Image { image, writes } => {
                let (handle, access) = image.prepare_for_kernel(commands, *writes)?;
                accesses.push(access);
                Ok(handle)
            }
        }
    }

    /// Prepares what the kernel accesses other than through arguments. Returns the images among it.
    fn bind_indirect_resources(
        &self,
        commands: &mut CommandContext,
        accesses: &mut AccessList,
    ) -> Result<Vec<Arc<Image>>> {
        let PreparedLaunch { plan, executable, .. } = &*self.prepared;
        if let Some(globals) = &executable.globals {
            accesses.extend(to_access(plan.global_variable_effects, |writes| {
                globals.access_all(writes)
            }));
        }
        accesses.extend(to_access(plan.unknown_pointer_effects, ResourceAccess::unknown));
        if has_effects(plan.unknown_pointer_effects) && executable.context.has_multiple_devices() {
            self.migrate_addressable_buffers()?;
        }
        if !has_effects(plan.image_handle_effects) {
            return Ok(Vec::new());
        }
        let images = executable.context.exported_images.list_live_objects();
        for image in &images {
            accesses.push(image.prepare_for_kernel(commands, plan.image_handle_effects.writes)?.1);
        }
        Ok(images)
    }

    fn migrate_addressable_buffers(&self) -> Result<()> {
        let PreparedLaunch { plan, executable, .. } = &*self.prepared;
        let (context, device, writes) =
            (&executable.context, executable.device(), plan.unknown_pointer_effects.writes);
        for buffer in context.get_addressed_buffers(device).list_live_objects() {
            buffer.migrate_to_device(device, writes)?;
        }
        for buffer in context.svm_allocations.list_live_objects() {
            let address = buffer.migrate_to_device(device, writes)?.get_device_address();
            if address.wrapping_add(context.get_svm_address_offset(device))
                != buffer.host_address()?.address()
            {
                return Err(Error::OutOfResources(format!(
                    "kernel '{}' loads pointers from memory, but SVM pointers are valid only on the context's first device",
                    self.get_kernel_name()
                )));
            }
        }
        Ok(())
    }

    fn schedule_printing(
        &self,
        commands: &mut CommandContext,
        buffer: AllocationRef,
    ) -> Result<()> {
        let (executable, size) = (&self.prepared.executable, printf::BUFFER_BYTES as u64);
        let (program, address) = (executable.program().clone(), executable.get_globals_pointer());
        let (records, prepared) = (buffer.get_mapped_pointer(), self.prepared.clone());
        commands.add_completion_callback((buffer, size), move || {
            let strings = printf::Strings { bytes: &program.globals().bytes, address };
            if records.with_words(size, |words| printf::print_records(words, &strings)) {
                let message = format!(
                    "printf output of kernel '{}' is truncated: it exceeds CL_DEVICE_PRINTF_BUFFER_SIZE ({} bytes)",
                    prepared.plan.kernel.signature.name,
                    printf::OUTPUT_BYTES
                );
                super::check::report_to_application(&prepared.executable.context, message);
            }
            Ok(())
        })
    }
}

fn has_effects(effects: ModRef) -> bool {
    effects.reads || effects.writes
}

fn to_access(
    effects: ModRef,
    create_access: impl FnOnce(bool) -> ResourceAccess,
) -> Option<ResourceAccess> {
    has_effects(effects).then(|| create_access(effects.writes))
}

fn allocate_printf_buffer(commands: &CommandContext) -> Result<AllocationRef> {
    let buffer = commands.scheduler.allocate(MemoryUsage::Host, printf::BUFFER_BYTES as u64)?;
    buffer.get_mapped_pointer().write(&printf::EMPTY_HEADER);
    Ok(buffer)
}
