//! The queries of programs and their builds.

use super::Program;
use crate::device;
use crate::ffi::*;
use opencl_sys::*;
use std::sync::Arc;
use vulcl::Executable;
use vulcl::compiler::BinaryKind;
use vulcl::program::{BuildStatus, ProgramOrigin};

impl Program {
    /// Returns at least one executable.
    pub fn get_executables(&self) -> Result<Vec<Arc<Executable>>> {
        self.runtime.build_if_binary();
        let executables = self.runtime.executables();
        ensure!(
            !executables.is_empty(),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "program has no successfully built executable"
        );
        Ok(executables)
    }

    /// Returns the kernels built for any device, in declaration order.
    pub fn get_kernel_names(&self) -> Result<Vec<String>> {
        let (executables, mut seen) = (self.get_executables()?, std::collections::HashSet::new());
        let kernels = executables.iter().flat_map(|executable| executable.program().kernels());
        let names = kernels.map(|kernel| &kernel.name).filter(|&name| seen.insert(name));
        Ok(names.cloned().collect())
    }

    /// Returns one binary per device, which is empty if the device has none.
    fn encode_binaries(&self) -> Vec<Vec<u8>> {
        let binary = |device| Some(self.runtime.build_for(device)?.binary?.encode());
        self.runtime.devices().iter().map(|device| binary(device).unwrap_or_default()).collect()
    }
}

fn write_binaries(binaries: &[Vec<u8>], info: InfoWriter) -> Result<()> {
    let Some(outputs) = info.reserve_output::<*mut u8>(binaries.len())? else { return Ok(()) };
    for (index, binary) in binaries.iter().enumerate() {
        // SAFETY: each pointer is null, or valid for the size of its device's binary.
        unsafe { write_array(outputs.add(index).read_unaligned(), binary.iter().copied()) };
    }
    Ok(())
}

#[apply(entry)]
fn clGetProgramInfo(program: Ref<Program>, param_name: cl_uint, info: InfoWriter) -> Result<()> {
    let devices = program.runtime.devices();
    match (param_name, program.runtime.origin()) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => info.write_value::<cl_uint>(program.reference_count()),
        (CL_PROGRAM_CONTEXT, _) => info.write_value::<cl_context>(program.context.handle()),
        (CL_PROGRAM_NUM_DEVICES, _) => info.write_value::<cl_uint>(devices.len() as cl_uint),
        (CL_PROGRAM_DEVICES, _) => info.write_slice::<cl_device_id>(&device::get_handles(devices)),
        (CL_PROGRAM_SOURCE, ProgramOrigin::Source(text)) => {
            info.write_string(text.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>())
        }
        (CL_PROGRAM_SOURCE, _) => info.write_string(""),
        (CL_PROGRAM_IL, ProgramOrigin::Spirv { bytes, .. }) => info.write_slice::<u8>(bytes),
        (CL_PROGRAM_IL, _) => info.write_slice::<u8>(&[]),
        (CL_PROGRAM_BINARY_SIZES, _) => info.write_slice::<usize>(
            &program.encode_binaries().iter().map(Vec::len).collect::<Vec<_>>(),
        ),
        (CL_PROGRAM_BINARIES, _) => write_binaries(&program.encode_binaries(), info),
        (CL_PROGRAM_NUM_KERNELS, _) => info.write_value::<usize>(program.get_kernel_names()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => info.write_string(program.get_kernel_names()?.join(";")),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.get_executables()?;
            info.write_bool(false)
        }
        _ => info.reject_query(param_name),
    }
}

#[apply(entry)]
fn clGetProgramBuildInfo(
    program: Ref<Program>,
    device: Handle,
    param_name: cl_uint,
    info: InfoWriter,
) -> Result<()> {
    let device = device::resolve_device(device, program.runtime.devices())?;
    let build = program.runtime.build_for(device).unwrap_or_default();
    match param_name {
        CL_PROGRAM_BUILD_STATUS => info.write_value::<cl_build_status>(match build.status {
            BuildStatus::None => CL_BUILD_NONE,
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
            BuildStatus::Error => CL_BUILD_ERROR,
            BuildStatus::Success => CL_BUILD_SUCCESS,
        }),
        CL_PROGRAM_BUILD_OPTIONS => info.write_string(build.options),
        CL_PROGRAM_BUILD_LOG => info.write_string(build.log),
        CL_PROGRAM_BINARY_TYPE => info.write_value::<cl_uint>(match build.binary.map(|b| b.kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let bytes = build.executable.map(|built| built.program().globals().variable_bytes);
            info.write_value::<usize>(bytes.unwrap_or(0) as usize)
        }
        _ => info.reject_query(param_name),
    }
}
