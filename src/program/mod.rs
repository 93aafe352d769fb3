//! Program objects: a program's origin, and its build state for each device.

mod recent;
mod steps;

use crate::device::Device;
use crate::kernel::Executable;
use crate::memory::Context;
use crate::trace;
use parking_lot::{Mutex, Once};
use std::sync::Arc;
use vulcl_compiler::{Binary, BinaryKind, Header, Object, Options, SpirvModule, Stage};

/// The input that a program was created from.
pub enum ProgramOrigin {
    Source(Vec<u8>),
    Spirv {
        bytes: Vec<u8>,
        module: SpirvModule,
    },
    /// A binary for each device of the program.
    Binaries(Vec<Binary>),
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildStatus {
    #[default]
    None,
    InProgress,
    Error,
    Success,
}

/// The result of the last build, compilation or link for one device.
#[derive(Clone, Default)]
pub struct Build {
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
    pub binary: Option<Binary>,
    pub executable: Option<Arc<Executable>>,
    /// Lets a link skip the recompilation of `binary`.
    object: Option<Object>,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{0}")]
    Options(String),
    /// The program's state does not allow the step.
    #[error("{0}")]
    Refused(&'static str),
    /// The step ran, and this is its log.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Runtime(#[from] crate::error::Error),
}

pub struct Program {
    context: Arc<Context>,
    devices: Vec<&'static Device>,
    origin: ProgramOrigin,
    /// The bits of specialization constants, by id.
    constants: Mutex<Vec<(u32, u64)>>,
    /// In the order of `devices`.
    builds: Mutex<Vec<Build>>,
    implicit_build: Once,
}

impl Program {
    pub fn new(
        context: &Arc<Context>,
        devices: Vec<&'static Device>,
        origin: ProgramOrigin,
    ) -> Program {
        let builds = (0..devices.len())
            .map(|index| Build { binary: origin.get_binary(index).cloned(), ..Build::default() });
        let builds = Mutex::new(builds.collect());
        Program {
            context: context.clone(),
            devices,
            origin,
            constants: Mutex::default(),
            builds,
            implicit_build: Once::new(),
        }
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    pub fn origin(&self) -> &ProgramOrigin {
        &self.origin
    }

    /// `None` for a device that is not the program's.
    pub fn build_for(&self, device: &Device) -> Option<Build> {
        Some(self.builds.lock()[self.find_device_index(device)?].clone())
    }

    /// The executables of the devices that have one.
    pub fn executables(&self) -> Vec<Arc<Executable>> {
        self.builds.lock().iter().filter_map(|build| build.executable.clone()).collect()
    }

    /// Builds executable binaries that were never built. Other drivers run them as they are, and
    /// applications rely on that. A failure is reported in the status and the log.
    pub fn build_if_binary(&self) {
        self.implicit_build.call_once(|| {
            let is_ready = |build: Build| {
                build.status == BuildStatus::None
                    && build.binary.is_some_and(|binary| binary.kind == BinaryKind::Executable)
            };
            let mut devices = self.devices.clone();
            devices.retain(|device| self.build_for(device).is_some_and(is_ready));
            let _ = self.build(&devices, "");
        });
    }

    /// Sets a specialization constant for later builds.
    pub fn specialize(&self, id: u32, bits: u64) {
        let mut constants = self.constants.lock();
        match constants.binary_search_by_key(&id, |constant| constant.0) {
            Ok(index) => constants[index].1 = bits,
            Err(index) => constants.insert(index, (id, bits)),
        }
    }

    /// Compiles and links an executable for each of `devices`, which must be the program's.
    pub fn build(&self, devices: &[&'static Device], options: &str) -> Result<(), BuildError> {
        if matches!(self.origin, ProgramOrigin::Link) {
            return Err(BuildError::Refused(
                "program was created by clLinkProgram, so it cannot be built",
            ));
        }
        self.run_step(devices, options, Stage::Compile, |device, options, build| {
            if let Some(binary) = build.binary.clone()
                && build.reuse_executable(binary, &self.context, device)?
            {
                return Ok(());
            }
            let object = self.run_front_end(device, &[], options, build)?;
            build.link_executable(object, &self.context, device)
        })
    }

    pub fn compile(
        &self,
        devices: &[&'static Device],
        options: &str,
        headers: &[Header],
    ) -> Result<(), BuildError> {
        if matches!(self.origin, ProgramOrigin::Binaries(_) | ProgramOrigin::Link) {
            return Err(BuildError::Refused("program was not created from source or IL"));
        }
        self.run_step(devices, options, Stage::Compile, |device, options, build| {
            let object = self.run_front_end(device, headers, options, build)?;
            build.store_object(object);
            Ok(())
        })
    }

    /// Links `inputs` into this program, on each of its devices that they are compiled for.
    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<(), BuildError> {
        let mut devices = Vec::new();
        for &device in &self.devices {
            match inputs.iter().filter(|input| input.get_linkable_build(device).is_some()).count() {
                0 => {}
                count if count == inputs.len() => devices.push(device),
                _ => {
                    return Err(BuildError::Refused(
                        "only some of input_programs are compiled for a device in device_list",
                    ));
                }
            }
        }
        if devices.is_empty() {
            return Err(BuildError::Refused(
                "input_programs contains no compiled object or library",
            ));
        }
        self.run_step(&devices, options, Stage::Link, |device, options, build| {
            let mut objects = Vec::new();
            for input in inputs {
                let input = input.get_linkable_build(device);
                let input = input.ok_or(BuildError::Refused(
                    "a program in input_programs is being recompiled",
                ))?;
                objects.push(build.load_object(input, device)?);
            }
            let merged = Object::merge(&objects.iter().collect::<Vec<_>>(), options);
            if !options.create_library {
                return build.link_executable(merged, &self.context, device);
            }
            build.store_object(merged);
            Ok(())
        })
    }

    fn find_device_index(&self, device: &Device) -> Option<usize> {
        self.devices.iter().position(|&own| own == device)
    }

    fn get_linkable_build(&self, device: &Device) -> Option<Build> {
        let is_linkable = |binary: &Binary| binary.kind != BinaryKind::Executable;
        self.build_for(device).filter(|build| build.binary.as_ref().is_some_and(is_linkable))
    }

    fn run_front_end(
        &self,
        device: &'static Device,
        headers: &[Header],
        options: &Options,
        build: &mut Build,
    ) -> Result<Object, BuildError> {
        let target = device.target();
        let compiled = match &self.origin {
            ProgramOrigin::Source(text) => Object::compile(text, headers, options, target),
            ProgramOrigin::Spirv { module, .. } => {
                let constants = self.constants.lock().clone();
                Object::compile_spirv(module, &constants, options)
            }
            ProgramOrigin::Binaries(_) | ProgramOrigin::Link => {
                return build.load_object(build.clone(), device);
            }
        };
        build.accept_output(compiled)
    }

    /// Replaces the build of each device by the result of `step`, and returns the first error.
    /// No lock is held meanwhile, so that other threads can query the status.
    fn run_step(
        &self,
        devices: &[&'static Device],
        text: &str,
        stage: Stage,
        step: impl Fn(&'static Device, &Options, &mut Build) -> Result<(), BuildError>,
    ) -> Result<(), BuildError> {
        let options = Options::parse(text, stage);
        let name = if matches!(stage, Stage::Link) { "link" } else { "compile" };
        let mut result = Ok(());
        for mut guard in self.begin_builds(devices, text)? {
            let step_result = match &options {
                Ok(options) => trace::record_span("build", name, || {
                    step(self.devices[guard.index], options, &mut guard.build)
                }),
                Err(error) => Err(BuildError::Options(error.to_string())),
            };
            result = result.and(guard.build.finish_step(step_result));
        }
        result
    }

    fn begin_builds(
        &self,
        devices: &[&Device],
        options: &str,
    ) -> Result<Vec<BuildGuard<'_>>, BuildError> {
        let indices = (0..self.devices.len()).filter(|&i| devices.contains(&self.devices[i]));
        let mut builds = self.builds.lock();
        if indices.clone().any(|index| builds[index].status == BuildStatus::InProgress) {
            return Err(BuildError::Refused(
                "a previous build of program has status CL_BUILD_IN_PROGRESS",
            ));
        }
        let guards = indices.map(|index| {
            let binary = self.origin.get_binary(index).cloned();
            let (status, options) = (BuildStatus::InProgress, options.to_owned());
            builds[index] = Build { status, options, binary, ..Build::default() };
            let build = Build { status: BuildStatus::Error, ..builds[index].clone() };
            BuildGuard { program: self, index, build }
        });
        Ok(guards.collect())
    }
}

impl ProgramOrigin {
    fn get_binary(&self, index: usize) -> Option<&Binary> {
        match self {
            ProgramOrigin::Binaries(binaries) => binaries.get(index),
            _ => None,
        }
    }
}

/// A build in progress. Dropping it stores its result, also after a panic.
struct BuildGuard<'a> {
    program: &'a Program,
    index: usize,
    build: Build,
}

impl Drop for BuildGuard<'_> {
    fn drop(&mut self) {
        self.program.builds.lock()[self.index] = std::mem::take(&mut self.build);
    }
}
