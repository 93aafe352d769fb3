//! Launching kernels.

use super::Kernel;
use crate::command_buffer::{Recorder, SyncPointParameters, recordable};
use crate::ffi::*;
use crate::image;
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use vulcl::{Command, NdRange};

/// `work_dim`, `global_work_offset` and `global_work_size`. A null size is an empty range.
pub struct WorkItems(NdRange);

/// # Safety
/// `array` is null or has `dimensions` entries.
unsafe fn read_axes(array: *const usize, dimensions: u32, default: u64) -> Option<[u64; 3]> {
    // SAFETY: guaranteed by the caller.
    let values = unsafe { try_make_slice(array, dimensions as usize)? };
    Some(std::array::from_fn(|axis| values.get(axis).map_or(default, |&size| size as u64)))
}

impl FromC for WorkItems {
    type C = (cl_uint, *const usize, *const usize);

    unsafe fn from_c((dimensions, offset, global): Self::C, _: &'static str) -> Result<WorkItems> {
        ensure!(
            (1..=3).contains(&dimensions),
            CL_INVALID_WORK_DIMENSION,
            "work_dim is {dimensions}, expected 1, 2 or 3"
        );
        // SAFETY: guaranteed by the caller.
        let (offset, global) =
            unsafe { (read_axes(offset, dimensions, 0), read_axes(global, dimensions, 1)) };
        let (offset, global) = (offset.unwrap_or_default(), global.unwrap_or([0, 1, 1]));
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "global_work_offset {offset:?} plus global_work_size {global:?} overflows size_t"
        );
        Ok(WorkItems(NdRange { dimensions, offset, global, local: None }))
    }
}

/// `local_work_size`.
pub struct LocalSize(*const usize);

impl FromC for LocalSize {
    type C = *const usize;

    unsafe fn from_c(array: *const usize, _: &'static str) -> Result<LocalSize> {
        Ok(LocalSize(array))
    }
}

impl WorkItems {
    fn into_nd_range(self, local: LocalSize) -> NdRange {
        // SAFETY: the contract of `from_c`: the call's arrays have an entry for each dimension.
        NdRange { local: unsafe { read_axes(local.0, self.0.dimensions, 1) }, ..self.0 }
    }
}

/// Checks that the queue's device supports the kernel and its images.
fn check_kernel_compatible(queue: &Queue, kernel: &Kernel) -> Result<()> {
    queue.context.check_same_context(&kernel.program.context, "kernel")?;
    if queue.context.devices().len() > 1 {
        for (shape, flags) in kernel.images.lock().values() {
            image::check_image_supported(queue.device, shape, *flags)?;
        }
    }
    Ok(())
}

fn make_launch_command(queue: &Queue, kernel: &Kernel, range: &NdRange) -> Result<Command> {
    check_kernel_compatible(queue, kernel)?;
    let launch = kernel.runtime.lock().create_launch(queue.device, range);
    Ok(Command::Launch(
        launch.map_err(|e| Error::from_allocation(e).with_prefix(&kernel.signature.name))?,
    ))
}

#[apply(recordable)]
#[command_type = CL_COMMAND_NDRANGE_KERNEL]
#[recorded_by = clCommandNDRangeKernelKHR]
fn clEnqueueNDRangeKernel(
    queue: &Queue,
    kernel: Ref<Kernel>,
    range: WorkItems,
    local: LocalSize,
) -> Result<Command> {
    make_launch_command(queue, &kernel, &range.into_nd_range(local))
}

#[apply(entry)]
fn clEnqueueTask(queue: Ref<Queue>, kernel: Ref<Kernel>, events: EventParameters) -> Result<()> {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    let command = make_launch_command(&queue, &kernel, &range)?;
    queue.enqueue(CL_COMMAND_TASK, command, events)
}

#[apply(entry)]
fn clGetKernelSuggestedLocalWorkSize(
    queue: Ref<Queue>,
    kernel: Ref<Kernel>,
    range: WorkItems,
    suggested_local_work_size: *mut usize,
) -> Result<()> {
    check_kernel_compatible(&queue, &kernel)?;
    ensure!(
        !range.0.global.contains(&0),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "global_work_size {:?} has an element that is 0",
        range.0.global
    );
    ensure!(
        !suggested_local_work_size.is_null(),
        CL_INVALID_VALUE,
        "suggested_local_work_size is NULL"
    );
    let local = kernel.runtime.lock().suggested_local_size(queue.device, &range.0)?;
    let sizes = local.into_iter().take(range.0.dimensions as usize);
    // SAFETY: the array has an entry for each dimension.
    unsafe { write_array(suggested_local_work_size, sizes.map(|size| size as usize)) };
    Ok(())
}
