//! Program creation.

mod build;
mod info;

pub use build::*;
pub use info::*;

use crate::context::Context;
use crate::device;
use crate::ffi::*;
use opencl_sys::*;
use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicUsize;
use vulcl::Device;
use vulcl::compiler::{Binary, SpirvModule};
use vulcl::program::ProgramOrigin;

pub struct Program {
    pub runtime: vulcl::program::Program,
    pub context: Ref<Context>,
    /// The number of attached kernel objects.
    pub kernel_count: AtomicUsize,
}

impl_object!(Program, "program", CL_INVALID_PROGRAM);
impl_retain_release!(Program, clRetainProgram, clReleaseProgram);

fn create_program(
    context: Ref<Context>,
    devices: Vec<&'static Device>,
    origin: ProgramOrigin,
) -> Ref<Program> {
    let runtime = vulcl::program::Program::new(&context.runtime, devices, origin);
    Ref::new(Program { runtime, context, kernel_count: AtomicUsize::new(0) })
}

fn create_for_all_devices(context: Ref<Context>, origin: ProgramOrigin) -> Ref<Program> {
    let devices = context.devices().to_vec();
    create_program(context, devices, origin)
}

#[apply(entry)]
fn clCreateProgramWithSource(
    context: Ref<Context>,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Result<Ref<Program>> {
    // SAFETY: each array is null or has `count` entries.
    let (strings, lengths) = unsafe {
        (try_make_slice(strings, count as usize), try_make_slice(lengths, count as usize))
    };
    let strings =
        strings.filter(|strings| !strings.is_empty() && !strings.contains(&std::ptr::null()));
    let strings = strings.ok_or_else(|| {
        error!(CL_INVALID_VALUE, "strings is NULL or has a NULL element, or count {count} is 0")
    })?;
    let mut source = Vec::new();
    for (index, &string) in strings.iter().enumerate() {
        let text = match lengths.map_or(0, |lengths| lengths[index]) {
            // SAFETY: a string without a length ends at a zero.
            0 => unsafe { CStr::from_ptr(string) }.to_bytes(),
            // SAFETY: the string has this length.
            length => unsafe { try_make_slice(string.cast(), length) }.ok_or_else(|| {
                error!(
                    CL_INVALID_VALUE,
                    "strings[{index}] plus its length {length} overflows the address space"
                )
            })?,
        };
        // Many applications include the terminator in the length.
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        source.extend(&text[..end]);
    }
    Ok(create_for_all_devices(context, ProgramOrigin::Source(source)))
}

#[apply(entry)]
fn clCreateProgramWithIL(
    context: Ref<Context>,
    il: *const c_void,
    length: usize,
) -> Result<Ref<Program>> {
    // SAFETY: the module has this length.
    let bytes = unsafe { try_make_slice(il.cast::<u8>(), length) }.unwrap_or_default();
    let module = SpirvModule::parse(bytes).map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
    Ok(create_for_all_devices(context, ProgramOrigin::Spirv { bytes: bytes.to_vec(), module }))
}

#[apply(entry)]
fn clCreateProgramWithBinary(
    context: Ref<Context>,
    device_list: List<Handle>,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
) -> Result<Ref<Program>> {
    let devices = device::resolve_devices(device_list.to_non_empty_slice()?, context.devices())?;
    // SAFETY: each array is null or has an entry for each device.
    let arrays = unsafe {
        try_make_slice(binaries, devices.len()).zip(try_make_slice(lengths, devices.len()))
    };
    let (binaries, lengths) =
        arrays.ok_or_else(|| error!(CL_INVALID_VALUE, "binaries or lengths is NULL"))?;
    let decode = |(&bytes, &length)| {
        // SAFETY: the binary has this length.
        let bytes = unsafe { try_make_slice(bytes, length) }.unwrap_or_default();
        ensure!(
            !bytes.is_empty(),
            CL_INVALID_VALUE,
            "an element of binaries is NULL or has length 0"
        );
        Binary::decode(bytes).map_err(|cause| error!(CL_INVALID_BINARY, "{cause}"))
    };
    let decoded: Vec<_> = binaries.iter().zip(lengths).map(decode).collect();
    let codes =
        decoded.iter().map(|binary| binary.as_ref().map_or_else(Error::code, |_| CL_SUCCESS));
    // SAFETY: as for the other arrays.
    unsafe { write_array(statuses, codes) };
    Ok(create_program(
        context,
        devices,
        ProgramOrigin::Binaries(decoded.into_iter().collect::<Result<_>>()?),
    ))
}

#[apply(entry)]
fn clCreateProgramWithBuiltInKernels(
    context: Ref<Context>,
    device_list: List<Handle>,
    _names: StringParameter,
) -> Result<Ref<Program>> {
    device::resolve_devices(device_list.to_non_empty_slice()?, context.devices())?;
    Err(error!(CL_INVALID_VALUE, "kernel_names is invalid: CL_DEVICE_BUILT_IN_KERNELS is empty"))
}

#[apply(entry)]
fn clSetProgramSpecializationConstant(
    program: Ref<Program>,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let ProgramOrigin::Spirv { module, .. } = program.runtime.origin() else {
        return Err(error!(
            CL_INVALID_PROGRAM,
            "program {:?} was not created from IL",
            program.handle()
        ));
    };
    let expected_size = module.constant_size(id);
    let expected_size = expected_size.ok_or_else(|| {
        error!(CL_INVALID_SPEC_ID, "spec_id {id} is not a specialization constant of program")
    })?;
    ensure!(
        size == expected_size,
        CL_INVALID_VALUE,
        "spec_size is {size}, but constant {id} requires {expected_size}"
    );
    // SAFETY: the value has this size.
    let bytes = unsafe { try_make_slice(value.cast::<u8>(), size) };
    let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "spec_value is NULL"))?;
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    program.runtime.specialize(id, bits);
    Ok(())
}
