//! Known-bits analysis: which bits of a value may be set. The low ones give its alignment, and the
//! high ones its range.

use crate::pipeline::PassContext;
use cranelift_entity::SecondaryMap;
use vulcl_ir::{
    Body, Builtin, DispatchParameter, Flags, Inst, Op, Type, Value, get_object_alignment,
};

pub struct KnownBits<'a> {
    cx: PassContext<'a>,
    maybe_set_bits: SecondaryMap<Value, Option<u64>>,
}

/// Every bit up to the highest one of `bound`.
fn get_mask_up_to(bound: u64) -> u64 {
    u64::MAX.checked_shr(bound.leading_zeros()).unwrap_or(0)
}

/// Every bit but the lowest `count`.
fn get_mask_above(count: u32) -> u64 {
    u64::MAX.checked_shl(count).unwrap_or(0)
}

fn get_alignment_mask(align: u32) -> u64 {
    get_mask_above(align.trailing_zeros())
}

impl<'a> KnownBits<'a> {
    pub fn new(cx: PassContext<'a>) -> Self {
        KnownBits { cx, maybe_set_bits: SecondaryMap::new() }
    }

    /// The bits that may be set in `value`.
    pub fn get_maybe_set_bits(&mut self, body: &Body, value: Value) -> u64 {
        self.maybe_set_bits[value].unwrap_or_else(|| {
            let bits = self.compute_inst_bits(body, &body[value]);
            self.maybe_set_bits[value] = Some(bits);
            bits
        })
    }

    /// The alignment of a pointer, up to 128.
    pub fn get_alignment(&mut self, body: &Body, pointer: Value) -> u32 {
        vulcl_ir::get_offset_alignment(128, self.get_maybe_set_bits(body, pointer))
    }

    /// The bits that may be set in the result of `inst`.
    pub fn compute_inst_bits(&mut self, body: &Body, inst: &Inst) -> u64 {
        let bits = if inst.op.is_leaf() {
            self.compute_leaf_bits(body, inst)
        } else {
            self.compute_operation_bits(body, inst)
        };
        bits & inst.ty.mask()
    }

    fn compute_leaf_bits(&self, body: &Body, leaf: &Inst) -> u64 {
        let variant = self.cx.variant;
        let local_size =
            |axis: u8| variant.map(|variant| u64::from(variant.local_size[usize::from(axis)]));
        match leaf.op {
            Op::Const(bits) => bits,
            Op::StackSlot(slot) => get_alignment_mask(get_object_alignment(
                body.stack_slots[slot].size.into(),
                body.stack_slots[slot].align,
            )),
            Op::Global(id) => get_alignment_mask(get_object_alignment(
                self.cx.program.globals[id].size,
                self.cx.program.globals[id].align,
            )),
            Op::Builtin(Builtin::LocalId(axis)) => {
                local_size(axis).map_or(0xffff, |size| get_mask_up_to(size - 1))
            }
            Op::Builtin(Builtin::GroupId(axis)) => {
                get_mask_up_to(i32::MAX as u64 / local_size(axis).unwrap_or(1))
            }
            Op::Builtin(Builtin::GlobalId(_)) => i32::MAX as u64,
            Op::Builtin(_) => 0xffff,
            Op::DispatchParameter(DispatchParameter::Argument(..)) if leaf.ty == Type::LOCAL => {
                get_alignment_mask(16)
            }
            Op::DispatchParameter(DispatchParameter::Argument(..))
                if leaf.ty == Type::GLOBAL
                    && variant.is_some_and(|variant| variant.aligned_buffers) =>
            {
                get_alignment_mask(16)
            }
            Op::DispatchParameter(DispatchParameter::Argument(index, _))
                if variant
                    .is_some_and(|variant| variant.hardware_sampled_images.contains(&index)) =>
            {
                !crate::SOFTWARE_SAMPLING_BIT
            }
            _ => u64::MAX,
        }
    }

    fn compute_operation_bits(&mut self, body: &Body, inst: &Inst) -> u64 {
        let mut arg = |index: usize| self.get_maybe_set_bits(body, inst.args[index]);
        let count = || body.as_constant(inst.args[1]).map(|count| count as u32 % inst.ty.bits());
        let sign = (inst.ty.mask() >> 1).wrapping_add(1);
        match inst.op {
            Op::And => arg(0) & arg(1),
            Op::Or | Op::Xor | Op::UMax | Op::SMin | Op::SMax => arg(0) | arg(1),
            Op::Select => arg(1) | arg(2),
            Op::UMin => (arg(0) | arg(1)) & get_mask_up_to(arg(0).min(arg(1))),
            Op::Add if arg(0) & arg(1) == 0 => arg(0) | arg(1),
            Op::Add => {
                get_mask_up_to(arg(0).saturating_add(arg(1)))
                    & get_mask_above((arg(0) | arg(1)).trailing_zeros())
            }
            Op::Sub | Op::PtrAdd => get_mask_above((arg(0) | arg(1)).trailing_zeros()),
            Op::Mul => {
                get_mask_up_to(arg(0).saturating_mul(arg(1)))
                    & get_mask_above(arg(0).trailing_zeros() + arg(1).trailing_zeros())
            }
            Op::Shl => {
                count().map_or(get_mask_above(arg(0).trailing_zeros()), |count| arg(0) << count)
            }
            Op::LShr => count().map_or(get_mask_up_to(arg(0)), |count| arg(0) >> count),
            Op::AShr if inst.flags.contains(Flags::EXACT) => u64::MAX,
            Op::AShr if arg(0) & sign == 0 => {
                count().map_or(get_mask_up_to(arg(0)), |count| arg(0) >> count)
            }
            Op::AShr => {
                count().map_or(u64::MAX, |count| (inst.ty.sign_extend(arg(0)) >> count) as u64)
            }
            // Legalization replaces a zero divisor by one.
            Op::UDiv => get_mask_up_to(arg(0) / body.as_constant(inst.args[1]).unwrap_or(1).max(1)),
            Op::URem => get_mask_up_to(arg(0).min(arg(1))),
            Op::Trunc | Op::ZExt => arg(0),
            Op::SExt => body[inst.args[0]].ty.sign_extend(arg(0)) as u64,
            Op::PopCount => 0x3f,
            _ => u64::MAX,
        }
    }
}
