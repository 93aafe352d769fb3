//! Device enumeration. A Vulkan device is opened only for its first context or measurement.

mod cuda;
mod self_test;

pub(crate) use cuda::CudaContext;
pub use self_test::{OperationFailure, TypeReport};

use crate::vulkan::{self, Adapter, Gpu, Properties, Unsuitable};
use crate::{ChannelOrder, Error, ImageFormat, Result, identity, os, settings};
use once_cell::sync::{Lazy, OnceCell};
use std::io::Write;
use vulcl_compiler::ir::DeviceFeatures;
use vulcl_compiler::ir::{ImageAccess, ImageDim, Type, Workarounds};
use vulcl_compiler::{LinkedProgram, Object, Options, Shader, Stage, Target, Variant};

/// A usable device. It lives as long as the process, and compares by identity.
pub struct Device {
    index: usize,
    pub(crate) adapter: Adapter,
    gpu: OnceCell<Gpu>,
    target: OnceCell<Target>,
    self_test: self_test::SelfTest,
}

static ENUMERATED_DEVICES: Lazy<(Vec<Device>, Vec<Unsuitable>)> = Lazy::new(|| {
    settings::get();
    os::register_fork_handler();
    let (mut adapters, mut unsuitable) = (Vec::new(), Vec::new());
    for adapter in vulkan::adapters() {
        match adapter.and_then(self_test::validate_adapter) {
            Ok(adapter) => adapters.push(adapter),
            Err(reason) => unsuitable.push(reason),
        }
    }
    adapters.iter().for_each(apply_fork_workaround);
    adapters.sort_by_key(|adapter| adapter.properties.kind);
    (
        adapters
            .into_iter()
            .enumerate()
            .map(|(index, adapter)| Device::new(index, adapter))
            .collect(),
        unsuitable,
    )
});

/// The usable devices that the settings select, GPUs first. If there is none, or only a CPU
/// beside a rejected device, the first call prints the reason to stderr.
pub fn devices() -> &'static [Device] {
    static EXPLAIN: parking_lot::Once = parking_lot::Once::new();
    let (devices, unsuitable) = &*ENUMERATED_DEVICES;
    EXPLAIN.call_once(|| explain_missing_devices(devices, unsuitable));
    devices
}

pub fn unsuitable_devices() -> &'static [Unsuitable] {
    &ENUMERATED_DEVICES.1
}

fn explain_missing_devices(devices: &[Device], unsuitable: &[Unsuitable]) {
    let reported = unsuitable.iter().filter(|device| devices.is_empty() || !device.is_deselected());
    let reasons: Vec<_> =
        reported.map(|device| format!("{}: {}", device.name, device.reason)).collect();
    let message = match (devices.first().map(|device| device.properties().kind), &reasons[..]) {
        (None, []) => {
            "no usable device. Vulkan lists none; install your GPU's driver, or mesa-vulkan-drivers"
                .into()
        }
        (None, _) => format!("no usable device. {}", reasons.join(". ")),
        (Some(crate::DeviceKind::Cpu), [_, ..]) => {
            format!("only the CPU is usable. {}", reasons.join(". "))
        }
        _ => return,
    };
    let _ = writeln!(std::io::stderr(), "{}: {message}.", identity::get().name);
}

/// Must follow each call in which a Vulkan driver may register an exit handler.
fn apply_fork_workaround(adapter: &Adapter) {
    if adapter.target().workarounds.contains(Workarounds::ATEXIT_CRASHES_AFTER_FORK) {
        os::skip_exit_handlers_after_fork();
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Device {
    fn new(index: usize, adapter: Adapter) -> Device {
        let (gpu, target, self_test) = Default::default();
        Device { index, adapter, gpu, target, self_test }
    }

    /// Its index in [`devices`].
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn properties(&self) -> &Properties {
        &self.adapter.properties
    }

    /// The compiler's target. With a cold cache, the first call opens the device to measure it.
    pub fn target(&'static self) -> &'static Target {
        // Vulkan's guarantees hold without a measurement, and relying on them only costs speed.
        self.measure_target().unwrap_or_else(|_| self.untested_target())
    }

    fn measure_target(&'static self) -> Result<&'static Target> {
        let open_gpu = || self.gpu();
        self.target.get_or_try_init(|| self_test::measure_target(&self.adapter, open_gpu))
    }

    /// Compiles a shader that avoids the operations for which this device fails its self-test.
    pub(crate) fn compile_shader(
        &'static self,
        variant: &Variant,
        compile: impl Fn(&Variant) -> Result<Shader>,
    ) -> Result<Shader> {
        let (gpu, target) = (self.gpu()?, self.measure_target()?);
        self.self_test.compile_tested_shader(gpu, target, variant, compile)
    }

    /// Compiles `shader` in the Vulkan driver, and returns the name and value of each statistic that
    /// the driver reports. `subgroup_local_width` is the local size on axis 0, if it uses sub-groups.
    pub fn compile_statistics(
        &'static self,
        shader: &Shader,
        subgroup_local_width: Option<u32>,
    ) -> Result<Vec<(String, f64)>> {
        self.gpu()?.compile_statistics(shader, subgroup_local_width)
    }

    /// The private memory of a work-item above which its large arrays move to scratch memory.
    pub fn get_scratch_threshold(&self) -> u64 {
        /// NVIDIA cannot launch a shader with 100 KB of private memory, and Vulkan reports no limit.
        const GPU_THRESHOLD: u32 = 64 << 10;
        let policy = self.adapter.policy();
        let cpu_threshold = policy.tunes_for_cpu.then_some(vulcl_compiler::MAX_PRIVATE_ARRAY_BYTES);
        cpu_threshold.or(policy.max_private_bytes).unwrap_or(GPU_THRESHOLD).into()
    }

    /// Checks every operation on every type, whatever the disk cache holds.
    pub fn run_self_test(&'static self) -> Result<Vec<TypeReport>> {
        self_test::test_all_types(self.gpu()?, self.measure_target()?)
    }

    /// The types that failed the self-test in an earlier process, each with the reason.
    pub fn withdrawn_types(&self) -> &[(Type, String)] {
        &self.adapter.withdrawn_types
    }

    /// [`Self::target`] with only the float behavior that Vulkan guarantees. It opens no device.
    pub fn untested_target(&self) -> &Target {
        self.adapter.target()
    }

    pub fn features(&self) -> &DeviceFeatures {
        &self.untested_target().features
    }

    /// The formats that support `access` to an image of type `dim`.
    pub fn image_formats(&self, dim: ImageDim, access: ImageAccess) -> Vec<ImageFormat> {
        let offered = access != ImageAccess::ReadWrite || self.features().read_write_images;
        let formats =
            self.properties().images.iter().filter(|_| offered).flat_map(|images| &images.formats);
        let usable = formats.filter(|(format, support)| match (dim, access) {
            (ImageDim::Buffer | ImageDim::D1 | ImageDim::D1Array | ImageDim::D3, _)
                if format.order == ChannelOrder::Depth =>
            {
                false
            }
            (ImageDim::Buffer, ImageAccess::ReadOnly) => support.buffer_read,
            (ImageDim::Buffer, _) => support.buffer_write,
            (_, ImageAccess::ReadOnly) => support.read,
            _ => support.write,
        });
        usable.map(|entry| entry.0).collect()
    }

    /// Builds one of the sources in `kernels/driver/`.
    pub(crate) fn build_driver_program(&self, source: &str) -> Result<LinkedProgram> {
        let map_error = |log: String| {
            Error::OutOfResources(format!("cannot build the driver's kernels: {log}"))
        };
        let target = self.untested_target();
        let options =
            Options::parse("", Stage::Compile).map_err(|error| map_error(error.to_string()))?;
        let output = Object::compile(source.as_bytes(), &[], &options, target);
        let object = output.object.ok_or_else(|| map_error(output.log))?;
        object.link(target).map_err(|error| map_error(error.to_string()))
    }

    /// Opens and measures the device for a context.
    pub(crate) fn start(&'static self) -> Result<&'static Gpu> {
        self.gpu().and_then(|gpu| self.measure_target().map(|_| gpu))
    }

    /// Opens the Vulkan device at the first call.
    pub(crate) fn gpu(&'static self) -> Result<&'static Gpu> {
        self.gpu.get_or_try_init(|| {
            Gpu::open(&self.adapter).inspect(|gpu| apply_fork_workaround(gpu.adapter))
        })
    }
}
