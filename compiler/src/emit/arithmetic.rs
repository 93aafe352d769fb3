//! Emits the pure operations.

use super::function::FunctionEmitter;
use super::writer::{GLSL, Id};
use spirv::{Capability, Decoration, GlslStd450Op as Glsl, Op as Spv, PackedVectorFormat};
use vulcl_ir::{Flags, Inst, Op, Type, Value};

impl FunctionEmitter<'_, '_> {
    pub fn emit_arithmetic(&mut self, inst: &Inst) -> Id {
        let (ty, args) = (self.get_result_type(inst), self.get_value_ids(&inst.args));
        let on_bools = self.body[inst.args[0]].ty == Type::Bool;
        let id = match inst.op {
            Op::Xor if self.body.as_constant(inst.args[1]) == Some(inst.ty.mask()) => {
                self.emit_op(if on_bools { Spv::LogicalNot } else { Spv::Not }, ty, &args[..1])
            }
            Op::And if let Some([word, start]) = self.match_byte_extract(inst) => {
                let eight = self.writer().get_u32_constant(8);
                self.emit_op(Spv::BitFieldUExtract, ty, &[word, start, eight])
            }
            Op::Mul if inst.ty == Type::I64 => {
                let factors =
                    [0, 1].map(|i| self.emit_word_factor(inst.args[i]).unwrap_or(args[i]));
                self.emit_op(Spv::IMul, ty, &factors)
            }
            Op::ZExt | Op::SExt if on_bools => {
                let [if_true, if_false] = [if inst.op == Op::ZExt { 1 } else { inst.ty.mask() }, 0]
                    .map(|bits| self.writer().get_constant(inst.ty, bits));
                self.emit_op(Spv::Select, ty, &[args[0], if_true, if_false])
            }
            // A contracted product may be unfused, which is faster on the GPUs where the two differ.
            Op::Fma
                if self.shader.target.has_fma_instruction(inst.ty)
                    && !inst.flags.intersects(Flags::CONTRACT | Flags::RELAXED) =>
            {
                self.writer().require_extension("SPV_KHR_fma");
                self.writer().require_capability(spirv::Capability::FMAKHR);
                self.emit_op(Spv::FmaKHR, ty, &args)
            }
            Op::UMulHi | Op::SMulHi => {
                let halves = self.writer().declare_interned(Spv::TypeStruct, None, &[ty, ty]);
                let product = self.emit_op(
                    if inst.op == Op::UMulHi { Spv::UMulExtended } else { Spv::SMulExtended },
                    halves,
                    &args,
                );
                self.emit_op(Spv::CompositeExtract, ty, &[product, 1])
            }
            Op::UDot | Op::SDot | Op::SUDot => {
                let writer = self.writer();
                writer.require_extension("SPV_KHR_integer_dot_product");
                writer.require_capability(Capability::DotProduct);
                writer.require_capability(Capability::DotProductInput4x8BitPacked);
                let format = PackedVectorFormat::PackedVectorFormat4x8Bit as u32;
                self.emit_op(get_core_opcode(inst.op, false), ty, &[args[0], args[1], format])
            }
            Op::Extract(component) => {
                self.emit_op(Spv::CompositeExtract, ty, &[args[0], component.into()])
            }
            op => match get_glsl_opcode(op) {
                Some(function) => {
                    self.emit_op(Spv::ExtInst, ty, &[&[GLSL, function as u32], &args[..]].concat())
                }
                None => self.emit_op(get_core_opcode(op, on_bools), ty, &args),
            },
        };
        if matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::FConvert)
            && !inst.flags.contains(Flags::RELAXED)
        {
            self.writer().add_decoration(id, Decoration::NoContraction, &[]);
        }
        id
    }

    /// If `factor` is one word of an `I64`, emits it as an extension. Drivers recognize a widening
    /// multiplication by that, and not by a mask or a shift.
    fn emit_word_factor(&mut self, factor: Value) -> Option<Id> {
        let inst = &self.body[factor];
        let index = match (inst.op, self.body.as_constant(*inst.args.get(1)?)?) {
            _ if !self.is_in_scope(factor) => return None,
            (Op::And, 0xffff_ffff) => 0,
            (Op::LShr, 32) => 1,
            _ => return None,
        };
        let (whole, ty) = (self.get_value_id(inst.args[0]), self.get_result_type(inst));
        let [word_type, pair_type] = [1, 2].map(|count| self.writer().get_type(Type::I32, count));
        let pair = self.emit_op(Spv::Bitcast, pair_type, &[whole]);
        let word = self.emit_op(Spv::CompositeExtract, word_type, &[pair, index]);
        Some(self.emit_op(Spv::UConvert, ty, &[word]))
    }

    /// The word and bit offset, if `mask` extracts byte 1 or 2. A GPU has one instruction for that.
    fn match_byte_extract(&mut self, mask: &Inst) -> Option<[Id; 2]> {
        let (body, shift) = (self.body, &self.body[mask.args[0]]);
        let is_byte = mask.ty == Type::I32
            && body.as_constant(mask.args[1]) == Some(0xff)
            && shift.op == Op::LShr
            && self.is_in_scope(mask.args[0])
            && matches!(body.as_constant(shift.args[1]), Some(8 | 16));
        is_byte.then(|| [0, 1].map(|index| self.get_value_id(shift.args[index])))
    }
}

fn get_glsl_opcode(op: Op) -> Option<Glsl> {
    Some(match op {
        Op::UMin => Glsl::UMin,
        Op::UMax => Glsl::UMax,
        Op::SMin => Glsl::SMin,
        Op::SMax => Glsl::SMax,
        Op::HighestBit => Glsl::FindUMsb,
        Op::FAbs => Glsl::FAbs,
        Op::Fma => Glsl::Fma,
        Op::FMin => Glsl::NMin,
        Op::FMax => Glsl::NMax,
        Op::Floor => Glsl::Floor,
        Op::Ceil => Glsl::Ceil,
        Op::RoundToZero => Glsl::Trunc,
        Op::RoundToEven => Glsl::RoundEven,
        Op::Sqrt => Glsl::Sqrt,
        Op::Rsqrt => Glsl::InverseSqrt,
        Op::Exp2 => Glsl::Exp2,
        Op::Log2 => Glsl::Log2,
        Op::Sin => Glsl::Sin,
        Op::Cos => Glsl::Cos,
        _ => return None,
    })
}

fn get_core_opcode(op: Op, on_bools: bool) -> Spv {
    match op {
        Op::And if on_bools => Spv::LogicalAnd,
        Op::Or if on_bools => Spv::LogicalOr,
        Op::Xor | Op::Ne if on_bools => Spv::LogicalNotEqual,
        Op::Eq if on_bools => Spv::LogicalEqual,
        Op::Add => Spv::IAdd,
        Op::Sub => Spv::ISub,
        Op::Mul => Spv::IMul,
        Op::UDiv => Spv::UDiv,
        Op::SDiv => Spv::SDiv,
        Op::URem => Spv::UMod,
        Op::And => Spv::BitwiseAnd,
        Op::Or => Spv::BitwiseOr,
        Op::Xor => Spv::BitwiseXor,
        Op::Shl => Spv::ShiftLeftLogical,
        Op::LShr => Spv::ShiftRightLogical,
        Op::AShr => Spv::ShiftRightArithmetic,
        Op::UDot => Spv::UDot,
        Op::SDot => Spv::SDot,
        Op::SUDot => Spv::SUDot,
        Op::PopCount => Spv::BitCount,
        Op::BitReverse => Spv::BitReverse,
        Op::FAdd => Spv::FAdd,
        Op::FSub => Spv::FSub,
        Op::FMul => Spv::FMul,
        Op::FDiv => Spv::FDiv,
        Op::FNeg => Spv::FNegate,
        Op::Eq => Spv::IEqual,
        Op::Ne => Spv::INotEqual,
        Op::ULt => Spv::ULessThan,
        Op::ULe => Spv::ULessThanEqual,
        Op::SLt => Spv::SLessThan,
        Op::SLe => Spv::SLessThanEqual,
        Op::FEq => Spv::FOrdEqual,
        Op::FNe => Spv::FUnordNotEqual,
        Op::FLt => Spv::FOrdLessThan,
        Op::FLe => Spv::FOrdLessThanEqual,
        Op::Select => Spv::Select,
        Op::Trunc | Op::ZExt => Spv::UConvert,
        Op::SExt => Spv::SConvert,
        Op::FToU => Spv::ConvertFToU,
        Op::FToS => Spv::ConvertFToS,
        Op::UToF => Spv::ConvertUToF,
        Op::SToF => Spv::ConvertSToF,
        Op::FConvert => Spv::FConvert,
        Op::Bitcast => Spv::Bitcast,
        Op::Pack => Spv::CompositeConstruct,
        _ => unreachable!("legalization removes the operation {op:?}"),
    }
}
