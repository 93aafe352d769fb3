//! Turns long runs of global stores into loops that select each value, for a CPU driver.
//!
//! LLVM expands a masked store into a branch for each lane, and its time is quadratic in the branches
//! of a function: 4,000 stores take half a minute. A selection needs no branch.

use crate::analysis::{get_accessed_type, split_constant_offset};
use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use rustc_hash::FxHashMap;
use vulcl_ir::{Body, Builder, Flags, Inst, Op, Type, Unroll, Value, Values};

/// A function that stores fewer components compiles quickly, and runs faster without loops.
const MIN_COMPONENT_COUNT: usize = 256;
/// Each iteration selects among all values of its loop.
const STORES_PER_LOOP: usize = 16;
const MIN_STORES_PER_LOOP: usize = 4;

pub fn reroll_stores(body: &mut Body, _: PassContext) {
    let stores = body.insts().filter(|inst| is_candidate(body, inst));
    let component_counts = stores.map(|store| usize::from(body[store.args[1]].component_count));
    if component_counts.sum::<usize>() < MIN_COMPONENT_COUNT {
        return;
    }
    // Each store of a loop, with the loop's stores at the last of them.
    let mut plan = FxHashMap::<Value, Vec<Value>>::default();
    for block in body.blocks.values() {
        let is_ordered = |&&value: &&Value| {
            !body[value].op.is_pure() && !body[value].flags.contains(Flags::INVARIANT)
        };
        let ordered = Vec::from_iter(block.insts.iter().filter(is_ordered).copied());
        let runs = ordered.chunk_by(|&a, &b| are_similar_stores(body, &body[a], &body[b]));
        for stores in runs.flat_map(|run| run.chunks(STORES_PER_LOOP)) {
            if stores.len() >= MIN_STORES_PER_LOOP {
                plan.extend(stores.iter().map(|&store| (store, Vec::new())));
                plan.insert(stores[stores.len() - 1], stores.to_vec());
            }
        }
    }
    rewrite_insts(body, |b, value| {
        let Some(stores) = plan.get(&value) else { return Rewrite::Keep };
        if !stores.is_empty() {
            build_store_loop(b, stores);
        }
        Rewrite::Remove
    });
}

fn is_candidate(body: &Body, inst: &Inst) -> bool {
    matches!(inst.op, Op::Store(_))
        && inst.flags.is_empty()
        && body[inst.args[0]].ty == Type::GLOBAL
}

/// The base and offset. Vectorization adds a second constant to an address.
fn split_address(body: &Body, address: Value) -> (Value, i64) {
    let (inner, outer_offset) = split_constant_offset(body, address);
    let (base, inner_offset) = split_constant_offset(body, inner);
    (base, inner_offset.wrapping_add(outer_offset))
}

fn are_similar_stores(body: &Body, a: &Inst, b: &Inst) -> bool {
    let get_shape = |store: &Inst| {
        let (base, _) = split_address(body, store.args[0]);
        (base, get_accessed_type(body, store), body[store.args[1]].component_count)
    };
    is_candidate(body, a) && is_candidate(body, b) && get_shape(a) == get_shape(b)
}

fn build_store_loop(b: &mut Builder, stores: &[Value]) {
    let (base, _) = split_address(b.body, b.body[stores[0]].args[0]);
    let mut align = u16::MAX;
    // The offset of each store, then its components.
    let mut rows = Vec::<Values>::new();
    for &store in stores {
        let Inst { op: Op::Store(own_align), args, .. } = b.body[store].clone() else {
            unreachable!("a run has only stores")
        };
        align = align.min(own_align);
        let offset = b.constant(Type::I64, split_address(b.body, args[0]).1 as u64);
        rows.push([offset].into_iter().chain(b.unpack(args[1])).collect());
    }
    let count = b.constant(Type::I32, rows.len() as u64);
    let first_new_block = b.body.blocks.len();
    b.build_counted_loop(count, 1, |b, index| {
        let mut selected = rows[0].clone();
        for (row_index, row) in (0..).zip(&rows).skip(1) {
            let is_current = b.binary_const(Op::Eq, index, row_index);
            for (value, &candidate) in selected.iter_mut().zip(row) {
                *value = b.select(is_current, candidate, *value);
            }
        }
        let (address, value) = (b.ptr_add(base, selected[0]), b.pack(&selected[1..]));
        b.store(value, address, 0, align.into(), Flags::empty());
    });
    let header = b.body.blocks.values_mut().nth(first_new_block);
    header.expect("a loop starts with its header").unroll = Unroll::Never;
}
