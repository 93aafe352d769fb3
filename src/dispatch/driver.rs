//! The driver's own kernels, from `kernels/driver/`. All their arguments have 64 bits.

use super::{DispatchPlan, DispatchValues, NdRange, ProgramPipelines};
use crate::error::Result;
use crate::scheduler::{CommandContext, Scheduler};
use crate::vulkan::{AllocationRef, ResourceAccess};
use std::sync::Arc;
use vulcl_compiler::Variant;

pub struct DriverProgram(ProgramPipelines);

impl DriverProgram {
    pub fn new(scheduler: &'static Scheduler, source: &str) -> Result<DriverProgram> {
        let program = scheduler.device.build_driver_program(source)?;
        let fingerprint = blake3::hash(source.as_bytes()).into();
        Ok(DriverProgram(ProgramPipelines::new(scheduler, Arc::new(program), fingerprint)))
    }

    /// Records a launch that makes `accesses`, all within `allocations`.
    pub fn record_launch(
        &self,
        commands: &mut CommandContext,
        kernel_name: &str,
        arguments: &[u64],
        global_size: [u64; 3],
        accesses: &[ResourceAccess],
        allocations: impl IntoIterator<Item = AllocationRef>,
    ) -> Result<()> {
        let kernel =
            self.0.find_kernel(kernel_name).expect("the driver's program defines the kernel");
        let range = NdRange { dimensions: 3, offset: [0; 3], global: global_size, local: None };
        let plan = DispatchPlan::new(kernel, &range, &Variant::default())?;
        let arguments: Vec<u8> = arguments.iter().flat_map(|value| value.to_le_bytes()).collect();
        let values = DispatchValues { arguments: &arguments, ..DispatchValues::default() };
        let result = plan.record_dispatches(commands, None, &values, accesses);
        commands.retain(allocations, kernel.clone());
        result
    }
}
