//! What all OpenCL objects share: a handle, a reference count and `clGet*Info`.

use std::ffi::c_void;
use std::ptr::null_mut;

use bytemuck::Pod;

use crate::sys::{cl_int, cl_uint};
use crate::{Result, check_status};

/// Runs a query of the `clGet*Info` kind, given as `|size, value, size_ret|`: once for the size and
/// once for the values.
#[track_caller]
pub fn query_info<T: Pod>(
    call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut size = 0;
    check_status(call(0, null_mut(), &mut size))?;
    assert_eq!(
        size % size_of::<T>(),
        0,
        "param_value_size_ret {size} is not a multiple of the element size"
    );
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    if size > 0 {
        check_status(call(size, values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

/// The text of a C string.
pub(crate) fn decode_c_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

pub trait Object {
    fn raw(&self) -> *mut c_void;

    /// A property that is an array. Handles are read as `usize`.
    #[track_caller]
    fn get_info_list<T: Pod>(&self, name: cl_uint) -> Result<Vec<T>>;

    /// A property that is exactly one `T`.
    #[track_caller]
    fn get_info<T: Pod>(&self, name: cl_uint) -> Result<T> {
        let values = self.get_info_list(name)?;
        assert_eq!(values.len(), 1, "param_name {name:#x} must return exactly one value");
        Ok(values[0])
    }

    #[track_caller]
    fn get_info_string(&self, name: cl_uint) -> Result<String> {
        Ok(decode_c_string(&self.get_info_list(name)?))
    }
}

/// Declares a handle type with its query and, if it is counted, its retain and release calls.
macro_rules! define_object {
    ($(#[$meta:meta])* $name:ident, $info:ident) => {
        $(#[$meta])*
        #[derive(Debug, PartialEq, Eq)]
        pub struct $name(pub(crate) *mut std::ffi::c_void);

        // SAFETY: OpenCL objects may be used from any thread.
        unsafe impl Send for $name {}
        // SAFETY: OpenCL calls are thread-safe, except for setting one kernel's arguments
        // concurrently.
        unsafe impl Sync for $name {}

        impl $crate::Object for $name {
            fn raw(&self) -> *mut std::ffi::c_void {
                self.0
            }

            fn get_info_list<T: $crate::Pod>(&self, name: u32) -> $crate::Result<Vec<T>> {
                // SAFETY: `query_info` passes a buffer of `size` bytes.
                $crate::query_info(|size, value, ret| unsafe {
                    $crate::sys::$info(self.0, name, size, value, ret)
                })
            }
        }
    };
    ($(#[$meta:meta])* $name:ident, $info:ident, $retain:ident, $release:ident) => {
        define_object!($(#[$meta])* $name, $info);

        impl $name {
            /// # Safety
            /// The caller transfers one reference to an object of this type.
            pub unsafe fn from_raw(handle: *mut std::ffi::c_void) -> Self {
                Self(handle)
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: `self` holds a reference.
                $crate::check_status(unsafe { $crate::sys::$retain(self.0) }).expect("clRetain* failed");
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: `self` holds a reference.
                let released = $crate::check_status(unsafe { $crate::sys::$release(self.0) });
                if !std::thread::panicking() {
                    released.expect("clRelease* failed");
                }
            }
        }
    };
}
pub(crate) use define_object;
