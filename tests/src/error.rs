//! Converts OpenCL error codes into results that record the failed call's location.

use std::fmt;
use std::panic::Location;

use crate::sys::{CL_SUCCESS, cl_int};

pub type Result<T = ()> = std::result::Result<T, Error>;

/// A failed call.
pub struct Error {
    pub code: cl_int,
    /// A build log, or other context for the code.
    pub detail: String,
    location: &'static Location<'static>,
}

impl Error {
    #[track_caller]
    pub fn new(code: cl_int, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), location: Location::caller() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "OpenCL error {} at {}", self.code, self.location)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, ":\n{}", self.detail) }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The status code behind a result, for `assert_eq!(result.code(), CL_INVALID_VALUE)`.
pub trait StatusCode {
    fn code(&self) -> cl_int;
}

impl<T> StatusCode for Result<T> {
    fn code(&self) -> cl_int {
        self.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS)
    }
}

/// Checks the status that a call returned.
#[track_caller]
pub fn check_status(code: cl_int) -> Result {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::new(code, "")) }
}

/// Makes a call that reports its status through its last parameter.
#[track_caller]
pub fn call_with_errcode<T>(call: impl FnOnce(*mut cl_int) -> T) -> Result<T> {
    // Not a valid code, so that a call that never sets one fails.
    let mut code = cl_int::MAX;
    let value = call(&mut code);
    check_status(code)?;
    Ok(value)
}
