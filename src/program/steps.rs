//! The steps that fill in one device's [`Build`].

use super::{Build, BuildError, BuildStatus, recent};
use crate::device::Device;
use crate::dispatch::ProgramPipelines;
use crate::kernel::Executable;
use crate::memory::Context;
use crate::vulkan::Properties;
use std::sync::Arc;
use vulcl_compiler::{Binary, CompileOutput, LinkedProgram, Object, Signature, Target};

impl Build {
    /// Appends the log of a compilation, and returns its object.
    pub(super) fn accept_output(&mut self, compiled: CompileOutput) -> Result<Object, BuildError> {
        self.log += &compiled.log;
        compiled.object.ok_or_else(|| BuildError::Failed(self.log.clone()))
    }

    /// The object of `other`, which is compiled now if it has only a binary.
    pub(super) fn load_object(
        &mut self,
        other: Build,
        device: &'static Device,
    ) -> Result<Object, BuildError> {
        match (other.object, other.binary) {
            (Some(object), _) => Ok(object),
            (None, Some(binary)) => {
                self.accept_output(Object::from_binary(&binary, device.target()))
            }
            (None, None) => Err(BuildError::Refused("program has no binary for the device")),
        }
    }

    /// Stores a compiled object or a library.
    pub(super) fn store_object(&mut self, object: Object) {
        self.binary = Some(object.binary().clone());
        self.object = Some(object);
    }

    /// Stores an executable for `binary` if that was linked recently. Returns whether it was.
    pub(super) fn reuse_executable(
        &mut self,
        binary: Binary,
        context: &Arc<Context>,
        device: &'static Device,
    ) -> Result<bool, BuildError> {
        crate::os::ensure_not_forked()?;
        let Some(pipelines) = recent::find_program(device, binary.fingerprint()) else {
            return Ok(false);
        };
        (self.executable, self.binary) =
            (Some(Executable::new(context, device, pipelines)?), Some(binary));
        Ok(true)
    }

    /// Links `object`, and stores the executable.
    pub(super) fn link_executable(
        &mut self,
        object: Object,
        context: &Arc<Context>,
        device: &'static Device,
    ) -> Result<(), BuildError> {
        let binary = object.to_executable_binary();
        if self.reuse_executable(binary.clone(), context, device)? {
            return Ok(());
        }
        let linked = object
            .link(&Target { checked: crate::settings::get().check, ..device.target().clone() });
        let program = linked
            .map_err(|error| error.to_string())
            .and_then(|program| check_kernels(program, device))
            .map_err(|error| {
                self.log += &error;
                BuildError::Failed(self.log.clone())
            })?;
        let (scheduler, program) = (context.get_scheduler(device), Arc::new(program));
        let pipelines = Arc::new(ProgramPipelines::new(scheduler, program, binary.fingerprint()));
        recent::add_program(&binary, &pipelines);
        let executable = Executable::new(context, device, pipelines)?;
        (self.binary, self.executable) = (Some(binary), Some(executable));
        Ok(())
    }

    /// Sets the status, and ensures that the log explains a failure.
    pub(super) fn finish_step(&mut self, result: Result<(), BuildError>) -> Result<(), BuildError> {
        match &result {
            Ok(()) => self.status = BuildStatus::Success,
            Err(BuildError::Failed(_)) => {}
            Err(error) => {
                let text = error.to_string();
                self.log += &format!("error: {}\n", text.trim_start_matches("error: ").trim_end());
            }
        }
        result
    }
}

/// Checks the kernels' declarations against the device's limits.
fn check_kernels(program: LinkedProgram, device: &Device) -> Result<LinkedProgram, String> {
    let failure = program
        .kernels()
        .find_map(|kernel| Some((kernel, describe_exceeded_limit(kernel, device)?)));
    match failure {
        Some((kernel, reason)) => Err(format!("error: kernel '{}' {reason}\n", kernel.name)),
        None => Ok(program),
    }
}

fn describe_exceeded_limit(kernel: &Signature, device: &Device) -> Option<String> {
    let sizes = kernel.parameters.iter().map(|parameter| parameter.kind.argument_bytes());
    let (bytes, limit) = (sizes.map(u64::from).sum::<u64>(), Properties::MAX_ARGUMENT_BYTES);
    if bytes > limit {
        return Some(format!("takes {bytes} bytes of arguments, and the limit is {limit}"));
    }
    let sizes = device.features().list_subgroup_sizes();
    let size = kernel.required_subgroup_size.filter(|size| !sizes.contains(size))?;
    Some(format!("requires a sub-group size of {size}, but the device's sizes are {sizes:?}"))
}
