//! Command queues and events. Commands that access host memory block, which makes them safe.

use std::ptr::{null, null_mut};

use bytemuck::Pod;

use crate::object::define_object;
use crate::sys::{self, CL_TRUE, cl_command_queue, cl_event, cl_int};
use crate::{
    Buffer, Context, Device, Kernel, Memory, Object, Result, call_with_errcode, check_status,
    query_info,
};

define_object!(Queue, clGetCommandQueueInfo, clRetainCommandQueue, clReleaseCommandQueue);
define_object!(Event, clGetEventInfo, clRetainEvent, clReleaseEvent);

/// The shape of a launch. A number or an array converts to one with that global size.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    dimensions: u32,
    global: [usize; 3],
    local: Option<[usize; 3]>,
    offset: Option<[usize; 3]>,
}

fn pad_to_3d(sizes: &[usize]) -> [usize; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
}

impl NdRange {
    pub fn new(global: &[usize]) -> Self {
        assert!(global.len() <= 3);
        Self {
            dimensions: global.len() as u32,
            global: pad_to_3d(global),
            local: None,
            offset: None,
        }
    }

    pub fn with_local_size(self, local: &[usize]) -> Self {
        Self { local: Some(pad_to_3d(local)), ..self }
    }

    pub fn with_offset(self, offset: &[usize]) -> Self {
        Self { offset: Some(pad_to_3d(offset)), ..self }
    }
}

impl From<usize> for NdRange {
    fn from(global: usize) -> Self {
        Self::new(&[global])
    }
}

impl<const N: usize> From<[usize; N]> for NdRange {
    fn from(global: [usize; N]) -> Self {
        Self::new(&global)
    }
}

impl Context {
    #[track_caller]
    pub fn create_queue(&self, device: Device, properties: sys::cl_bitfield) -> Result<Queue> {
        // SAFETY: both handles are live.
        call_with_errcode(|status| unsafe {
            sys::clCreateCommandQueue(self.0, device.0, properties, status)
        })
        .map(Queue)
    }

    #[track_caller]
    pub fn create_user_event(&self) -> Result<Event> {
        // SAFETY: the context is live.
        call_with_errcode(|status| unsafe { sys::clCreateUserEvent(self.0, status) }).map(Event)
    }
}

impl Queue {
    /// Makes any `clEnqueue*` call, given as `|queue, wait_count, wait_list, event|`.
    #[track_caller]
    pub fn enqueue(
        &self,
        after: &[&Event],
        call: impl FnOnce(cl_command_queue, u32, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let after: Vec<_> = after.iter().map(|event| event.0).collect();
        let list = if after.is_empty() { null() } else { after.as_ptr() };
        let mut event = null_mut();
        check_status(call(self.0, after.len() as u32, list, &mut event))?;
        Ok(Event(event))
    }

    /// Makes a `clEnqueue*` call as [`Self::enqueue`] does, with no events in or out.
    #[track_caller]
    pub fn enqueue_without_event(
        &self,
        call: impl FnOnce(cl_command_queue, u32, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result {
        check_status(call(self.0, 0, null(), null_mut()))
    }

    #[track_caller]
    pub fn launch_kernel(&self, kernel: &Kernel, range: impl Into<NdRange>) -> Result {
        self.enqueue_without_event(make_launch_call(kernel, range.into()))
    }

    #[track_caller]
    pub fn launch_kernel_after(
        &self,
        after: &[&Event],
        kernel: &Kernel,
        range: impl Into<NdRange>,
    ) -> Result<Event> {
        self.enqueue(after, make_launch_call(kernel, range.into()))
    }

    #[track_caller]
    pub fn read_buffer<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); buffer.length];
        self.read_buffer_into(buffer, 0, &mut values)?;
        Ok(values)
    }

    #[track_caller]
    pub fn read_buffer_into<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        start: usize,
        values: &mut [T],
    ) -> Result {
        let (offset, size) = (start * size_of::<T>(), size_of_val(values));
        let host = values.as_mut_ptr().cast();
        // SAFETY: the call blocks, and `host` has `size` bytes.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueReadBuffer(
                queue, buffer.0, CL_TRUE, offset, size, host, count, list, event,
            )
        })
    }

    #[track_caller]
    pub fn write_buffer<T: Pod>(&self, buffer: &Buffer<T>, start: usize, values: &[T]) -> Result {
        let (offset, size) = (start * size_of::<T>(), size_of_val(values));
        let host = values.as_ptr().cast();
        // SAFETY: the call blocks, and `host` has `size` bytes.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueWriteBuffer(
                queue, buffer.0, CL_TRUE, offset, size, host, count, list, event,
            )
        })
    }

    #[track_caller]
    pub fn fill_buffer<T: Pod>(&self, buffer: &Buffer<T>, value: T) -> Result {
        let (pattern, step) = ((&raw const value).cast(), size_of::<T>());
        let size = buffer.length * step;
        // SAFETY: the pattern is copied during the call.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueFillBuffer(queue, buffer.0, pattern, step, 0, size, count, list, event)
        })
    }

    /// Copies all of `from` to the start of `to`.
    #[track_caller]
    pub fn copy_buffer<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result {
        let size = from.length * size_of::<T>();
        // SAFETY: no host memory is involved.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueCopyBuffer(queue, from.0, to.0, 0, 0, size, count, list, event)
        })
    }

    /// Maps the whole buffer for as long as `visit` runs.
    #[track_caller]
    pub fn map_buffer<T: Pod, R>(
        &self,
        buffer: &Buffer<T>,
        flags: sys::cl_map_flags,
        visit: impl FnOnce(&mut [T]) -> R,
    ) -> Result<R> {
        let (memory, size) = (buffer.0, buffer.length * size_of::<T>());
        let (list, event) = (null(), null_mut());
        // SAFETY: both handles are live.
        let host = call_with_errcode(|status| unsafe {
            sys::clEnqueueMapBuffer(self.0, memory, CL_TRUE, flags, 0, size, 0, list, event, status)
        })?;
        // SAFETY: the map has completed and covers the buffer.
        let result = visit(unsafe { std::slice::from_raw_parts_mut(host.cast(), buffer.length) });
        // SAFETY: the slice is gone.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueUnmapMemObject(queue, memory, host, count, list, event)
        })?;
        Ok(result)
    }

    /// Reads the region that starts at the image's origin, tightly packed.
    #[track_caller]
    pub fn read_image<T: Pod>(&self, image: &Memory, region: [usize; 3]) -> Result<Vec<T>> {
        let mut values =
            vec![T::zeroed(); get_region_size(image, region)?.div_ceil(size_of::<T>())];
        self.read_image_into(image, region, &mut values)?;
        Ok(values)
    }

    #[track_caller]
    pub fn read_image_into<T: Pod>(
        &self,
        image: &Memory,
        region: [usize; 3],
        values: &mut [T],
    ) -> Result {
        assert!(
            size_of_val(values) >= get_region_size(image, region)?,
            "values is smaller than {region:?}"
        );
        let (origin, region, host) = (ORIGIN.as_ptr(), region.as_ptr(), values.as_mut_ptr().cast());
        // SAFETY: the call blocks, and `host` is large enough for the region.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueReadImage(
                queue, image.0, CL_TRUE, origin, region, 0, 0, host, count, list, event,
            )
        })
    }

    /// Writes the region that starts at the image's origin, from tightly packed values.
    #[track_caller]
    pub fn write_image<T: Pod>(&self, image: &Memory, region: [usize; 3], values: &[T]) -> Result {
        assert_eq!(
            size_of_val(values),
            get_region_size(image, region)?,
            "values must fill {region:?}"
        );
        let (origin, region, host) = (ORIGIN.as_ptr(), region.as_ptr(), values.as_ptr().cast());
        // SAFETY: the call blocks, and `host` holds the region.
        self.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueWriteImage(
                queue, image.0, CL_TRUE, origin, region, 0, 0, host, count, list, event,
            )
        })
    }

    #[track_caller]
    pub fn enqueue_marker(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: `enqueue` passes a valid list.
        self.enqueue(after, |queue, count, list, event| unsafe {
            sys::clEnqueueMarkerWithWaitList(queue, count, list, event)
        })
    }

    #[track_caller]
    pub fn flush(&self) -> Result {
        // SAFETY: the queue is live.
        check_status(unsafe { sys::clFlush(self.0) })
    }

    #[track_caller]
    pub fn finish(&self) -> Result {
        // SAFETY: the queue is live.
        check_status(unsafe { sys::clFinish(self.0) })
    }
}

const ORIGIN: &[usize; 3] = &[0; 3];

fn get_region_size(image: &Memory, region: [usize; 3]) -> Result<usize> {
    Ok(region.iter().product::<usize>() * image.get_image_info(sys::CL_IMAGE_ELEMENT_SIZE)?)
}

fn make_launch_call(
    kernel: &Kernel,
    range: NdRange,
) -> impl FnOnce(cl_command_queue, u32, *const cl_event, *mut cl_event) -> cl_int {
    move |queue, count, list, event| {
        let [offset, local] = [&range.offset, &range.local]
            .map(|sizes| sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr()));
        let (axes, global) = (range.dimensions, range.global.as_ptr());
        // SAFETY: each array has three sizes. The test is responsible for the kernel's accesses.
        unsafe {
            sys::clEnqueueNDRangeKernel(
                queue, kernel.0, axes, offset, global, local, count, list, event,
            )
        }
    }
}

impl Event {
    #[track_caller]
    pub fn wait(&self) -> Result {
        // SAFETY: the list has one event.
        check_status(unsafe { sys::clWaitForEvents(1, &self.0) })
    }

    #[track_caller]
    pub fn get_status(&self) -> Result<cl_int> {
        self.get_info(sys::CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    /// Completes a user event, with `CL_COMPLETE` or an error.
    #[track_caller]
    pub fn set_status(&self, status: cl_int) -> Result {
        // SAFETY: the event is live.
        check_status(unsafe { sys::clSetUserEventStatus(self.0, status) })
    }

    /// A `CL_PROFILING_COMMAND_*` time, in nanoseconds.
    #[track_caller]
    pub fn get_profiling_time(&self, name: u32) -> Result<u64> {
        // SAFETY: `query_info` passes a buffer of `size` bytes.
        let times = query_info(|size, value, ret| unsafe {
            sys::clGetEventProfilingInfo(self.0, name, size, value, ret)
        })?;
        Ok(times[0])
    }
}
