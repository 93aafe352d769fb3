//! The host side of checked mode: passes bounds to a launch, and reports its memory violations.

use super::arguments::BoundResource;
use super::launch::{Launch, PreparedLaunch};
use crate::callback::CALLBACK_THREAD;
use crate::dispatch::{ArgumentBounds, DispatchValues};
use crate::error::Result;
use crate::memory::{Buffer, Context};
use crate::scheduler::CommandContext;
use crate::settings;
use crate::vulkan::{AllocationRef, MemoryUsage};
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;
use vulcl_compiler::{AccessKind, MemoryViolation, PointerOrigin};

const MAX_REPORTS_PER_LAUNCH: usize = 8;
/// How long a launch's completion waits for the context's callback, which may wait for the launch.
const CALLBACK_TIMEOUT: Duration = Duration::from_millis(200);

pub struct CheckedLaunch {
    argument_bounds: Vec<ArgumentBounds>,
    violation_buffer: AllocationRef,
    live_allocations: Option<AllocationRef>,
}

impl CheckedLaunch {
    pub fn new(commands: &CommandContext, launch: &Launch) -> Result<CheckedLaunch> {
        let PreparedLaunch { plan, executable, .. } = &*launch.prepared;
        let mut argument_bounds = vec![ArgumentBounds::default(); plan.argument_effects.len()];
        for binding in &launch.bindings {
            let value = binding.read_value(&launch.argument_bytes);
            let pointee = match &binding.resource {
                BoundResource::Buffer(buffer) => {
                    // The kernel may store the address, so this registers a live allocation.
                    buffer.device_address(commands.device)?;
                    Some((buffer.clone(), value - buffer.offset()))
                }
                BoundResource::Address => {
                    executable.context.find_buffer_by_address(commands.device, value)
                }
                BoundResource::Image { .. } => None,
            };
            if let Some((buffer, offset)) = pointee {
                argument_bounds[usize::from(binding.index)] =
                    ArgumentBounds { offset, extent: buffer.size() };
            }
        }
        let violation_buffer =
            commands.scheduler.allocate(MemoryUsage::Host, MemoryViolation::BUFFER_BYTES)?;
        violation_buffer.get_mapped_pointer().fill(MemoryViolation::BUFFER_BYTES, &[0]);
        let build_table = || build_allocation_table(commands, &launch.prepared);
        let live_allocations = plan.uses_live_allocations.then(build_table).transpose()?;
        Ok(CheckedLaunch { argument_bounds, violation_buffer, live_allocations })
    }

    pub fn get_dispatch_values(&self) -> DispatchValues<'_> {
        DispatchValues {
            argument_bounds: &self.argument_bounds,
            violation_buffer: self.violation_buffer.get_device_address(),
            live_allocations: self
                .live_allocations
                .as_ref()
                .map_or(0, AllocationRef::get_device_address),
            ..DispatchValues::default()
        }
    }

    pub fn schedule_report(
        self,
        commands: &mut CommandContext,
        prepared: Arc<PreparedLaunch>,
    ) -> Result<()> {
        let allocations = self.live_allocations.into_iter().chain([self.violation_buffer.clone()]);
        commands.retain(allocations, prepared.clone());
        let (records, size) =
            (self.violation_buffer.get_mapped_pointer(), MemoryViolation::BUFFER_BYTES);
        commands.add_completion_callback((self.violation_buffer, size), move || {
            for violation in
                records.with_words(size, MemoryViolation::read).iter().take(MAX_REPORTS_PER_LAUNCH)
            {
                report_violation(
                    &prepared.executable.context,
                    describe_violation(violation, &prepared),
                );
            }
            Ok(())
        })
    }
}

/// The table that `__check_in_allocation` searches: a count, then sorted disjoint ranges.
fn build_allocation_table(
    commands: &CommandContext,
    prepared: &PreparedLaunch,
) -> Result<AllocationRef> {
    let (executable, context, device) =
        (&prepared.executable, &prepared.executable.context, commands.device);
    let registries = [&context.svm_allocations, context.get_addressed_buffers(device)];
    let buffers = registries.into_iter().flat_map(|registry| registry.list_live_objects());
    let to_range = |buffer: Arc<Buffer>| Ok([buffer.device_address(device)?, buffer.size()]);
    let mut ranges = buffers.map(to_range).collect::<Result<Vec<_>>>()?;
    ranges.push([executable.get_globals_pointer(), executable.program().globals().size]);
    ranges.sort_unstable();
    ranges.dedup_by(|&mut [start, size], [previous_start, previous_size]| {
        let overlaps = start < *previous_start + *previous_size;
        if overlaps {
            *previous_size = (start + size - *previous_start).max(*previous_size);
        }
        overlaps
    });
    let words = [ranges.len() as u64].into_iter().chain(ranges.into_iter().flatten());
    commands.scheduler.allocate_constants(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}

fn describe_violation(violation: &MemoryViolation, prepared: &PreparedLaunch) -> String {
    let &MemoryViolation { bytes, offset, size, work_item: [x, y, z], .. } = violation;
    let access = match violation.kind {
        AccessKind::Read => "read",
        AccessKind::Write => "write",
        AccessKind::Atomic => "atomic read and write",
    };
    let position = match offset.unsigned_abs() {
        distance if distance > MemoryViolation::MAX_OFFSET / 2 => "a huge offset".into(),
        _ => format!("offset {offset}"),
    };
    let target = match violation.origin {
        PointerOrigin::Null => format!("{position} from a null pointer"),
        PointerOrigin::Unknown if (0..4096).contains(&offset) => {
            format!("{position} from a null pointer")
        }
        PointerOrigin::Unknown => format!("address {offset:#x}, which is in no live allocation"),
        PointerOrigin::Object(id) => match (prepared.plan.get_object_name(id), size) {
            (name, 0) => format!("{position} of {name}, which is null or freed"),
            (name, _) => format!("{position} of {name}, which has {size} bytes"),
        },
    };
    let location = prepared.plan.kernel.program.format_location(violation.location);
    let kernel = &prepared.plan.kernel.signature.name;
    let unit = if bytes == 1 { "byte" } else { "bytes" };
    format!(
        "{location}: invalid {access} of {bytes} {unit} at {target}, in kernel '{kernel}', work-item ({x}, {y}, {z})"
    )
}

fn report_violation(context: &Context, message: String) {
    let line = format!("vulcl: {message}\n");

    if let Some(path) = &settings::get().check_log {
        let log = std::fs::OpenOptions::new().create(true).append(true).open(path);
        if let Err(error) = log.and_then(|mut log| log.write_all(line.as_bytes())) {
            log::warn!("cannot write to VULCL_CHECK_LOG file {}: {error}", path.display());
        }
    }
    report_to_application(context, message);
}

/// Writes `message` to stderr, and passes it to the context's callback.
pub(super) fn report_to_application(context: &Context, message: String) {
    let _ = std::io::stderr().write_all(format!("vulcl: {message}\n").as_bytes());
    if let Some(callback) = context.error_callback.get().cloned() {
        let (sender, receiver) = std::sync::mpsc::channel::<()>();
        CALLBACK_THREAD.post_task(move || {
            callback(&message);
            drop(sender);
        });
        let _ = receiver.recv_timeout(CALLBACK_TIMEOUT);
    }
}
