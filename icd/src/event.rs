//! EventParameters: their status, callbacks and profiling info.

use crate::context::Context;
use crate::ffi::*;
use crate::queue::Queue;
use opencl_sys::*;
use std::sync::Arc;
use vulcl::EventStatus;

pub struct Event {
    pub runtime: Arc<vulcl::Event>,
    source: EventSource,
}

enum EventSource {
    Command(Ref<Queue>, cl_command_type),
    User(Ref<Context>),
    GlFence(Ref<Context>),
}

impl Drop for Event {
    fn drop(&mut self) {
        if let EventSource::Command(..) = self.source {
            self.runtime.remove_observer();
        }
    }
}

impl_object!(Event, "event", CL_INVALID_EVENT);
impl_retain_release!(Event, clRetainEvent, clReleaseEvent);

type NotifyCallback = Option<unsafe extern "C" fn(Handle, cl_int, *mut c_void)>;

impl Event {
    pub fn from_command(
        runtime: Arc<vulcl::Event>,
        queue: Ref<Queue>,
        command_type: cl_command_type,
    ) -> Ref<Event> {
        runtime.add_observer();
        Ref::new(Event { runtime, source: EventSource::Command(queue, command_type) })
    }

    pub fn from_gl_fence(runtime: Arc<vulcl::Event>, context: Ref<Context>) -> Ref<Event> {
        Ref::new(Event { runtime, source: EventSource::GlFence(context) })
    }

    pub fn is_gl_fence(&self) -> bool {
        matches!(self.source, EventSource::GlFence(_))
    }

    pub fn context(&self) -> &Ref<Context> {
        match &self.source {
            EventSource::Command(queue, _) => &queue.context,
            EventSource::User(context) | EventSource::GlFence(context) => context,
        }
    }
}

fn to_execution_status(status: vulcl::Result<EventStatus>) -> cl_int {
    match status {
        Ok(EventStatus::Queued) => CL_QUEUED,
        Ok(EventStatus::Submitted) => CL_SUBMITTED,
        Ok(EventStatus::Running) => CL_RUNNING,
        Ok(EventStatus::Complete) => CL_COMPLETE,
        Err(vulcl::Error::User(status)) => status,
        Err(error) => Error::from_allocation(error).code(),
    }
}

#[apply(entry)]
fn clCreateUserEvent(context: Ref<Context>) -> Result<Ref<Event>> {
    Ok(Ref::new(Event { runtime: vulcl::Event::new_user(), source: EventSource::User(context) }))
}

#[apply(entry)]
fn clSetUserEventStatus(event: Ref<Event>, status: cl_int) -> Result<()> {
    ensure!(
        matches!(event.source, EventSource::User(_)),
        CL_INVALID_EVENT,
        "event {:?} is not a user event",
        event.handle()
    );
    ensure!(
        status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "execution_status is {status}, expected CL_COMPLETE or a negative value"
    );
    let result = if status == CL_COMPLETE { Ok(()) } else { Err(vulcl::Error::User(status)) };
    ensure!(
        event.runtime.set_user_status(result),
        CL_INVALID_OPERATION,
        "the execution status of event {:?} is already set",
        event.handle()
    );
    Ok(())
}

#[apply(entry)]
fn clWaitForEvents(event_list: List<Handle>) -> Result<()> {
    let event_list = event_list.to_objects::<Event>()?;
    for event in &event_list {
        event_list[0].context().check_same_context(event.context(), "an event in event_list")?;
    }
    // Waits for the remaining events even after one has failed.
    let result =
        event_list.iter().map(|event| event.runtime.wait()).fold(Ok(()), vulcl::Result::and);
    result.map_err(|cause| error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{cause}"))
}

#[apply(entry)]
fn clGetEventInfo(event: Ref<Event>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let (queue, command_type) = match &event.source {
        EventSource::Command(queue, command_type) => (queue.handle(), *command_type),
        EventSource::User(_) => (std::ptr::null_mut(), CL_COMMAND_USER),
        EventSource::GlFence(_) => (std::ptr::null_mut(), CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR),
    };
    match param_name {
        CL_EVENT_COMMAND_QUEUE => info.write_value::<cl_command_queue>(queue),
        CL_EVENT_CONTEXT => info.write_value::<cl_context>(event.context().handle()),
        CL_EVENT_COMMAND_TYPE => info.write_value::<cl_command_type>(command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            info.write_value::<cl_int>(to_execution_status(event.runtime.status()))
        }
        CL_EVENT_REFERENCE_COUNT => info.write_value::<cl_uint>(event.reference_count()),
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clSetEventCallback(
    event: Ref<Event>,
    status: cl_int,
    pfn_notify: NotifyCallback,
    user_data: UserData,
) -> Result<()> {
    let pfn_notify = pfn_notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
    let status = match status {
        CL_SUBMITTED => EventStatus::Submitted,
        CL_RUNNING => EventStatus::Running,
        CL_COMPLETE => EventStatus::Complete,
        _ => {
            return Err(error!(
                CL_INVALID_VALUE,
                "command_exec_callback_type is {status}, expected CL_SUBMITTED, CL_RUNNING or \
                 CL_COMPLETE"
            ));
        }
    };
    let retained = event.clone();
    let callback = move |result: vulcl::Result<()>| {
        let status = to_execution_status(result.map(|()| status));
        // SAFETY: the application registered the callback for these arguments.
        unsafe { pfn_notify(retained.handle(), status, user_data.as_ptr()) }
    };
    event.runtime.add_status_callback(status, Box::new(callback));
    Ok(())
}

#[apply(entry)]
fn clGetEventProfilingInfo(event: Ref<Event>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let get_time: fn(vulcl::ProfilingInfo) -> u64 = match param_name {
        CL_PROFILING_COMMAND_QUEUED => |profile| profile.queued,
        CL_PROFILING_COMMAND_SUBMIT => |profile| profile.submitted,
        CL_PROFILING_COMMAND_START => |profile| profile.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => |profile| profile.ended,
        _ => return info.reject_query(param_name),
    };
    let profile = event.runtime.profiling_info().ok_or_else(|| {
        error!(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "event {:?} must be CL_COMPLETE, and its queue must have CL_QUEUE_PROFILING_ENABLE",
            event.handle()
        )
    })?;
    info.write_value::<cl_ulong>(get_time(profile))
}
