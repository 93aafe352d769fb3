//! Platforms and their devices.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use crate::object::{decode_c_string, define_object};
use crate::{Error, Object, Result, check_status, sys};

define_object!(
    #[derive(Clone, Copy)]
    Platform,
    clGetPlatformInfo
);
define_object!(
    #[derive(Clone, Copy)]
    Device,
    clGetDeviceInfo
);

/// Runs a call of the `clGet*IDs` kind, given as `|count, handles, count_ret|`.
#[track_caller]
fn query_handles(
    call: impl Fn(u32, *mut *mut c_void, *mut u32) -> i32,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    check_status(call(0, null_mut(), &mut count))?;
    let mut handles = vec![null_mut(); count as usize];
    check_status(call(count, handles.as_mut_ptr(), null_mut()))?;
    Ok(handles)
}

impl Platform {
    pub fn get_all() -> Result<Vec<Self>> {
        // SAFETY: `query_handles` passes an array of `count` handles.
        let all =
            query_handles(|count, list, ret| unsafe { sys::clGetPlatformIDs(count, list, ret) });
        let all = all.map_err(|error| Error::new(error.code, "the loader found no platform"))?;
        Ok(all.into_iter().map(Self).collect())
    }

    /// The first platform whose name contains `part`, in any case.
    pub fn find_by_name(part: &str) -> Result<Self> {
        let mut others = Vec::new();
        for platform in Self::get_all()? {
            let name = platform.get_info_string(sys::CL_PLATFORM_NAME)?;
            if name.to_lowercase().contains(&part.to_lowercase()) {
                return Ok(platform);
            }
            others.push(name);
        }
        let detail = format!("no platform is named {part:?}; the loader found {others:?}");
        Err(Error::new(sys::CL_PLATFORM_NOT_FOUND_KHR, detail))
    }

    /// vulcl, unless `VULCL_TEST_PLATFORM` names another platform to validate the tests against.
    pub fn find_under_test() -> Result<Self> {
        Self::find_by_name(std::env::var("VULCL_TEST_PLATFORM").as_deref().unwrap_or("vulcl"))
    }

    /// All devices: at least one.
    #[track_caller]
    pub fn get_devices(self) -> Result<Vec<Device>> {
        // SAFETY: `query_handles` passes an array of `count` handles.
        let all = query_handles(|count, list, ret| unsafe {
            sys::clGetDeviceIDs(self.0, sys::CL_DEVICE_TYPE_ALL, count, list, ret)
        })?;
        Ok(all.into_iter().map(Device).collect())
    }

    /// An extension's function, which the platform must have.
    ///
    /// # Safety
    /// `F` is the function's pointer type, or an `Option` of it.
    #[track_caller]
    pub unsafe fn get_extension_function<F>(self, name: &CStr) -> F {
        // SAFETY: `name` is a C string.
        let address =
            unsafe { sys::clGetExtensionFunctionAddressForPlatform(self.0, name.as_ptr()) };
        assert!(!address.is_null(), "the platform has no extension function {name:?}");
        // SAFETY: the caller guarantees the type.
        unsafe { std::mem::transmute_copy(&address) }
    }
}

impl Device {
    /// Whether the device has an extension, or an OpenCL C feature such as `__opencl_c_fp64`.
    pub fn supports(self, name: &str) -> Result<bool> {
        if name.starts_with("__opencl_c_") {
            // Each entry is a version of four bytes and a name of 64.
            let features = self.get_info_list::<u8>(sys::ext::CL_DEVICE_OPENCL_C_FEATURES)?;
            return Ok(features.chunks(68).any(|feature| decode_c_string(&feature[4..]) == name));
        }
        Ok(self.get_info_string(sys::CL_DEVICE_EXTENSIONS)?.split(' ').any(|other| other == name))
    }
}

/// A platform's function of an extension, by its type, whose name ends in `_t`.
#[macro_export]
macro_rules! get_extension_of {
    ($platform:expr, $type:ident) => {{
        let platform: $crate::Platform = $platform;
        let name = std::ffi::CString::new(stringify!($type).trim_end_matches("_t")).unwrap();
        #[allow(unused_unsafe)]
        // SAFETY: the type is that of the function with this name.
        let function = unsafe { platform.get_extension_function::<$crate::sys::ext::$type>(&name) };
        function.unwrap()
    }};
}
