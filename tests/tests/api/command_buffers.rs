//! `cl_khr_command_buffer`.

use crate::support::*;

/// A recording call, without its first three and last four arguments. Returns the sync point.
macro_rules! record {
    ($commands:expr, $after:expr, $type:ident $(, $argument:expr)*) => {{
        let (after, mut point): (&[u32], u32) = ($after, 0);
        let list = if after.is_empty() { std::ptr::null() } else { after.as_ptr() };
        let function = get_extension!($type);
        call!(function, $commands.0, NULL, NULL, $($argument,)* after.len(), list, &raw mut point, NULL)
            .map(|()| point)
    }};
}

struct CommandBuffer(*mut c_void);

impl CommandBuffer {
    fn new(queue: &Queue) -> Result<CommandBuffer> {
        create!(get_extension!(clCreateCommandBufferKHR_t), 1, &[queue.raw()], NULL)
            .map(CommandBuffer)
    }

    fn launch(&self, after: &[u32], kernel: &Kernel, items: usize) -> Result<u32> {
        record!(self, after, clCommandNDRangeKernelKHR_t, kernel.raw(), 1, NULL, &[items], NULL)
    }

    fn finalize(&self) -> Result {
        call!(get_extension!(clFinalizeCommandBufferKHR_t), self.0)
    }

    fn run(&self, queue: &Queue, after: &[&Event]) -> Result<Event> {
        let enqueue = get_extension!(clEnqueueCommandBufferKHR_t);
        // SAFETY: the lists have the lengths that are given.
        queue.enqueue(after, |mut queue, count, list, event| unsafe {
            enqueue(1, &raw mut queue, self.0.cast(), count, list, event)
        })
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        call!(get_extension!(clReleaseCommandBufferKHR_t), self.0).unwrap();
    }
}

#[test]
fn replay_uses_arguments_captured_at_recording() -> Result {
    let s = Session::new()?;
    let (total, scratch) =
        (s.context.create_buffer_from(&[0u32; 4])?, s.context.create_buffer::<u32>(4)?);
    let (commands, kernel) =
        (CommandBuffer::new(&s.queue)?, create_add_kernel(&s.context, &total, 1)?);
    let added = commands.launch(&[], &kernel, 4)?;
    let filled =
        record!(commands, &[], clCommandFillBufferKHR_t, scratch.raw(), [9u32].as_ptr(), 4, 0, 16)?;
    record!(
        commands,
        &[added, filled],
        clCommandCopyBufferKHR_t,
        total.raw(),
        scratch.raw(),
        0,
        4,
        8
    )?;
    commands.finalize()?;
    kernel.set_argument(1, &100u32)?;

    let user_event = s.context.create_user_event()?;
    commands.run(&s.queue, &[&user_event])?;
    s.queue.launch_kernel(&kernel, 1)?;
    let second = commands.run(&s.queue, &[])?;
    let other_queue = s.context.create_queue(s.device, 0)?;
    commands.run(&other_queue, &[&second])?;
    drop((commands, kernel));
    user_event.set_status(CL_COMPLETE)?;
    assert_eq!(other_queue.read_buffer(&scratch)?, [9, 103, 3, 9]);
    Ok(())
}

#[test]
fn image_commands_can_be_recorded() -> Result {
    let s = require_images!();
    let (shape, result) = (ImageShape::new_2d(2, 2), s.context.create_buffer::<u32>(4)?);
    let image = s.context.create_image(0, (CL_R, CL_UNSIGNED_INT32), shape)?;
    let (commands, raw, whole) = (CommandBuffer::new(&s.queue)?, image.raw(), &shape.region);
    record!(commands, &[], clCommandFillImageKHR_t, raw, [3u32; 4].as_ptr(), ORIGIN, whole)?;
    record!(commands, &[], clCommandCopyImageToBufferKHR_t, raw, result.raw(), ORIGIN, whole, 0)?;
    commands.finalize()?;
    commands.run(&s.queue, &[])?;
    assert_eq!(s.queue.read_buffer(&result)?, [3; 4]);
    Ok(())
}

#[test]
fn state_and_sync_points_are_validated() -> Result {
    let s = Session::new()?;
    let buffer = s.context.create_buffer::<u32>(1)?;
    let (commands, kernel) =
        (CommandBuffer::new(&s.queue)?, create_add_kernel(&s.context, &buffer, 1)?);
    assert_eq!(commands.run(&s.queue, &[]).code(), CL_INVALID_OPERATION);
    assert_eq!(commands.launch(&[1], &kernel, 1).code(), ext::CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    commands.finalize()?;
    assert_eq!(commands.finalize().code(), CL_INVALID_OPERATION);
    assert_eq!(commands.launch(&[], &kernel, 1).code(), CL_INVALID_OPERATION);
    assert_eq!(commands.run(&Session::new()?.queue, &[]).code(), CL_INVALID_CONTEXT);
    commands.run(&s.queue, &[])?.wait()
}
