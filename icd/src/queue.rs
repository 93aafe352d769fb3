//! Command queues, markers and barriers, and the common tail of all `clEnqueue*` calls.

use crate::context::Context;
use crate::device;
use crate::event::Event;
use crate::ffi::*;
use opencl_sys::*;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use vulcl::{Command, EventStatus, QueueOptions};

pub const SUPPORTED_PROPERTIES: cl_bitfield =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    runtime: vulcl::Queue,
    pub device: &'static vulcl::Device,
    pub context: Ref<Context>,
    flags: AtomicU64,
    properties: PropertyList,
}

impl_object!(Queue, "command queue", CL_INVALID_COMMAND_QUEUE);
impl_retain_release!(Queue, clRetainCommandQueue);

/// The wait list of a command, and the output pointer for its event.
pub struct EventParameters {
    wait_list: List<Handle>,
    event: Out<Handle>,
}

impl FromC for EventParameters {
    type C = (cl_uint, *const Handle, *mut Handle);
    const ENQUEUES: bool = true;

    unsafe fn from_c((count, wait_list, event): Self::C, _: &'static str) -> Result<Self> {
        // SAFETY: guaranteed by the caller.
        unsafe {
            Ok(EventParameters {
                wait_list: List::from_c((count, wait_list), "event_wait_list")?,
                event: Out::from_c(event, "event")?,
            })
        }
    }
}

impl Queue {
    /// Destroying a context frees its SVM allocations, which commands use without retaining them.
    fn retain_context_until_idle(&self) {
        let context = self.context.clone();
        if let Ok(marker) = self.runtime.enqueue(Command::Marker, &[], false) {
            marker.add_status_callback(EventStatus::Complete, Box::new(move |_| drop(context)));
        }
    }
}

impl Ref<Queue> {
    pub fn enqueue(
        self,
        command_type: cl_command_type,
        command: Command,
        events: EventParameters,
    ) -> Result<()> {
        self.enqueue_blocking(command_type, command, events, false)
    }

    pub fn enqueue_blocking(
        self,
        command_type: cl_command_type,
        command: Command,
        events: EventParameters,
        blocking: bool,
    ) -> Result<()> {
        self.enqueue_with(command_type, events, |queue, wait_list| {
            let event = queue.enqueue(command, wait_list, blocking);
            event.map_err(|error| convert_enqueue_error(command_type, error))
        })
    }

    /// Validates the wait list, calls `enqueue`, and returns its event to the application.
    pub fn enqueue_with(
        self,
        command_type: cl_command_type,
        events: EventParameters,
        enqueue: impl FnOnce(&vulcl::Queue, &[Arc<vulcl::Event>]) -> Result<Arc<vulcl::Event>>,
    ) -> Result<()> {
        let mut dependencies = SmallVec::<_, 4>::new();
        for &handle in events.wait_list.to_slice(error_code!(CL_INVALID_EVENT_WAIT_LIST))? {
            let event = Ref::<Event>::try_from_handle(handle).ok_or_else(|| {
                error!(
                    CL_INVALID_EVENT_WAIT_LIST,
                    "event_wait_list has an invalid event {handle:?}"
                )
            })?;
            self.context.check_same_context(event.context(), "an event in event_wait_list")?;
            ensure!(
                !event.is_gl_fence() || command_type == CL_COMMAND_ACQUIRE_GL_OBJECTS,
                CL_INVALID_EVENT,
                "event_wait_list has the OpenGL fence {handle:?}, which only clEnqueueAcquireGLObjects accepts"
            );
            dependencies.push(event.runtime.clone());
        }
        let event = enqueue(&self.runtime, &dependencies)?;
        if !events.event.is_null() {
            events.event.write(Event::from_command(event, self, command_type).retain());
        }
        Ok(())
    }
}

/// Only commands on memory objects may return `CL_MEM_OBJECT_ALLOCATION_FAILURE`.
fn convert_enqueue_error(command_type: cl_command_type, error: vulcl::Error) -> Error {
    match command_type {
        CL_COMMAND_MARKER | CL_COMMAND_BARRIER | CL_COMMAND_UNMAP_MEM_OBJECT => error.into(),
        CL_COMMAND_NDRANGE_KERNEL..=CL_COMMAND_FILL_IMAGE => Error::from_allocation(error),
        _ => error.into(),
    }
}

/// OpenCL 1.x entry points accept only host queue properties.
fn check_host_flags(flags: cl_bitfield) -> Result<()> {
    ensure!(
        flags & !SUPPORTED_PROPERTIES == 0,
        CL_INVALID_VALUE,
        "properties {flags:#x} has bits that are invalid for a host queue"
    );
    Ok(())
}

fn parse_queue_options(flags: cl_bitfield) -> Result<QueueOptions> {
    let known = SUPPORTED_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let has = |flag| flags & flag != 0;
    let (out_of_order, on_device) =
        (has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), has(CL_QUEUE_ON_DEVICE));
    ensure!(
        !has(!known)
            && (out_of_order || !on_device)
            && (on_device || !has(CL_QUEUE_ON_DEVICE_DEFAULT)),
        CL_INVALID_VALUE,
        "CL_QUEUE_PROPERTIES {flags:#x} is not a valid combination of flags"
    );
    ensure!(!on_device, CL_INVALID_QUEUE_PROPERTIES, "CL_QUEUE_ON_DEVICE is not supported");
    Ok(QueueOptions { out_of_order, profiling: has(CL_QUEUE_PROFILING_ENABLE) })
}

fn create_queue(
    context: Ref<Context>,
    device: Handle,
    flags: cl_bitfield,
    properties: PropertyList,
) -> Result<Ref<Queue>> {
    let device = device::resolve_device(device, context.devices())?;
    let runtime = vulcl::Queue::new(&context.runtime, device, parse_queue_options(flags)?);
    Ok(Ref::new(Queue { runtime, device, context, flags: flags.into(), properties }))
}

#[apply(entry)]
fn clCreateCommandQueue(
    context: Ref<Context>,
    device: Handle,
    flags: cl_bitfield,
) -> Result<Ref<Queue>> {
    check_host_flags(flags)?;
    create_queue(context, device, flags, PropertyList::default())
}

#[apply(entry)]
fn clCreateCommandQueueWithProperties(
    context: Ref<Context>,
    device: Handle,
    properties: PropertyList,
) -> Result<Ref<Queue>> {
    let names = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from);
    let [flags, size] = properties.parse_values(names, error_code!(CL_INVALID_VALUE))?;
    let flags = flags.unwrap_or(0);
    ensure!(
        size.is_none() || flags & CL_QUEUE_ON_DEVICE != 0,
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE is set, but CL_QUEUE_PROPERTIES {flags:#x} lacks CL_QUEUE_ON_DEVICE"
    );
    create_queue(context, device, flags, properties)
}

#[apply(entry)]
fn clReleaseCommandQueue(queue: Ref<Queue>) -> Result<()> {
    if queue.reference_count() == 1 && !queue.context.svm_allocations.is_empty() {
        queue.retain_context_until_idle();
    }
    // A flush would consume a pending error that the queue's other users must receive.
    queue.runtime.submit();
    queue.release()
}

#[apply(entry)]
fn clGetCommandQueueInfo(queue: Ref<Queue>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    match param_name {
        CL_QUEUE_CONTEXT => info.write_value::<cl_context>(queue.context.handle()),
        CL_QUEUE_DEVICE => info.write_value::<cl_device_id>(device::get_handle(queue.device)),
        CL_QUEUE_REFERENCE_COUNT => info.write_value::<cl_uint>(queue.reference_count()),
        CL_QUEUE_PROPERTIES => info.write_value::<cl_bitfield>(queue.flags.load(Relaxed)),
        CL_QUEUE_PROPERTIES_ARRAY => {
            info.write_slice::<cl_queue_properties>(queue.properties.as_slice())
        }
        CL_QUEUE_DEVICE_DEFAULT => info.write_value::<cl_command_queue>(std::ptr::null_mut()),
        CL_QUEUE_SIZE => {
            Err(error!(CL_INVALID_COMMAND_QUEUE, "CL_QUEUE_SIZE requires a device-side queue"))
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clSetCommandQueueProperty(
    queue: Ref<Queue>,
    properties: cl_bitfield,
    enable: bool,
    old_properties: Out<cl_bitfield>,
) -> Result<()> {
    check_host_flags(properties)?;
    let old = queue.flags.load(Relaxed);
    let new = if enable { old | properties } else { old & !properties };
    if (old ^ new) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        queue.runtime.finish()?;
    }
    queue.runtime.set_options(parse_queue_options(new)?);
    queue.flags.store(new, Relaxed);
    old_properties.write(old);
    Ok(())
}

#[apply(entry)]
fn clFlush(queue: Ref<Queue>) -> Result<()> {
    Ok(queue.runtime.flush()?)
}

#[apply(entry)]
fn clFinish(queue: Ref<Queue>) -> Result<()> {
    Ok(queue.runtime.finish()?)
}

#[apply(entry)]
fn clEnqueueMarkerWithWaitList(queue: Ref<Queue>, events: EventParameters) -> Result<()> {
    queue.enqueue(CL_COMMAND_MARKER, Command::Marker, events)
}

#[apply(entry)]
fn clEnqueueBarrierWithWaitList(queue: Ref<Queue>, events: EventParameters) -> Result<()> {
    queue.enqueue(CL_COMMAND_BARRIER, Command::Barrier, events)
}

#[apply(entry)]
fn clEnqueueMarker(queue: Ref<Queue>, event: Out<Handle>) -> Result<()> {
    event.check_non_null()?;
    queue.enqueue(
        CL_COMMAND_MARKER,
        Command::Marker,
        EventParameters { wait_list: List::EMPTY, event },
    )
}

#[apply(entry)]
fn clEnqueueBarrier(queue: Ref<Queue>) -> Result<()> {
    let events = EventParameters { wait_list: List::EMPTY, event: Out::NULL };
    queue.enqueue(CL_COMMAND_BARRIER, Command::Barrier, events)
}

#[apply(entry)]
fn clEnqueueWaitForEvents(queue: Ref<Queue>, wait_list: List<Handle>) -> Result<()> {
    wait_list.to_objects::<Event>()?;
    queue.enqueue(
        CL_COMMAND_BARRIER,
        Command::Barrier,
        EventParameters { wait_list, event: Out::NULL },
    )
}
