//! The platform, and the function lookup of the loader and applications.

use crate::ffi::*;
use crate::{device, dispatch, interop};
use once_cell::sync::Lazy;
use opencl_sys::*;
use std::ffi::c_char;
use vulcl::identity;

/// As in `__OPENCL_VERSION__`. A device without sub-groups reports 3.0.
const VERSION: u32 = 310;

pub struct Platform;

impl_object!(Platform, "platform", CL_INVALID_PLATFORM);

/// Every use of the driver starts here.
pub static PLATFORM: Lazy<Ref<Platform>> = Lazy::new(|| {
    vulcl::settings::get();
    if !cfg!(debug_assertions) {
        // The library has its own copy of the standard library, so the application's hook stays.
        std::panic::set_hook(Box::new(|panic| log::error!("{panic}")));
    }
    Ref::new(Platform)
});

/// Converts a version such as 120 into a `cl_version`.
pub const fn to_cl_version(version: u32) -> cl_version {
    make_version(version / 100, version / 10 % 10, 0)
}

pub fn format_version(version: u32) -> String {
    let name = identity::get().name;
    format!("OpenCL {}.{} {name} {}", version / 100, version / 10 % 10, identity::VERSION)
}

/// Writes the results of a `clGet*IDs` call.
///
/// # Safety
/// `array` is null or valid for `num_entries` handles.
pub unsafe fn write_handles(
    get_handles: impl FnOnce() -> Result<Vec<Handle>>,
    (num_entries, array): (cl_uint, *mut Handle),
    count: Out<cl_uint>,
) -> Result<()> {
    ensure!(
        num_entries > 0 || array.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, but the output array is {array:?}"
    );
    ensure!(
        !array.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "the output array and the output count are both NULL"
    );
    count.write(0);
    let handles = get_handles()?;
    count.write(handles.len() as cl_uint);
    // SAFETY: guaranteed by the caller.
    unsafe { write_array(array, handles.into_iter().take(num_entries as usize)) };
    Ok(())
}

#[apply(entry)]
#[unsafe(no_mangle)]
fn clIcdGetPlatformIDsKHR(
    num_entries: cl_uint,
    array: *mut Handle,
    count: Out<cl_uint>,
) -> Result<()> {
    // SAFETY: the array is null or has the stated capacity.
    unsafe { write_handles(|| Ok(vec![PLATFORM.handle()]), (num_entries, array), count) }
}

#[apply(entry)]
#[unsafe(no_mangle)]
fn clGetPlatformInfo(
    _platform: Option<Ref<Platform>>,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    match param_name {
        CL_PLATFORM_PROFILE => info.write_string("FULL_PROFILE"),
        CL_PLATFORM_VERSION => info.write_string(format_version(VERSION)),
        CL_PLATFORM_NUMERIC_VERSION => info.write_value::<cl_version>(to_cl_version(VERSION)),
        CL_PLATFORM_NAME => info.write_string(identity::get().name),
        CL_PLATFORM_VENDOR => info.write_string(identity::get().vendor),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.write_string(identity::get().icd_suffix),
        CL_PLATFORM_EXTENSIONS => info.write_names(&device::get_platform_extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            info.write_name_versions(&device::get_platform_extensions())
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.write_value::<cl_ulong>(1),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR
        | CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
        | CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR
        | CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => {
            info.write_slice::<cl_uint>(&interop::query_common_types(param_name))
        }
        _ => info.reject_query(param_name),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes a string or null.
    let name = unsafe { StringParameter::from_c(name, "func_name") }.ok();
    let function =
        name.and_then(|name| dispatch::find_extension_function(name.to_optional_bytes()?));
    function.unwrap_or(std::ptr::null_mut())
}

pub unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle,
    name: *const c_char,
) -> *mut c_void {
    match Ref::<Platform>::try_from_handle(platform) {
        // SAFETY: the caller passes a string or null.
        Some(_) => unsafe { clGetExtensionFunctionAddress(name) },
        None => std::ptr::null_mut(),
    }
}

#[apply(entry)]
fn clUnloadPlatformCompiler(_platform: Ref<Platform>) -> Result<()> {
    Ok(())
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
