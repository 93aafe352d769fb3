//! Emits legalized IR as SPIR-V 1.5 for Vulkan 1.2, under the Vulkan memory model.
//!
//! Integers are all unsigned types, as in the IR. Block parameters become function variables, which
//! every driver turns back into SSA. A capability is declared where it is first needed.

mod arithmetic;
mod function;
mod image;
mod interface;
mod memory;
mod subgroup;
mod writer;

use crate::Variant;
use crate::pipeline::PassUnit;
use cranelift_entity::PrimaryMap;
use spirv::{Capability, ExecutionMode};
use vulcl_ir::{Flags, FuncId, Op, Target, Type};
use writer::{Id, Writer};

/// What all functions of a shader share.
struct Emitter<'a> {
    writer: Writer,
    unit: &'a PassUnit,
    target: &'a Target,
    storage_formats: &'a [(u16, crate::StorageFormat)],
    functions: PrimaryMap<FuncId, Id>,
    variables: rustc_hash::FxHashMap<interface::GlobalVariable, Id>,
    /// Whether work-items may communicate through memory, so that accesses must obey barriers.
    is_synchronizing: bool,
    /// Whether the shader's work-groups may differ from the program's, which then need device
    /// scope.
    is_regrouped: bool,
}

pub fn emit_module(unit: &PassUnit, target: &Target, variant: &Variant) -> Vec<u32> {
    let mut writer = Writer::default();
    let functions = unit.module.functions.keys().map(|_| writer.allocate_id()).collect();
    let is_synchronizing = unit.insts().any(|inst| {
        matches!(
            inst.op,
            Op::Barrier | Op::SubgroupBarrier | Op::Fence | Op::Atomic(_) | Op::AtomicElement(..)
        ) && !inst.flags.contains(Flags::VOLATILE)
    });
    let mut emitter = Emitter {
        writer,
        unit,
        target,
        storage_formats: &variant.storage_formats,
        functions,
        variables: Default::default(),
        is_synchronizing,
        is_regrouped: variant.has_bounds_guard,
    };
    for (id, body) in unit.module.bodies() {
        function::emit_function(&mut emitter, id, body);
    }
    emitter.finish_module(variant)
}

impl Emitter<'_> {
    fn finish_module(mut self, variant: &Variant) -> Vec<u32> {
        let writer = &mut self.writer;
        let mut modes = vec![(ExecutionMode::LocalSize, variant.local_size.to_vec())];
        for ty in [Type::F16, Type::F32, Type::F64] {
            let float = self.target.float_controls(ty).unwrap_or_default();
            let requests = [
                (
                    float.preserve_special_values,
                    ExecutionMode::SignedZeroInfNanPreserve,
                    Capability::SignedZeroInfNanPreserve,
                ),
                (float.round_to_even, ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
                (
                    float.preserve_denormals,
                    ExecutionMode::DenormPreserve,
                    Capability::DenormPreserve,
                ),
            ];
            for (_, mode, capability) in requests.into_iter().filter(|request| request.0) {
                writer.require_capability(capability);
                modes.push((mode, vec![ty.bits()]));
            }
        }
        if self.target.features.maximal_reconvergence
            && (self.unit.assumes_lockstep
                || self.unit.insts().any(|inst| inst.op.uses_subgroups()))
        {
            writer.require_extension("SPV_KHR_maximal_reconvergence");
            modes.push((ExecutionMode::MaximallyReconvergesKHR, Vec::new()));
        }
        let entry = *self.functions.values().next().expect("the entry point is first");
        self.writer.finish_module(entry, &modes)
    }
}
