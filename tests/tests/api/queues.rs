//! Queues and events: order, user events, callbacks, profiling and large launches.

use crate::support::*;

/// Appends a digit, so that the result encodes the order of the launches.
const APPEND: &str = "kernel void append(global uint* p, uint digit) { *p = *p * 10 + digit; }";

struct ExecutionLog {
    kernel: Kernel,
    digits: Buffer<u32>,
}

impl ExecutionLog {
    fn new(s: &Session) -> Result<ExecutionLog> {
        Ok(ExecutionLog {
            kernel: s.build_kernel(APPEND, "append")?,
            digits: s.context.create_buffer_from(&[0])?,
        })
    }

    fn append(&self, queue: &Queue, digit: u32, after: &[&Event]) -> Result<Event> {
        self.kernel.set_arguments(&[&self.digits, &digit])?;
        queue.launch_kernel_after(after, &self.kernel, 1)
    }
}

#[test]
fn in_order_queue_blocks_on_user_event() -> Result {
    let s = Session::new()?;
    let (execution_log, user_event) = (ExecutionLog::new(&s)?, s.context.create_user_event()?);
    execution_log.append(&s.queue, 1, &[])?.wait()?;
    execution_log.append(&s.queue, 2, &[&user_event])?;
    let last = execution_log.append(&s.queue, 3, &[])?;
    s.queue.flush()?;
    assert_eq!(s.context.create_queue(s.device, 0)?.read_buffer(&execution_log.digits)?, [1]);
    assert!(last.get_status()? > CL_RUNNING);
    user_event.set_status(CL_COMPLETE)?;
    assert_eq!(user_event.set_status(CL_COMPLETE).code(), CL_INVALID_OPERATION);
    assert_eq!(s.queue.read_buffer(&execution_log.digits)?, [123]);
    Ok(())
}

#[test]
fn out_of_order_queue_reorders_commands_until_a_barrier() -> Result {
    let s = Session::new()?;
    let queue = s.context.create_queue(s.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let (execution_log, user_event) = (ExecutionLog::new(&s)?, s.context.create_user_event()?);
    execution_log.append(&queue, 2, &[&user_event])?;
    let marker = queue.enqueue_marker(&[])?;
    execution_log.append(&queue, 1, &[])?.wait()?;
    assert_ne!(marker.get_status()?, CL_COMPLETE);
    enqueue!(queue, [], clEnqueueBarrierWithWaitList)?;
    execution_log.append(&queue, 3, &[])?;
    user_event.set_status(CL_COMPLETE)?;
    queue.finish()?;
    assert_eq!(queue.read_buffer(&execution_log.digits)?, [123]);
    Ok(())
}

#[test]
fn events_order_work_across_queues() -> Result {
    let s = Session::new()?;
    let (execution_log, user_event) = (ExecutionLog::new(&s)?, s.context.create_user_event()?);
    let queues = [s.queue.clone(), s.context.create_queue(s.device, 0)?];
    let mut last = user_event.clone();
    for digit in 1..=6 {
        last = execution_log.append(&queues[digit as usize % 2], digit, &[&last])?;
    }
    user_event.set_status(CL_COMPLETE)?;
    last.wait()?;
    assert_eq!(s.queue.read_buffer(&execution_log.digits)?, [123456]);
    let foreign = Session::new()?.context.create_user_event()?;
    assert_eq!(s.queue.enqueue_marker(&[&foreign]).code(), CL_INVALID_CONTEXT);
    Ok(())
}

#[test]
fn failed_user_event_fails_dependent_commands() -> Result {
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let (execution_log, user_event) = (ExecutionLog::new(&s)?, s.context.create_user_event()?);
    let waiting = execution_log.append(&s.queue, 1, &[&user_event])?;
    let callback = Some(record_event_callback as extern "C" fn(_, _, _));
    call!(clSetEventCallback, waiting.raw(), CL_COMPLETE, callback, reports.create_user_data(0))?;
    user_event.set_status(-77)?;
    assert_eq!(waiting.wait().code(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(
        user_event.get_status()? == -77 && waiting.get_status()? < 0 && reports.receive_value() < 0
    );
    assert_eq!(s.context.create_queue(s.device, 0)?.read_buffer(&execution_log.digits)?, [0]);
    Ok(())
}

#[test]
fn flush_triggers_one_callback_per_status() -> Result {
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let (execution_log, user_event) = (ExecutionLog::new(&s)?, s.context.create_user_event()?);
    let event = execution_log.append(&s.queue, 1, &[&user_event])?;
    let callback = Some(record_event_callback as extern "C" fn(_, _, _));
    for status in [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE] {
        call!(
            clSetEventCallback,
            event.raw(),
            status,
            callback,
            reports.create_user_data(10 * status)
        )?;
    }
    drop(event);
    s.queue.flush()?;
    user_event.set_status(CL_COMPLETE)?;
    let mut actual = [reports.receive_value(), reports.receive_value(), reports.receive_value()];
    actual.sort_unstable();
    assert_eq!(actual, [0, 11, 22]);
    Ok(())
}

#[test]
fn profiling_timestamps_are_monotonic_on_device_clock() -> Result {
    let s = Session::new()?;
    let (execution_log, queue) =
        (ExecutionLog::new(&s)?, s.context.create_queue(s.device, CL_QUEUE_PROFILING_ENABLE)?);
    let now = || {
        let (mut device, mut host) = (0u64, 0u64);
        call!(clGetDeviceAndHostTimer, s.device.raw(), &raw mut device, &raw mut host)
            .map(|()| device)
    };
    let mut times = vec![now()?];
    let event = execution_log.append(&queue, 1, &[])?;
    event.wait()?;
    for name in CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END {
        times.push(event.get_profiling_time(name)?);
    }
    times.push(now()?);
    assert!(times.is_sorted() && times[3] < times[4], "{times:?}");

    let unprofiled = execution_log.append(&s.queue, 1, &[])?;
    unprofiled.wait()?;
    assert_eq!(
        unprofiled.get_profiling_time(CL_PROFILING_COMMAND_END).code(),
        CL_PROFILING_INFO_NOT_AVAILABLE
    );
    Ok(())
}

#[test]
fn launches_can_exceed_vulkan_work_group_count_limit() -> Result {
    const GROUPS: usize = 70_000;
    let s = Session::new()?;
    let source = "kernel void k(global uint* p, uint axis) {
        p[get_global_id(axis) - 5] = get_group_id(axis) + get_num_groups(axis);
    }";
    let (kernel, actual) = (s.build_kernel(source, "k")?, s.context.create_buffer::<u32>(GROUPS)?);
    for axis in 0..3 {
        let global: [_; 3] = std::array::from_fn(|other| if other == axis { GROUPS } else { 1 });
        kernel.set_arguments(&[&actual, &(axis as u32)])?;
        s.queue.fill_buffer(&actual, 0)?;
        s.queue.launch_kernel(
            &kernel,
            NdRange::new(&global).with_local_size(&[1; 3]).with_offset(&[5; 3]),
        )?;
        assert!(
            s.queue.read_buffer(&actual)? == make_sequence(2 * GROUPS)[GROUPS..],
            "axis {axis}"
        );
    }
    Ok(())
}

#[test]
fn invalid_ranges_return_errors_and_empty_range_is_a_no_op() -> Result {
    let s = Session::new()?;
    let buffer = s.context.create_buffer_from(&[0; 6])?;
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    let launch = |range: NdRange| s.queue.launch_kernel(&kernel, range).code();
    assert_eq!(launch(NdRange::new(&[])), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(NdRange::new(&[6]).with_local_size(&[4])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(NdRange::new(&[6]).with_local_size(&[0])), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(NdRange::new(&[6]).with_offset(&[usize::MAX])), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(launch(NdRange::new(&[0])), CL_SUCCESS);
    assert_eq!(s.queue.read_buffer(&buffer)?, [0; 6]);
    Ok(())
}

#[test]
fn only_create_with_properties_recognizes_device_side_queues() -> Result {
    let s = Session::new()?;
    let flags = ext::CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let (context, device) = (s.context.raw(), s.device.raw());
    assert_eq!(create!(clCreateCommandQueue, context, device, flags).code(), CL_INVALID_VALUE);
    let properties = &[CL_QUEUE_PROPERTIES.into(), flags, 0];
    let rejected = create!(clCreateCommandQueueWithProperties, context, device, properties);
    assert_eq!(rejected.code(), CL_INVALID_QUEUE_PROPERTIES);
    Ok(())
}
