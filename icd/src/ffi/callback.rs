//! The application's callbacks and their `user_data` pointers.

use super::error::{Result, ensure, error};
use super::{FromC, Handle};
use std::ffi::c_void;

/// An application pointer that the driver never dereferences, and may pass back on any thread.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl FromC for UserData {
    type C = Handle;

    unsafe fn from_c(pointer: Handle, _: &'static str) -> Result<Self> {
        Ok(UserData::new(pointer))
    }
}

impl UserData {
    pub fn new(pointer: Handle) -> UserData {
        UserData(pointer.expose_provenance())
    }

    pub fn as_ptr(self) -> Handle {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn check_has_callback(self, has_callback: bool) -> Result<()> {
        ensure!(
            has_callback || self.0 == 0,
            CL_INVALID_VALUE,
            "pfn_notify is NULL, but user_data is {:#x}",
            self.0
        );
        Ok(())
    }
}

/// A callback that takes an object's handle and `user_data`.
pub type ObjectCallback = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

/// Binds `pfn_notify` to its arguments without retaining the object.
pub fn bind_destructor_callback(
    handle: Handle,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<vulcl::Callback> {
    let pfn_notify = pfn_notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
    let handle = UserData::new(handle);
    // SAFETY: the application registered the callback for these arguments.
    Ok(Box::new(move || unsafe { pfn_notify(handle.as_ptr(), user_data.as_ptr()) }))
}
