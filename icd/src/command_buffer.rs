//! `cl_khr_command_buffer`. Each recording entry point is defined with its `clEnqueue*`
//! counterpart.

use crate::ffi::*;
use crate::queue::{EventParameters, Queue};
use opencl_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;
use vulcl::Command;

/// Generates two entry points from a function that validates a command: one enqueues it with
/// `command_type`, and one records it.
macro_rules! recordable {
    (
        #[command_type = $command_type:ident]
        #[recorded_by = $record:ident]
        fn $enqueue:ident($queue:ident: &Queue $(, $name:ident: $type:tt $(<$inner:ty>)?)* $(,)?)
            -> Result<Command> $body:block
    ) => {
        entry! {
            fn $enqueue(
                queue: Ref<Queue>, $($name: $type $(<$inner>)?,)* events: EventParameters
            ) -> Result<()> {
                let make_command = |$queue: &Queue| -> Result<Command> { $body };
                let command = make_command(&queue)?;
                queue.enqueue($command_type, command, events)
            }
        }
        entry! {
            fn $record(
                recorder: Recorder, $($name: $type $(<$inner>)?,)* sync: SyncPointParameters
            ) -> Result<()> {
                recorder.record_command(sync, |$queue| $body)
            }
        }
    };
}
pub(crate) use recordable;

pub struct CommandBuffer {
    state: Mutex<State>,
    queue: Ref<Queue>,
    properties: PropertyList,
}

enum State {
    /// The sync point of a command is its index plus one.
    Recording(Vec<Command>),
    Executable(Arc<vulcl::CommandBuffer>),
}

impl_object!(CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR);
impl_retain_release!(CommandBuffer, clRetainCommandBufferKHR, clReleaseCommandBufferKHR);

impl State {
    fn recorded_commands_mut(&mut self) -> Result<&mut Vec<Command>> {
        match self {
            State::Recording(commands) => Ok(commands),
            State::Executable(_) => {
                Err(error!(CL_INVALID_OPERATION, "command_buffer is already finalized"))
            }
        }
    }
}

/// The command buffer, queue and properties that each recording call starts with.
pub struct Recorder(Ref<CommandBuffer>);

impl FromC for Recorder {
    type C = (Handle, Handle, *const cl_properties);

    unsafe fn from_c((buffer, queue, properties): Self::C, _: &'static str) -> Result<Recorder> {
        let buffer = Ref::from_handle(buffer, "command_buffer")?;
        ensure!(
            queue.is_null(),
            CL_INVALID_COMMAND_QUEUE,
            "command_queue is {queue:?}, expected NULL"
        );
        // SAFETY: guaranteed by the caller.
        unsafe { PropertyList::from_c(properties, "properties")? }
            .parse_values([], error_code!(CL_INVALID_VALUE))?;
        Ok(Recorder(buffer))
    }
}

/// The sync points that a command waits for, and the output pointer for its own.
pub struct SyncPointParameters {
    wait_list: List<cl_uint>,
    point: Out<cl_uint>,
}

impl FromC for SyncPointParameters {
    type C = (cl_uint, *const cl_uint, *mut cl_uint, *mut Handle);

    unsafe fn from_c(
        (count, wait_list, point, mutable): Self::C,
        _: &'static str,
    ) -> Result<SyncPointParameters> {
        ensure!(
            mutable.is_null(),
            CL_INVALID_VALUE,
            "mutable_handle is {mutable:?}, expected NULL"
        );
        // SAFETY: guaranteed by the caller.
        unsafe {
            Ok(SyncPointParameters {
                wait_list: List::from_c((count, wait_list), "sync_point_wait_list")?,
                point: Out::from_c(point, "sync_point")?,
            })
        }
    }
}

impl Recorder {
    /// Commands take effect in the order of recording, which satisfies all sync points.
    pub fn record_command(
        self,
        sync: SyncPointParameters,
        make_command: impl FnOnce(&Queue) -> Result<Command>,
    ) -> Result<()> {
        self.0.state.lock().recorded_commands_mut()?;
        let command = make_command(&self.0.queue)?;
        let mut state = self.0.state.lock();
        let commands = state.recorded_commands_mut()?;
        for &point in sync.wait_list.to_slice(error_code!(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR))? {
            ensure!(
                (1..=commands.len()).contains(&(point as usize)),
                CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                "sync_point_wait_list has {point}, which is not a sync point of command_buffer"
            );
        }
        commands.push(command);
        sync.point.write(commands.len() as cl_uint);
        Ok(())
    }
}

#[apply(entry)]
fn clCreateCommandBufferKHR(
    queues: List<Handle>,
    properties: PropertyList,
) -> Result<Ref<CommandBuffer>> {
    let handles = queues.to_non_empty_slice()?;
    let &[queue] = handles else {
        return Err(error!(CL_INVALID_VALUE, "num_queues is {}, expected 1", handles.len()));
    };
    let queue = Ref::from_handle(queue, "queues[0]")?;
    let [flags] =
        properties.parse_values([CL_COMMAND_BUFFER_FLAGS_KHR], error_code!(CL_INVALID_VALUE))?;
    let flags = flags.unwrap_or(0);
    let known = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR
        | CL_COMMAND_BUFFER_MUTABLE_KHR
        | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "CL_COMMAND_BUFFER_FLAGS_KHR {flags:#x} has unknown bits"
    );
    ensure!(
        flags == 0,
        CL_INVALID_PROPERTY,
        "CL_COMMAND_BUFFER_FLAGS_KHR {flags:#x} requires an unsupported extension"
    );
    let state = Mutex::new(State::Recording(Vec::new()));
    Ok(Ref::new(CommandBuffer { state, queue, properties }))
}

#[apply(entry)]
fn clFinalizeCommandBufferKHR(command_buffer: Ref<CommandBuffer>) -> Result<()> {
    let (mut state, queue) = (command_buffer.state.lock(), &command_buffer.queue);
    let commands = state.recorded_commands_mut()?.clone();
    *state = State::Executable(vulcl::CommandBuffer::new(
        &queue.context.runtime,
        queue.device,
        commands,
    )?);
    Ok(())
}

#[apply(entry)]
fn clEnqueueCommandBufferKHR(
    queues: List<Handle>,
    command_buffer: Ref<CommandBuffer>,
    events: EventParameters,
) -> Result<()> {
    let command = match &*command_buffer.state.lock() {
        State::Executable(recorded) => Command::Replay(recorded.clone()),
        State::Recording(_) => {
            return Err(error!(CL_INVALID_OPERATION, "command_buffer is not finalized"));
        }
    };
    let queue = match queues.to_slice(error_code!(CL_INVALID_VALUE))? {
        [] => command_buffer.queue.clone(),
        &[queue] => Ref::from_handle(queue, "queues[0]")?,
        handles => {
            return Err(error!(
                CL_INVALID_VALUE,
                "num_queues is {}, expected 0 or 1",
                handles.len()
            ));
        }
    };
    ensure!(
        queue.device == command_buffer.queue.device,
        CL_INVALID_DEVICE,
        "queues[0] and command_buffer belong to different devices"
    );
    command_buffer.queue.context.check_same_context(&queue.context, "queues[0]")?;
    queue.enqueue(CL_COMMAND_COMMAND_BUFFER_KHR, command, events)
}

#[apply(entry)]
fn clGetCommandBufferInfoKHR(
    command_buffer: Ref<CommandBuffer>,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    match param_name {
        CL_COMMAND_BUFFER_QUEUES_KHR => {
            info.write_value::<cl_command_queue>(command_buffer.queue.handle())
        }
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => info.write_value::<cl_uint>(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => {
            info.write_value::<cl_uint>(command_buffer.reference_count())
        }
        CL_COMMAND_BUFFER_STATE_KHR => {
            info.write_value::<cl_uint>(match *command_buffer.state.lock() {
                State::Recording(_) => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
                State::Executable(_) => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            })
        }
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => {
            info.write_slice::<cl_properties>(command_buffer.properties.as_slice())
        }
        CL_COMMAND_BUFFER_CONTEXT_KHR => {
            info.write_value::<cl_context>(command_buffer.queue.context.handle())
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clCommandBarrierWithWaitListKHR(recorder: Recorder, sync: SyncPointParameters) -> Result<()> {
    recorder.record_command(sync, |_| Ok(Command::Barrier))
}
