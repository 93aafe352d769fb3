//! Generates a C entry point from an ordinary function.
//!
//! Under `#[apply(entry)]`, [`FromC`] converts each parameter in order, and the first invalid one
//! fails the call. The types that the macro matches by name, such as `List` and `EventParameters`,
//! each expand to several C parameters. A function that returns `Result<()>` returns an error code
//! in C. Any other returns a pointer, and gains an `errcode_ret` parameter.
//!
//! [`FromC`]: super::FromC

use super::error::{Result, ensure, error};
use super::{Handle, Object, Ref};
use opencl_sys::{CL_SUCCESS, cl_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

macro_rules! entry {
    ($(#[$meta:meta])* fn $name:ident($($parameters:tt)*) -> Result<()> $body:block) => {
        entry!(@next [$(#[$meta])* $name [] $body] [] [] $($parameters)*,);
    };
    ($(#[$meta:meta])* fn $name:ident($($parameters:tt)*) -> $result:ty $body:block) => {
        entry!(@next [$(#[$meta])* $name [$result] $body] [] [] $($parameters)*,);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: List<$item:ty>, $($rest:tt)*) => {
        entry!(@next $head [$($c)* count: cl_uint, items: *const $item,]
            [$($rust)* ($name, List<$item>, (count, items))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: InfoWriter, $($rest:tt)*) => {
        entry!(@next $head [$($c)* capacity: usize, value: *mut c_void, size: *mut usize,]
            [$($rust)* ($name, InfoWriter, (capacity, value, size))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: EventParameters, $($rest:tt)*) => {
        entry!(@next $head [$($c)* count: cl_uint, list: *const cl_event, event: *mut cl_event,]
            [$($rust)* ($name, EventParameters, (count, list, event))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: Recorder, $($rest:tt)*) => {
        entry!(@next $head [$($c)* buffer: Handle, queue: Handle, properties: *const u64,]
            [$($rust)* ($name, Recorder, (buffer, queue, properties))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: SyncPointParameters, $($rest:tt)*) => {
        entry!(@next $head
            [$($c)* count: cl_uint, list: *const cl_uint, point: *mut cl_uint, handle: *mut Handle,]
            [$($rust)* ($name, SyncPointParameters, (count, list, point, handle))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: Pattern, $($rest:tt)*) => {
        entry!(@next $head [$($c)* bytes: *const c_void, size: usize,]
            [$($rust)* ($name, Pattern, (bytes, size))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: RawPitches, $($rest:tt)*) => {
        entry!(@next $head [$($c)* row: usize, slice: usize,]
            [$($rust)* ($name, RawPitches, [row, slice])] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: WorkItems, $($rest:tt)*) => {
        entry!(@next $head [$($c)* dimensions: cl_uint, offset: *const usize, global: *const usize,]
            [$($rust)* ($name, WorkItems, (dimensions, offset, global))] $($rest)*);
    };
    (@next $head:tt [$($c:tt)*] [$($rust:tt)*] $name:ident: $type:ty, $($rest:tt)*) => {
        entry!(@next $head [$($c)* value: <$type as $crate::ffi::FromC>::C,]
            [$($rust)* ($name, $type, value)] $($rest)*);
    };
    (@next [$(#[$meta:meta])* $name:ident [] $body:block] [$($c:tt)*] $rust:tt $(,)?) => {
        $(#[$meta])*
        pub unsafe extern "C" fn $name($($c)*) -> cl_int {
            entry!(@call $name $rust Result<()>, $body).err().unwrap_or(CL_SUCCESS)
        }
    };
    (@next [$(#[$meta:meta])* $name:ident [$result:ty] $body:block] [$($c:tt)*] $rust:tt $(,)?) => {
        $(#[$meta])*
        pub unsafe extern "C" fn $name($($c)* errcode_ret: *mut cl_int) -> Handle {
            let result = entry!(@call $name $rust $result, $body);
            // SAFETY: the caller passes null or a valid `errcode_ret`.
            unsafe { $crate::ffi::return_created(result, errcode_ret) }
        }
    };
    (@call $name:ident [$(($parameter:ident, $type:ty, $value:expr))*] $result:ty, $body:block) => {
        $crate::ffi::call_guarded(stringify!($name), || -> $result {
            // SAFETY: OpenCL requires the application to pass valid pointers.
            $(let $parameter = unsafe {
                <$type as $crate::ffi::FromC>::from_c($value, stringify!($parameter))
            }?;)*
            if false $(|| <$type as $crate::ffi::FromC>::ENQUEUES)* {
                $(<$type as $crate::ffi::FromC>::check_acquired(&$parameter, stringify!($parameter))?;)*
            }
            $body
        })
    };
}
pub(crate) use entry;

static FORKED: AtomicBool = AtomicBool::new(false);

/// Makes all calls fail in a forked child process, which has none of the driver's threads.
pub fn register_fork_handler() {
    extern "C" fn mark_forked() {
        FORKED.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only stores a flag, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(mark_forked)) };
}

/// Runs `call`, logs its error, and converts a panic into an error code.
#[inline]
pub fn call_guarded<T>(
    name: &str,
    call: impl FnOnce() -> Result<T>,
) -> std::result::Result<T, cl_int> {
    log::trace!("{name}");
    let checked = || {
        ensure!(
            !FORKED.load(Ordering::Relaxed),
            CL_OUT_OF_RESOURCES,
            "OpenCL is unavailable in a child process forked after clCreateContext"
        );
        call()
    };
    catch_unwind(AssertUnwindSafe(checked))
        .unwrap_or_else(|_| {
            Err(error!(CL_OUT_OF_HOST_MEMORY, "internal error: the driver panicked"))
        })
        .map_err(|error| error.log_failure(name))
}

/// The result of a call that has `errcode_ret`.
pub trait Created {
    fn into_c(self) -> (Handle, cl_int);
}

impl<T: Object> Created for Ref<T> {
    fn into_c(self) -> (Handle, cl_int) {
        (self.retain(), CL_SUCCESS)
    }
}

impl Created for Handle {
    fn into_c(self) -> (Handle, cl_int) {
        (self, CL_SUCCESS)
    }
}

/// # Safety
/// `errcode_ret` is null or writable.
pub unsafe fn return_created(
    result: std::result::Result<impl Created, cl_int>,
    errcode_ret: *mut cl_int,
) -> Handle {
    let (handle, code) = result.map_or_else(|code| (std::ptr::null_mut(), code), Created::into_c);
    if !errcode_ret.is_null() {
        // SAFETY: guaranteed by the caller.
        unsafe { errcode_ret.write_unaligned(code) };
    }
    handle
}
