//! Injects out-of-memory or device loss into one Vulkan call per run of a small workload.

use crate::images::UINT_FORMAT;
use crate::support::*;

/// The interval between injection points. `VULCL_TEST_EVERY_FAULT` tries all.
const STRIDE: usize = 15;

fn is_resource_error(code: i32) -> bool {
    let general = [CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE];
    general.contains(&code)
        || [CL_DEVICE_NOT_AVAILABLE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST].contains(&code)
}

/// Only one error is injected, so a step that runs out of memory succeeds when retried.
fn retry_once<T>(step: impl Fn() -> Result<T>) -> Result<T> {
    step().or_else(|error| if is_resource_error(error.code) { step() } else { Err(error) })
}

/// Waits for one launch through every API concurrently. Each wait must return.
fn wait_through_every_api(
    s: &Session,
    queue: &Queue,
    kernel: &Kernel,
    work: &Buffer<u32>,
) -> Result {
    let (user_event, other) =
        (s.context.create_user_event()?, s.context.create_queue(s.device, 0)?);
    let launch = queue.launch_kernel_after(&[&user_event], kernel, 100)?;
    let (marker, reports) = (other.enqueue_marker(&[&launch]), CallbackRecorder::new());
    let callback = Some(record_event_callback as extern "C" fn(_, _, _));
    call!(clSetEventCallback, launch.raw(), CL_COMPLETE, callback, reports.create_user_data(0))?;
    let poll = || {
        while launch.get_status()? > CL_COMPLETE {
            std::thread::yield_now();
        }
        Ok(())
    };
    let (waits, read) = std::thread::scope(|scope| {
        let waits =
            [scope.spawn(|| launch.wait()), scope.spawn(|| other.finish()), scope.spawn(poll)];
        let read = scope.spawn(|| queue.read_buffer(work));
        user_event.set_status(CL_COMPLETE).unwrap();
        (waits.map(|wait| wait.join().unwrap()), read.join().unwrap())
    });
    assert_eq!(reports.receive_value(), launch.get_status()?);
    waits.into_iter().chain([marker.map(drop)]).collect::<Result>()?;
    assert_eq!(read?[98..102], [103, 104, 100, 101]);
    Ok(())
}

fn use_host_backed_buffer(s: &Session) -> Result {
    let mut values = Box::new(0u128);
    // SAFETY: the queue is finished before the values are dropped.
    let buffer = unsafe {
        s.context.create_buffer_with(CL_MEM_USE_HOST_PTR, 4, (&raw mut *values).cast::<u32>())?
    };
    let actual = s
        .queue
        .fill_buffer(&buffer, 7)
        .and_then(|()| s.queue.map_buffer(&buffer, CL_MAP_READ, |actual| actual[3]));
    let finished = s.queue.finish();
    assert_eq!(finished.and(actual)?, 7);
    Ok(())
}

fn use_images(s: &Session, buffer: &Buffer<u32>) -> Result {
    let shape = ImageShape::new_2d(4, 2);
    let line = ImageShape { kind: CL_MEM_OBJECT_IMAGE1D_BUFFER, region: [8, 1, 1] };
    let descriptor = &cl_image_desc { buffer: buffer.raw(), ..line.to_descriptor() };
    create!(Memory: clCreateImage, s.context.raw(), 0, UINT_FORMAT, descriptor, NULL)?;
    let image = s.context.create_image(CL_MEM_READ_WRITE, (CL_RGBA, CL_UNORM_INT8), shape)?;
    s.queue.write_image(&image, shape.region, &make_sequence(8))?;
    assert_eq!(s.queue.read_image::<u32>(&image, shape.region)?, make_sequence(8));
    Ok(())
}

fn run_workload() -> Result {
    let s = retry_once(Session::new)?;
    let queue = s.context.create_queue(s.device, CL_QUEUE_PROFILING_ENABLE)?;
    let values = make_sequence(400_000);
    let kept = retry_once(|| s.context.create_buffer_from(&values))?;
    let work = retry_once(|| s.context.create_buffer::<u32>(values.len()))?;
    let kernel = retry_once(|| create_add_kernel(&s.context, &work, 5))?;
    retry_once(|| {
        queue.copy_buffer(&kept, &work)?;
        // A release flushes too, and must leave a pending error for a later call.
        drop(queue.clone());
        queue.flush()?;
        wait_through_every_api(&s, &queue, &kernel, &work)
    })?;
    // Each queue reports an error once, so each step gets a new queue.
    let renewed = || {
        Ok(Session { queue: s.context.create_queue(s.device, 0)?, context: s.context.clone(), ..s })
    };
    retry_once(|| use_host_backed_buffer(&renewed()?))?;
    retry_once(|| crate::streams::run_multi_queue_model(&s, 1, 12))?;
    if s.device.get_info::<u32>(CL_DEVICE_IMAGE_SUPPORT)? != 0 {
        retry_once(|| use_images(&renewed()?, &work))?;
    }
    assert!(
        retry_once(|| renewed()?.queue.read_buffer(&kept))? == values,
        "a buffer lost its contents"
    );
    Ok(())
}

/// Advances the injection point until it is past the workload's last Vulkan call.
fn sweep_injection_points(subprocess: &Subprocess, kind: &str, first: usize) {
    let every = std::env::var_os("VULCL_TEST_EVERY_FAULT").is_some();
    let calls = if every { (1..).step_by(1) } else { (first..).step_by(STRIDE) };
    let is_triggered = |fault: String| {
        subprocess.run(&[("VULCL_FAULT", &fault), ("VULCL_LOG", "1")]).contains("injecting a fault")
    };
    let count = calls.take_while(|call| is_triggered(format!("{kind}:{call}"))).count();
    assert!(count >= 2, "the workload has fewer than 2 injection points");
    // Thousands of polls may come from one call site.
    let polls = if every { 1..=20 } else { first..=first };
    assert!(polls.filter(|poll| is_triggered(format!("{kind}:poll:{poll}"))).count() > 0);
}

#[test]
fn context_remains_usable_after_out_of_memory() {
    let subprocess = subprocess!(run_workload());
    sweep_injection_points(&subprocess, "host", 1);
    sweep_injection_points(&subprocess, "device", 4);
}

#[test]
fn device_loss_returns_errors_and_wakes_every_waiter() {
    let subprocess = Subprocess::new(|| {
        run_workload()
            .or_else(|error| if error.code == CL_OUT_OF_RESOURCES { Ok(()) } else { Err(error) })
    });
    sweep_injection_points(&subprocess, "lost", 2);
}
