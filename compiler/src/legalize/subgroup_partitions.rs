//! Provides sub-groups smaller than the hardware's, as partitions of consecutive lanes.
//!
//! A collective operation spans the active lanes, so each partition runs it in a branch of its own.

use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Replacements, Rewrite, rewrite_insts};
use vulcl_ir::{Body, Builder, Builtin, Inst, Op, SubgroupOp, Type, Value, Values};

pub fn partition_subgroups(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let (features, kernel) = (&cx.target.features, cx.get_signature());
    match features.get_subgroup_size(kernel).zip(features.get_hardware_subgroup_size(kernel)) {
        Some((size, hardware_size)) if size < hardware_size => {
            let work_group_size = cx.get_variant().local_size.iter().product();
            let partitions = Partitions { size: size.into(), count: (hardware_size / size).into() };
            for (_, body) in unit.module.bodies_mut() {
                partitions.replace_builtins(body, work_group_size);
                rewrite_insts(body, |b, value| partitions.rewrite_operation(b, value));
            }
            Ok(true)
        }
        _ => Ok(false),
    }
}

#[derive(Clone, Copy)]
struct Partitions {
    size: u64,
    /// Per hardware sub-group.
    count: u64,
}

impl Partitions {
    fn replace_builtins(self, body: &mut Body, work_group_size: u32) {
        let mut replacements = Replacements::default();
        let (prologue, leaves) = (body.add_block(&[]), body.used_leaves().collect::<Vec<_>>());
        let mut b = Builder::at(prologue, body);
        // The prologue reads the hardware's values through new leaves, which stay unreplaced.
        b.body.update_insts(|_| {});
        let lane = get_hardware_lane(&mut b);
        let local_id = b.binary_const(Op::And, lane, self.size - 1);
        let hardware_id = b.body.leaf(Op::Builtin(Builtin::SubgroupId), Type::I32);
        let first_id = b.binary_const(Op::Mul, hardware_id, self.count);
        let partition = b.binary_const(Op::UDiv, lane, self.size);
        let id = b.binary(Op::Add, first_id, partition);
        let count = b.constant(Type::I32, u64::from(work_group_size).div_ceil(self.size));
        for leaf in leaves {
            match body[leaf].op {
                Op::Builtin(Builtin::SubgroupLocalId) => replacements.set(leaf, local_id),
                Op::Builtin(Builtin::SubgroupId) => replacements.set(leaf, id),
                Op::Builtin(Builtin::SubgroupCount) => replacements.set(leaf, count),
                _ => {}
            }
        }
        let (entry, insts) = (body.entry(), std::mem::take(&mut body.blocks[prologue].insts));
        body.blocks[entry].insts.splice(..0, insts);
        replacements.apply_to_body(body);
    }

    fn rewrite_operation(self, b: &mut Builder, value: Value) -> Rewrite {
        let Op::Subgroup(op) = b.body[value].op else { return Rewrite::Keep };
        let mut inst = b.body[value].clone();
        let lane = get_hardware_lane(b);
        let first_lane = b.binary_const(Op::And, lane, !(self.size - 1));
        Rewrite::Replace(match op {
            SubgroupOp::Shuffle => {
                let offset = b.binary_const(Op::And, inst.args[1], self.size - 1);
                inst.args[1] = b.binary(Op::Or, first_lane, offset);
                b.push(inst)
            }
            SubgroupOp::Ballot => {
                let ballot = b.push(inst);
                self.extract_ballot(b, ballot, first_lane)
            }
            _ => self.emit_per_partition(b, &inst, first_lane, self.count - 1),
        })
    }

    fn extract_ballot(self, b: &mut Builder, ballot: Value, first_lane: Value) -> Value {
        let words = b.unpack(ballot);
        let mut word = words[0];
        for index in 1..(self.size * self.count).div_ceil(32) {
            let is_earlier = b.binary_const(Op::ULt, first_lane, 32 * index);
            word = b.select(is_earlier, word, words[index as usize]);
        }
        let shift = b.binary_const(Op::And, first_lane, 31);
        let shifted = b.binary(Op::LShr, word, shift);
        let (bits, zero) =
            (b.binary_const(Op::And, shifted, (1 << self.size) - 1), b.constant(Type::I32, 0));
        b.pack(&[bits, zero, zero, zero])
    }

    /// Runs `inst` once for each partition up to the one with index `last`.
    fn emit_per_partition(
        self,
        b: &mut Builder,
        inst: &Inst,
        first_lane: Value,
        last: u64,
    ) -> Value {
        if last == 0 {
            return b.push(inst.clone());
        }
        let is_last = b.binary_const(Op::Eq, first_lane, last * self.size);
        b.if_else(
            is_last,
            |b| Values::from([b.push(inst.clone())]),
            |b| Values::from([self.emit_per_partition(b, inst, first_lane, last - 1)]),
        )[0]
    }
}

fn get_hardware_lane(b: &mut Builder) -> Value {
    b.body.leaf(Op::Builtin(Builtin::SubgroupLocalId), Type::I32)
}
