//! Command buffers, shared virtual memory and unified shared memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use vulcl_tests::{Object, call_with_errcode, check_status, get_extension_of, sys};

use super::Benchmark;
use super::launch::{self, Counter};
use crate::harness::{Harness, Tolerance, generate_values, require};

type Handle = *mut c_void;

const LENGTH: usize = 4 << 20;
const BYTES: usize = LENGTH * 4;

pub fn list_benchmarks() -> Vec<Benchmark> {
    vec![
        Benchmark::new("extension/launch in a command buffer", time_command_buffer),
        Benchmark::new("extension/SVM copy in and out, 16 MiB", time_svm_copies),
        Benchmark::new("extension/USM copy in and out, 16 MiB", time_usm_copies),
    ]
}

fn time_command_buffer(harness: &Harness) -> Result<f64> {
    const LAUNCHES: u32 = 256;

    require(harness.device.supports("cl_khr_command_buffer")?)?;
    let platform = harness.platform;
    // SAFETY: the command buffer is idle when it is released.
    Counter::measure(harness, |counter| unsafe {
        let new = get_extension_of!(platform, clCreateCommandBufferKHR_t);
        let record = get_extension_of!(platform, clCommandNDRangeKernelKHR_t);
        let enqueue = get_extension_of!(platform, clEnqueueCommandBufferKHR_t);
        let commands = call_with_errcode(|status| new(1, &harness.queue.raw(), null(), status))?;
        let (kernel, global) = (counter.kernel.raw(), &launch::WORK_ITEM_COUNT);
        for _ in 0..LAUNCHES {
            let (queue, point, handle) = (null_mut(), null_mut(), null_mut());
            check_status(record(
                commands,
                queue,
                null(),
                kernel,
                1,
                null(),
                global,
                null(),
                0,
                null(),
                point,
                handle,
            ))?;
        }
        check_status(get_extension_of!(platform, clFinalizeCommandBufferKHR_t)(commands))?;
        let time = harness.measure(|| {
            counter.launch_count.update(|count| count + LAUNCHES);
            Ok(check_status(enqueue(0, null_mut(), commands, 0, null(), null_mut()))?)
        })?;
        check_status(get_extension_of!(platform, clReleaseCommandBufferKHR_t)(commands))?;
        Ok(time / f64::from(LAUNCHES))
    })
}

/// Times a blocking `copy(to, from)` of ordinary memory to `device` and back.
fn time_round_trip(
    harness: &Harness,
    device: Handle,
    copy: impl Fn(Handle, Handle) -> i32,
) -> Result<f64> {
    let mut values = generate_values(LENGTH, 5, |_, random| random.next_u64() as u32);
    let mut actual = vec![0; LENGTH];
    let time = harness.measure(|| {
        check_status(copy(device, values.as_mut_ptr().cast()))?;
        Ok(check_status(copy(actual.as_mut_ptr().cast(), device))?)
    })?;
    Tolerance::check_equal(&actual, &values)?;
    Ok(time)
}

fn time_svm_copies(harness: &Harness) -> Result<f64> {
    require(harness.device.get_info::<u64>(sys::CL_DEVICE_SVM_CAPABILITIES).unwrap_or(0) != 0)?;
    let (context, queue) = (harness.context.raw(), harness.queue.raw());
    // SAFETY: every copy blocks, and stays within allocations of `BYTES`.
    unsafe {
        let memory = sys::clSVMAlloc(context, sys::CL_MEM_READ_WRITE, BYTES, 0);
        ensure!(!memory.is_null(), "clSVMAlloc failed");
        let time = time_round_trip(harness, memory, |to, from| {
            sys::clEnqueueSVMMemcpy(queue, sys::CL_TRUE, to, from, BYTES, 0, null(), null_mut())
        });
        sys::clSVMFree(context, memory);
        time
    }
}

fn time_usm_copies(harness: &Harness) -> Result<f64> {
    require(harness.device.supports("cl_intel_unified_shared_memory")?)?;
    let (context, queue) = (harness.context.raw(), harness.queue.raw());
    // SAFETY: every copy blocks, and stays within `BYTES`.
    unsafe {
        let allocate = get_extension_of!(harness.platform, clDeviceMemAllocINTEL_t);
        let copy = get_extension_of!(harness.platform, clEnqueueMemcpyINTEL_t);
        let memory = call_with_errcode(|status| {
            allocate(context, harness.device.raw(), null(), BYTES, 0, status)
        })?;
        let time = time_round_trip(harness, memory, |to, from| {
            copy(queue, sys::CL_TRUE, to, from, BYTES, 0, null(), null_mut())
        });
        check_status(get_extension_of!(harness.platform, clMemBlockingFreeINTEL_t)(
            context, memory,
        ))?;
        time
    }
}
