//! The workaround for Turnip's compile time on shaders with many shuffles.
//!
//! The driver expands each shuffle to a loop or a branch, and takes minutes for a few hundred. Such a
//! shader exchanges its values through local memory, if enough of that is unused.

use crate::legalize::allocate_local_words;
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, rewrite_insts};
use vulcl_ir::{Builder, Builtin, Inst, Op, SubgroupOp, Type, fence, scope};

/// Compile time grows faster than the count, to 14 s for 128.
const MAX_SHUFFLE_COUNT: usize = 32;

pub fn shuffle_through_local_memory(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let insts = unit.module.bodies().flat_map(|(_, body)| body.insts());
    if insts.filter(|inst| is_word_shuffle(inst)).count() <= MAX_SHUFFLE_COUNT {
        return Ok(false);
    }
    let size = cx.target.features.get_hardware_subgroup_size(cx.get_signature());
    let size = size.expect("a device with shuffles has sub-groups");
    let word_count = cx.get_variant().local_size.iter().product::<u32>().next_multiple_of(size);
    let Ok((array, first_index)) = allocate_local_words(unit, cx, word_count) else {
        return Ok(false);
    };
    let build_index = |b: &mut Builder, lane| {
        let subgroup = b.body.leaf(Op::Builtin(Builtin::SubgroupId), Type::I32);
        let offset = b.binary_const(Op::Mul, subgroup, size.into());
        let start = b.binary_const(Op::Add, offset, first_index.into());
        let lane = b.binary_const(Op::And, lane, (size - 1).into());
        b.binary(Op::Add, start, lane)
    };
    for (_, body) in unit.module.bodies_mut() {
        rewrite_insts(body, |b, value| {
            let inst = b.body[value].clone();
            if !is_word_shuffle(&inst) {
                return Rewrite::Keep;
            }
            let own_lane = b.body.leaf(Op::Builtin(Builtin::SubgroupLocalId), Type::I32);
            let [own, source] = [own_lane, inst.args[1]].map(|lane| build_index(b, lane));
            let word = b.reinterpret(inst.args[0], Type::I32);
            let barrier = [fence::LOCAL, scope::SUB_GROUP].map(|bits| b.constant(Type::I32, bits));
            b.op(Op::StoreElement(array), Type::Void, &[own, word]);
            b.op(Op::SubgroupBarrier, Type::Void, &barrier);
            let result = b.op(Op::LoadElement(array), Type::I32, &[source]);
            b.op(Op::SubgroupBarrier, Type::Void, &barrier);
            Rewrite::Replace(b.reinterpret(result, inst.ty))
        });
    }
    Ok(false)
}

fn is_word_shuffle(inst: &Inst) -> bool {
    inst.op == Op::Subgroup(SubgroupOp::Shuffle) && matches!(inst.ty, Type::I32 | Type::F32)
}
