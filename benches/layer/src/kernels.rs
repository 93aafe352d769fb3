//! Sums the profiled device time of every launch, by kernel name.

use std::ffi::CStr;
use std::ptr::null_mut;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use parking_lot::Mutex;

use crate::{add_seconds, next};

/// The address of each launch's event, until it has completed, and the name of its total.
static PENDING_LAUNCHES: Mutex<Vec<(usize, String)>> = Mutex::new(Vec::new());

pub fn install_hooks(table: &mut cl_icd_dispatch) {
    table.clCreateCommandQueue = Some(create_queue);
    table.clCreateCommandQueueWithProperties = Some(create_queue_with_properties);
    table.clEnqueueNDRangeKernel = Some(enqueue_kernel);
}

unsafe extern "C" fn create_queue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    status: *mut cl_int,
) -> cl_command_queue {
    // SAFETY: the arguments are the program's.
    unsafe {
        next!(clCreateCommandQueue)(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status)
    }
}

unsafe extern "C" fn create_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    mut properties: *const cl_queue_properties,
    status: *mut cl_int,
) -> cl_command_queue {
    let mut list = vec![CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE];
    // SAFETY: the program's list is null, or pairs followed by a zero.
    unsafe {
        while let Some(&name @ 1..) = properties.as_ref() {
            match name == list[0] {
                true => list[1] |= *properties.add(1),
                false => list.extend([name, *properties.add(1)]),
            }
            properties = properties.add(2);
        }
        list.push(0);
        next!(clCreateCommandQueueWithProperties)(context, device, list.as_ptr(), status)
    }
}

unsafe extern "C" fn enqueue_kernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimension_count: cl_uint,
    offset: *const usize,
    global_size: *const usize,
    local_size: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event_ret: *mut cl_event,
) -> cl_int {
    let (mut event, mut name) = (null_mut(), [0u8; 1024]);
    // SAFETY: the arguments are the program's, and `name` has the size that is passed.
    unsafe {
        #[rustfmt::skip]
        let status = next!(clEnqueueNDRangeKernel)(
            queue, kernel, dimension_count, offset, global_size, local_size, wait_count, wait_list,
            &mut event,
        );
        if status != CL_SUCCESS {
            return status;
        }
        if let Some(slot) = event_ret.as_mut() {
            next!(clRetainEvent)(event);
            *slot = event;
        }
        let (size, value) = (name.len(), name.as_mut_ptr().cast());
        next!(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, value, null_mut());
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    PENDING_LAUNCHES.lock().push((event.expose_provenance(), format!("kernel {name}")));
    CL_SUCCESS
}

/// Adds the launches up to the first that is still running. At exit the driver may be gone.
pub fn collect_completed() {
    let mut launches = PENDING_LAUNCHES.lock();
    let completed = launches.iter().take_while(|(address, name)| {
        let event = std::ptr::with_exposed_provenance_mut(*address);
        let read_time = |query| {
            let mut time = 0u64;
            // SAFETY: the layer holds a reference to the event.
            let status = unsafe {
                next!(clGetEventProfilingInfo)(event, query, 8, (&raw mut time).cast(), null_mut())
            };
            (status == CL_SUCCESS).then_some(time)
        };
        let Some(end) = read_time(CL_PROFILING_COMMAND_END) else { return false };
        let start = read_time(CL_PROFILING_COMMAND_START).unwrap_or(end);
        add_seconds(name, end.saturating_sub(start) as f64 * 1e-9);
        // SAFETY: the entry is removed below.
        unsafe { next!(clReleaseEvent)(event) };
        true
    });
    let count = completed.count();
    launches.drain(..count);
}
