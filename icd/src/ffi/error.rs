//! The error of a failed call: its code, and a message that names the invalid parameter.

use opencl_sys::cl_int;
use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy)]
pub struct ErrorCode {
    pub number: cl_int,
    pub name: &'static str,
}

/// Boxed, to keep `Result` small.
pub struct Error(Box<(ErrorCode, String)>);

macro_rules! error_code {
    ($name:ident) => {
        $crate::ffi::ErrorCode { number: opencl_sys::$name, name: stringify!($name) }
    };
}

macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::ffi::Error::new($crate::ffi::error_code!($code), format_args!($($message)*))
    };
}

macro_rules! ensure {
    ($condition:expr, $code:ident, $($message:tt)*) => {
        if !$condition {
            return Err($crate::ffi::error!($code, $($message)*));
        }
    };
}

pub(crate) use {ensure, error, error_code};

impl Error {
    #[cold]
    pub fn new(code: ErrorCode, message: fmt::Arguments) -> Error {
        Error(Box::new((code, message.to_string())))
    }

    /// Converts the error of a call that may return `CL_MEM_OBJECT_ALLOCATION_FAILURE`.
    pub fn from_allocation(error: vulcl::Error) -> Error {
        match error {
            vulcl::Error::OutOfDeviceMemory => error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{error}"),
            _ => error.into(),
        }
    }

    /// Prefixes the message with the name of the object that it refers to.
    #[cold]
    pub fn with_prefix(self, prefix: &str) -> Error {
        Error::new(self.0.0, format_args!("{prefix}: {}", self.0.1))
    }

    pub fn code(&self) -> cl_int {
        self.0.0.number
    }

    /// Logs the failure of an entry point, and returns its code.
    #[cold]
    pub fn log_failure(self, entry_point: &str) -> cl_int {
        let (code, message) = &*self.0;
        log::warn!("{entry_point}: {}: {}", code.name, message.trim_end());
        code.number
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl From<vulcl::Error> for Error {
    fn from(error: vulcl::Error) -> Error {
        use vulcl::Error::*;
        let code = match error {
            OutOfHostMemory => error_code!(CL_OUT_OF_HOST_MEMORY),
            OutOfDeviceMemory | OutOfResources(_) | DeviceLost | Forked => {
                error_code!(CL_OUT_OF_RESOURCES)
            }
            DependencyFailed | User(_) => error_code!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
            NotBuilt { .. } => error_code!(CL_INVALID_PROGRAM_EXECUTABLE),
            InvalidHandle(_) => error_code!(CL_INVALID_VALUE),
            UnsetArgument(_) => error_code!(CL_INVALID_KERNEL_ARGS),
            WorkGroupSize(_) => error_code!(CL_INVALID_WORK_GROUP_SIZE),
            WorkItemSize { .. } => error_code!(CL_INVALID_WORK_ITEM_SIZE),
        };
        Error::new(code, format_args!("{error}"))
    }
}
