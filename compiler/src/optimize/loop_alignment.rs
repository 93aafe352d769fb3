//! Finds the loads of a loop that unrolling makes adjacent, and a condition for their alignment.
//!
//! When each work-item walks its own row of a matrix, every load touches a separate cache line per
//! work-item, so 16-byte loads are several times faster. Whether the rows are aligned depends on the
//! arguments. The condition is uniform, so that a sub-group never runs both versions of the loop.

use crate::analysis::{
    CountedLoop, KnownBits, Uniformity, find_defined_values, split_constant_offset,
};
use rustc_hash::FxHashSet;
use vulcl_ir::{Block, Body, Builder, Flags, Op, Type, Value};

const VECTOR_BYTES: i64 = 16;
/// The recursion limit in an address expression.
const MAX_DEPTH: u32 = 12;

/// A load whose address advances by `stride` bytes in each iteration.
struct StridedLoad {
    /// Its index in the loop's body.
    index: usize,
    offset: i64,
    stride: i64,
}

pub struct AlignedLoads {
    loads: Vec<StridedLoad>,
    /// The loads' bases are aligned if each of these uniform values has none of its mask's bits.
    requirements: Vec<(Value, u64)>,
}

impl AlignedLoads {
    /// `blocks` is the header and the body, and `initial` the first value of the counter.
    pub fn find(
        body: &Body,
        blocks: &[Block],
        (counted, initial): (&CountedLoop, Value),
        factor: usize,
        (uniformity, known_bits): (&Uniformity, &mut KnownBits),
    ) -> Option<AlignedLoads> {
        let &[_, loop_body] = blocks else { return None };
        let step =
            body.as_constant(counted.step).filter(|&step| step <= 8 && !counted.counts_down)?;
        let defined_values = find_defined_values(body, blocks);
        let mut analysis = AddressAnalysis {
            body,
            counter: counted.counter,
            initial,
            defined_values,
            uniformity,
            known_bits,
        };
        let insts = &body.blocks[loop_body].insts;
        let has_stores = insts.iter().any(|&value| body[value].has_side_effects());
        let mut result = AlignedLoads { loads: Vec::new(), requirements: Vec::new() };
        for (index, inst) in insts.iter().map(|&value| &body[value]).enumerate() {
            let is_movable = !has_stores || inst.flags.contains(Flags::INVARIANT);
            if !matches!(inst.op, Op::Load(_))
                || body[inst.args[0]].ty != Type::GLOBAL
                || !is_movable
            {
                continue;
            }
            let (base, offset) = split_constant_offset(body, inst.args[0]);
            if let Some(stride) =
                analysis.compute_stride(base, MAX_DEPTH).and_then(|s| s.checked_mul(step as i64))
                && (1..VECTOR_BYTES).contains(&stride)
                && stride * factor as i64 % VECTOR_BYTES == 0
                && let Some(requirements) =
                    analysis.find_requirements(base, VECTOR_BYTES as u64 - 1, MAX_DEPTH)
            {
                result.loads.push(StridedLoad { index, offset, stride });
                result.requirements.extend(requirements);
            }
        }
        (!result.loads.is_empty()).then_some(result)
    }

    pub fn build_condition(&self, b: &mut Builder) -> Value {
        let always = b.constant(Type::Bool, 1);
        self.requirements.iter().fold(always, |condition, &(value, mask)| {
            let low_bits = b.binary_const(Op::And, value, mask);
            let is_aligned = b.binary_const(Op::Eq, low_bits, 0);
            b.binary(Op::And, condition, is_aligned)
        })
    }

    /// Raises the alignment of the loads in `copy`, the loop's body for this `iteration`.
    pub fn mark_aligned(&self, body: &mut Body, copy: Block, iteration: usize) {
        for load in &self.loads {
            if load.offset.wrapping_add(load.stride * iteration as i64) % VECTOR_BYTES == 0 {
                let value = body.blocks[copy].insts[load.index];
                body[value].op = Op::Load(VECTOR_BYTES as u16);
            }
        }
    }
}

struct AddressAnalysis<'a, 'k> {
    body: &'a Body,
    counter: Value,
    initial: Value,
    defined_values: FxHashSet<Value>,
    uniformity: &'a Uniformity,
    known_bits: &'a mut KnownBits<'k>,
}

impl AddressAnalysis<'_, '_> {
    /// How much `value` changes when the counter increases by one.
    fn compute_stride(&self, value: Value, depth: u32) -> Option<i64> {
        if value == self.counter || !self.defined_values.contains(&value) {
            return Some((value == self.counter).into());
        }
        let (inst, depth) = (&self.body[value], depth.checked_sub(1)?);
        let get_stride = |index: usize| self.compute_stride(inst.args[index], depth);
        let get_constant = || self.body.as_constant(inst.args[1]).filter(|&bits| bits < 32);
        match inst.op {
            Op::Add | Op::PtrAdd => get_stride(0)?.checked_add(get_stride(1)?),
            Op::Sub => get_stride(0)?.checked_sub(get_stride(1)?),
            Op::Mul => get_stride(0)?.checked_mul(get_constant()? as i64),
            Op::Shl => get_stride(0)?.checked_mul(1 << get_constant()?),
            Op::SExt | Op::ZExt | Op::Trunc => get_stride(0),
            _ => None,
        }
    }

    /// Requirements under which `value` has no bit of `mask` in the first iteration.
    fn find_requirements(
        &mut self,
        value: Value,
        mask: u64,
        depth: u32,
    ) -> Option<Vec<(Value, u64)>> {
        let value = if value == self.counter { self.initial } else { value };
        let (inst, depth) = (&self.body[value], depth.checked_sub(1)?);
        if self.known_bits.get_maybe_set_bits(self.body, value) & mask == 0 {
            return Some(Vec::new());
        }
        if inst.ty.is_int()
            && !self.uniformity.is_divergent(value)
            && !self.defined_values.contains(&value)
        {
            return self.body.as_constant(value).is_none().then(|| vec![(value, mask)]);
        }
        let mut require =
            |index: usize, mask| self.find_requirements(inst.args[index], mask, depth);
        match inst.op {
            Op::Add | Op::Sub | Op::PtrAdd => Some([require(0, mask)?, require(1, mask)?].concat()),
            Op::Mul => require(1, mask).or_else(|| require(0, mask)),
            Op::Shl => {
                let count = self.body.as_constant(inst.args[1]).filter(|&count| count < 8)?;
                self.find_requirements(inst.args[0], mask >> count, depth)
            }
            Op::SExt | Op::ZExt | Op::Trunc => require(0, mask),
            _ => None,
        }
    }
}
