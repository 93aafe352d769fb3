//! Kernel objects, from setting an argument to recording a launch.
//!
//! ```text
//! Kernel + NdRange -> DispatchPlan + argument snapshot -> Launch -> dispatches
//! ```

mod arguments;
mod check;
mod executable;
mod image_key;
mod launch;
mod precompile;

pub use arguments::Argument;
pub use executable::Executable;
pub use launch::Launch;

use crate::device::Device;
use crate::dispatch::{DispatchPlan, KernelPipelines, NdRange, WorkGroupRules};
use crate::error::{Error, Result};
use crate::os;
use arguments::KernelArguments;
use launch::PreparedLaunch;
use std::sync::Arc;
use vulcl_compiler::Signature;

/// The values of `clGetKernelWorkGroupInfo`.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    pub max_work_group_size: u32,
    /// Including the `local` arguments that are set.
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// A kernel on one device.
#[derive(Clone)]
struct DeviceKernel {
    executable: Arc<Executable>,
    pipelines: Arc<KernelPipelines>,
}

/// A kernel and its arguments. It does not retain the arguments' objects.
#[derive(Clone)]
pub struct Kernel {
    device_kernels: Vec<DeviceKernel>,
    arguments: KernelArguments,
    /// The plan of the last launch, until an argument changes its variant.
    last_prepared: Option<Arc<PreparedLaunch>>,
}

impl Kernel {
    /// Returns `None` if none of `executables` has a kernel called `name`.
    pub fn new(executables: &[Arc<Executable>], name: &str) -> Option<Kernel> {
        let find_kernel = |executable: &Arc<Executable>| {
            let pipelines = executable.pipelines.find_kernel(name)?.clone();
            executable.precompiler.add_candidate(&pipelines);
            Some(DeviceKernel { executable: executable.clone(), pipelines })
        };
        let device_kernels: Vec<_> = executables.iter().filter_map(find_kernel).collect();
        let arguments = KernelArguments::new(&device_kernels.first()?.pipelines.signature);
        Some(Kernel { device_kernels, arguments, last_prepared: None })
    }

    /// Starts background compilation. It is meant for a kernel that was requested by name.
    pub fn precompile(&self) {
        precompile::precompile_kernel(&self.device_kernels[0].pipelines, None);
    }

    pub fn signature(&self) -> &Signature {
        &self.device_kernels[0].pipelines.signature
    }

    pub fn set_argument(&mut self, index: usize, value: Argument) {
        if self.arguments.set_value(index, value) {
            self.last_prepared = None;
        }
    }

    pub fn limits(&self, device: &Device) -> Result<KernelLimits> {
        let pipelines = &self.find_device_kernel(device)?.pipelines;
        let usage = pipelines.get_resource_usage();
        Ok(KernelLimits {
            max_work_group_size: WorkGroupRules::new(pipelines).max_group_size,
            local_bytes: self.arguments.count_local_bytes(usage.local_bytes),
            private_bytes: usage.private_bytes,
        })
    }

    /// The local size of a launch of `range` that specifies none.
    pub fn suggested_local_size(&self, device: &Device, range: &NdRange) -> Result<[u64; 3]> {
        let pipelines = &self.find_device_kernel(device)?.pipelines;
        self.arguments.create_bindings()?;
        WorkGroupRules::new(pipelines).resolve_local_size(range)
    }

    /// Validates the arguments, local size and local memory, and compiles the missing variants. The
    /// kernel may follow pointers into any SVM allocation or addressed buffer, undeclared.
    pub fn create_launch(&mut self, device: &Device, range: &NdRange) -> Result<Launch> {
        self.find_device_kernel(device)?;
        let bindings = self.arguments.create_bindings()?;
        let has_distinct_buffers = arguments::are_distinct(&bindings);
        let is_reusable = |last: &PreparedLaunch| {
            last.plan.range == *range
                && last.has_distinct_buffers == has_distinct_buffers
                && last.executable.device() == device
                && !last.plan.is_provisional
        };
        let prepared = match &self.last_prepared {
            Some(last) if is_reusable(last) => last.clone(),
            _ => self
                .last_prepared
                .insert(self.prepare_launch(device, range, has_distinct_buffers)?)
                .clone(),
        };
        let argument_bytes = self.arguments.bytes.clone();
        let specialized = prepared.plan.select_specialization(&argument_bytes)?;
        Ok(Launch { argument_bytes, bindings, prepared, specialized })
    }

    fn prepare_launch(
        &self,
        device: &Device,
        range: &NdRange,
        has_distinct_buffers: bool,
    ) -> Result<Arc<PreparedLaunch>> {
        os::ensure_not_forked()?;
        let (required, available) =
            (self.limits(device)?.local_bytes, device.properties().local_memory_bytes);
        if required > available {
            return Err(Error::OutOfResources(format!(
                "kernel '{}' requires {required} bytes of local memory, but CL_DEVICE_LOCAL_MEM_SIZE is {available}",
                self.signature().name
            )));
        }
        let DeviceKernel { executable, pipelines } = self.find_device_kernel(device)?.clone();
        executable.precompiler.precompile_others(&pipelines, range);
        let plan = DispatchPlan::new(
            &pipelines,
            range,
            &self.arguments.get_variant(has_distinct_buffers),
        )?;
        Ok(Arc::new(PreparedLaunch {
            plan,
            has_distinct_buffers,
            duration: Default::default(),
            executable,
        }))
    }

    fn find_device_kernel(&self, device: &Device) -> Result<&DeviceKernel> {
        let found = self.device_kernels.iter().find(|kernel| kernel.executable.device() == device);
        found.ok_or_else(|| Error::NotBuilt {
            kernel: self.signature().name.clone(),
            device: device.properties().name.clone(),
        })
    }
}
