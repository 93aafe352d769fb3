//! The errors of the runtime.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each variant maps to one OpenCL error code. Its message is for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// `CL_OUT_OF_HOST_MEMORY`.
    #[error("out of host memory")]
    OutOfHostMemory,
    /// `CL_MEM_OBJECT_ALLOCATION_FAILURE`, or `CL_OUT_OF_RESOURCES` where a call may not return
    /// that.
    #[error("out of device memory")]
    OutOfDeviceMemory,
    /// `CL_OUT_OF_RESOURCES`.
    #[error("{0}")]
    OutOfResources(String),
    /// `CL_OUT_OF_RESOURCES`.
    #[error("the device was lost (VK_ERROR_DEVICE_LOST)")]
    DeviceLost,
    /// `CL_OUT_OF_RESOURCES`.
    #[error("OpenCL was initialized before fork(), so the child process cannot use it")]
    Forked,
    /// `CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST`.
    #[error("an event in event_wait_list has an error status")]
    DependencyFailed,
    /// The negative status that the application set on a user event.
    #[error("the user event was set to execution_status {0}")]
    User(i32),
    /// `CL_INVALID_VALUE`: a file descriptor that cannot be imported.
    #[error("{0}")]
    InvalidHandle(String),
    /// `CL_INVALID_PROGRAM_EXECUTABLE`.
    #[error("kernel '{kernel}' has no executable for device '{device}'")]
    NotBuilt { kernel: String, device: String },
    /// `CL_INVALID_KERNEL_ARGS`.
    #[error("kernel argument {0} is not set, or its memory object has been released")]
    UnsetArgument(usize),
    /// `CL_INVALID_WORK_GROUP_SIZE`.
    #[error("{0}")]
    WorkGroupSize(String),
    /// `CL_INVALID_WORK_ITEM_SIZE`.
    #[error(
        "local_work_size[{axis}] is {size}, but CL_DEVICE_MAX_WORK_ITEM_SIZES[{axis}] is {limit}"
    )]
    WorkItemSize { axis: usize, size: u64, limit: u32 },
}
