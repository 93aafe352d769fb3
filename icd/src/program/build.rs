//! Building, compiling and linking. Each completes and calls its callback before it returns.

use super::{Program, create_program};
use crate::context::Context;
use crate::device::resolve_devices;
use crate::ffi::*;
use opencl_sys::*;
use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::atomic::Ordering::Relaxed;
use vulcl::Device;
use vulcl::compiler::Header;
use vulcl::program::{BuildError, ProgramOrigin};

fn decode_options(options: &StringParameter) -> Cow<'_, str> {
    String::from_utf8_lossy(options.to_optional_bytes().unwrap_or_default())
}

impl Program {
    /// Resolves `device_list` for a build or compilation.
    fn resolve_build_devices(&self, list: &List<Handle>) -> Result<Vec<&'static Device>> {
        let devices =
            resolve_devices(list.to_slice(error_code!(CL_INVALID_VALUE))?, self.runtime.devices())?;
        let kernel_count = self.kernel_count.load(Relaxed);
        ensure!(
            kernel_count == 0,
            CL_INVALID_OPERATION,
            "program has {kernel_count} kernel objects attached"
        );
        Ok(devices)
    }
}

/// Calls the callback if the step ran, and converts its result into that of the call.
fn finish_build(
    program: &Ref<Program>,
    result: std::result::Result<(), BuildError>,
    (pfn_notify, user_data): (ObjectCallback, UserData),
    [options_error, build_error]: [ErrorCode; 2],
) -> Result<()> {
    if let (Some(pfn_notify), Ok(()) | Err(BuildError::Failed(_))) = (pfn_notify, &result) {
        // SAFETY: the application registered the callback for these arguments.
        unsafe { pfn_notify(program.handle(), user_data.as_ptr()) };
    }
    result.map_err(|error| match error {
        BuildError::Options(message) => Error::new(options_error, format_args!("{message}")),
        BuildError::Refused(message) => error!(CL_INVALID_OPERATION, "{message}"),
        BuildError::Failed(log) => Error::new(build_error, format_args!("build log:\n{log}")),
        BuildError::Runtime(error) => error.into(),
    })
}

#[apply(entry)]
fn clBuildProgram(
    program: Ref<Program>,
    device_list: List<Handle>,
    options: StringParameter,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<()> {
    user_data.check_has_callback(pfn_notify.is_some())?;
    let result = program
        .runtime
        .build(&program.resolve_build_devices(&device_list)?, &decode_options(&options));
    let codes = [error_code!(CL_INVALID_BUILD_OPTIONS), error_code!(CL_BUILD_PROGRAM_FAILURE)];
    finish_build(&program, result, (pfn_notify, user_data), codes)
}

/// # Safety
/// `names` is null, or has for each header null or a string.
unsafe fn resolve_headers(
    context: &Context,
    headers: &List<Handle>,
    names: *const *const c_char,
) -> Result<Vec<(String, Ref<Program>)>> {
    let handles = headers.to_slice(error_code!(CL_INVALID_VALUE))?;
    ensure!(
        handles.is_empty() == names.is_null(),
        CL_INVALID_VALUE,
        "header_include_names is {names:?}, but num_input_headers is {}",
        handles.len()
    );
    // SAFETY: guaranteed by the caller.
    let names = unsafe { try_make_slice(names, handles.len()) }.unwrap_or_default();
    let named = handles.iter().zip(names).map(|(&handle, &name)| {
        let header = Ref::<Program>::from_handle(handle, "input header")?;
        context.check_same_context(&header.context, "a program in input_headers")?;
        // SAFETY: guaranteed by the caller.
        let name = unsafe { StringParameter::from_c(name, "a name in header_include_names")? };
        Ok((String::from_utf8_lossy(name.to_bytes()?).into_owned(), header))
    });
    named.collect()
}

#[apply(entry)]
fn clCompileProgram(
    program: Ref<Program>,
    device_list: List<Handle>,
    options: StringParameter,
    input_headers: List<Handle>,
    header_include_names: *mut *const c_char,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<()> {
    user_data.check_has_callback(pfn_notify.is_some())?;
    let named = match program.runtime.origin() {
        ProgramOrigin::Spirv { .. } => Vec::new(),
        // SAFETY: OpenCL requires the same of the application.
        _ => unsafe { resolve_headers(&program.context, &input_headers, header_include_names)? },
    };
    let headers = named.iter().map(|(name, header)| match header.runtime.origin() {
        ProgramOrigin::Source(text) => Ok(Header { name, text }),
        _ => Err(error!(CL_INVALID_OPERATION, "input header '{name}' was not created from source")),
    });
    let (headers, devices) =
        (headers.collect::<Result<Vec<_>>>()?, program.resolve_build_devices(&device_list)?);
    let result = program.runtime.compile(&devices, &decode_options(&options), &headers);
    let codes = [error_code!(CL_INVALID_COMPILER_OPTIONS), error_code!(CL_COMPILE_PROGRAM_FAILURE)];
    finish_build(&program, result, (pfn_notify, user_data), codes)
}

/// An attempted link returns a program even on failure, so that its log can be read.
pub struct LinkResult(Handle, cl_int);

impl Created for LinkResult {
    fn into_c(self) -> (Handle, cl_int) {
        (self.0, self.1)
    }
}

#[apply(entry)]
fn clLinkProgram(
    context: Ref<Context>,
    device_list: List<Handle>,
    options: StringParameter,
    input_programs: List<Handle>,
    pfn_notify: ObjectCallback,
    user_data: UserData,
) -> Result<LinkResult> {
    user_data.check_has_callback(pfn_notify.is_some())?;
    let devices =
        resolve_devices(device_list.to_slice(error_code!(CL_INVALID_VALUE))?, context.devices())?;
    let inputs = input_programs.to_objects::<Program>()?;
    for input in &inputs {
        context.check_same_context(&input.context, "a program in input_programs")?;
    }
    let program = create_program(context, devices, ProgramOrigin::Link);
    let inputs: Vec<_> = inputs.iter().map(|input| &input.runtime).collect();
    let result = program.runtime.link(&inputs, &decode_options(&options));
    // The callback may release the program, so it is retained first.
    let was_attempted = matches!(result, Ok(()) | Err(BuildError::Failed(_)));
    let handle = if was_attempted { program.clone().retain() } else { std::ptr::null_mut() };
    let codes = [error_code!(CL_INVALID_LINKER_OPTIONS), error_code!(CL_LINK_PROGRAM_FAILURE)];
    let result = finish_build(&program, result, (pfn_notify, user_data), codes);
    Ok(LinkResult(
        handle,
        result.map_or_else(|error| error.log_failure("clLinkProgram"), |()| CL_SUCCESS),
    ))
}
