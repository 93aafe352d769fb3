//! Emits sub-group operations.

use super::function::FunctionEmitter;
use super::writer::Id;
use spirv::{Capability, GroupOperation, Op as Spv, Scope};
use vulcl_ir::{Inst, ReductionOp, SubgroupOp, Type};

impl FunctionEmitter<'_, '_> {
    pub fn emit_subgroup_op(&mut self, op: SubgroupOp, inst: &Inst) -> Id {
        let arithmetic = |combine, span| {
            (
                get_reduction_opcode(combine, inst.ty),
                Capability::GroupNonUniformArithmetic,
                Some(span as u32),
            )
        };
        let (opcode, capability, span) = match op {
            SubgroupOp::Elect => (Spv::GroupNonUniformElect, Capability::GroupNonUniform, None),
            SubgroupOp::All => (Spv::GroupNonUniformAll, Capability::GroupNonUniformVote, None),
            SubgroupOp::Any => (Spv::GroupNonUniformAny, Capability::GroupNonUniformVote, None),
            SubgroupOp::Ballot => {
                (Spv::GroupNonUniformBallot, Capability::GroupNonUniformBallot, None)
            }
            SubgroupOp::BroadcastFirst => {
                (Spv::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot, None)
            }
            SubgroupOp::Shuffle => {
                (Spv::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle, None)
            }
            SubgroupOp::Reduce(combine) => arithmetic(combine, GroupOperation::Reduce),
            SubgroupOp::InclusiveScan(combine) => {
                arithmetic(combine, GroupOperation::InclusiveScan)
            }
            SubgroupOp::ExclusiveScan(combine) => {
                arithmetic(combine, GroupOperation::ExclusiveScan)
            }
        };
        self.writer().require_capability(capability);
        let (ty, scope, args) = (
            self.get_result_type(inst),
            self.writer().get_u32_constant(Scope::Subgroup as u32),
            self.get_value_ids(&inst.args),
        );
        self.emit_op(opcode, ty, &[&[scope], span.as_slice(), &args[..]].concat())
    }
}

fn get_reduction_opcode(combine: ReductionOp, ty: Type) -> Spv {
    match combine {
        ReductionOp::Add if ty.is_float() => Spv::GroupNonUniformFAdd,
        ReductionOp::Mul if ty.is_float() => Spv::GroupNonUniformFMul,
        ReductionOp::And if ty == Type::Bool => Spv::GroupNonUniformLogicalAnd,
        ReductionOp::Or if ty == Type::Bool => Spv::GroupNonUniformLogicalOr,
        ReductionOp::Xor if ty == Type::Bool => Spv::GroupNonUniformLogicalXor,
        ReductionOp::Add => Spv::GroupNonUniformIAdd,
        ReductionOp::Mul => Spv::GroupNonUniformIMul,
        ReductionOp::And => Spv::GroupNonUniformBitwiseAnd,
        ReductionOp::Or => Spv::GroupNonUniformBitwiseOr,
        ReductionOp::Xor => Spv::GroupNonUniformBitwiseXor,
        ReductionOp::UMin => Spv::GroupNonUniformUMin,
        ReductionOp::UMax => Spv::GroupNonUniformUMax,
        ReductionOp::SMin => Spv::GroupNonUniformSMin,
        ReductionOp::SMax => Spv::GroupNonUniformSMax,
        ReductionOp::FMin => Spv::GroupNonUniformFMin,
        ReductionOp::FMax => Spv::GroupNonUniformFMax,
    }
}
