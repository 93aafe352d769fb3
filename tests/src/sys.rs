//! The raw C API: `cl-sys`, which ends at OpenCL 2.2, and what came after it.

pub use cl_sys::*;
/// Every constant and function type of OpenCL 3.0 and of the extensions. An extension's functions
/// come from [`Platform::get_extension_function`](crate::Platform::get_extension_function).
pub use opencl_sys as ext;

unsafe extern "C" {
    pub fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;

    pub fn clSetProgramSpecializationConstant(
        program: cl_program,
        id: cl_uint,
        size: usize,
        value: *const c_void,
    ) -> cl_int;

    pub fn clSetProgramReleaseCallback(
        program: cl_program,
        notify: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
        user_data: *mut c_void,
    ) -> cl_int;

    pub fn clSetContextDestructorCallback(
        context: cl_context,
        notify: Option<unsafe extern "C" fn(cl_context, *mut c_void)>,
        user_data: *mut c_void,
    ) -> cl_int;

    pub fn clCreateBufferWithProperties(
        context: cl_context,
        properties: *const cl_ulong,
        flags: cl_mem_flags,
        size: usize,
        host_ptr: *mut c_void,
        status: *mut cl_int,
    ) -> cl_mem;

    pub fn clCreateImageWithProperties(
        context: cl_context,
        properties: *const cl_ulong,
        flags: cl_mem_flags,
        format: *const cl_image_format,
        desc: *const cl_image_desc,
        host_ptr: *mut c_void,
        status: *mut cl_int,
    ) -> cl_mem;
}
