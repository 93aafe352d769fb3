//! The transformations that passes share.

mod copy;
mod opaque;

pub use copy::{Copier, compact_body};
pub use opaque::{
    build_divergent_zero, build_opaque_zero, make_opaque, make_opaque_with, make_operand_opaque,
};

use crate::analysis::find_defining_blocks;
use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;
use vulcl_ir::graph::{ControlFlowGraph, Loop, Loops};
use vulcl_ir::{Block, Body, Builder, Edge, Inst, Op, Value};

/// A map from values to their replacements.
#[derive(Default)]
pub struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        if old != new {
            self.0[old] = new.into();
        }
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(new) = self.0[value].expand() {
            value = new;
        }
        value
    }

    pub fn update_values<'a>(&self, values: impl IntoIterator<Item = &'a mut Value>) {
        values.into_iter().for_each(|value| *value = self.get(*value));
    }

    /// Updates every use in the body.
    pub fn apply_to_body(&self, body: &mut Body) {
        for block in body.blocks.values_mut() {
            block.insts.iter().for_each(|&value| self.update_values(&mut body.values[value].args));
            self.update_values(block.terminator.values_mut());
        }
    }
}

/// The action to take on an instruction.
pub enum Rewrite {
    Keep,
    Replace(Value),
    Remove,
}

/// Calls `visit` on each reachable instruction, definitions before uses. The code that `visit`
/// appends precedes the instruction, and may branch.
pub fn rewrite_insts(body: &mut Body, mut visit: impl FnMut(&mut Builder, Value) -> Rewrite) {
    let mut replacements = Replacements::default();
    for block in ControlFlowGraph::new(body).order {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        let mut b = Builder::at(block, body);
        for value in insts {
            replacements.update_values(&mut b.body[value].args);
            b.location = b.body[value].location;
            match visit(&mut b, value) {
                Rewrite::Keep => b.body.blocks[b.block].insts.push(value),
                Rewrite::Replace(new) => replacements.set(value, new),
                Rewrite::Remove => {}
            }
        }
        replacements.update_values(terminator.values_mut());
        b.terminate(terminator);
    }
}

/// Calls `visit` on each edge. The code that it appends precedes the terminator, and must not
/// branch.
pub fn rewrite_edges(body: &mut Body, mut visit: impl FnMut(&mut Builder, &mut Edge)) {
    for block in body.blocks.keys() {
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        let mut b = Builder::at(block, body);
        terminator.edges_mut().iter_mut().for_each(|edge| visit(&mut b, edge));
        b.terminate(terminator);
    }
}

/// Runs `build`, which must not branch, at the start of `block`.
pub fn prepend_insts<T>(body: &mut Body, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut body.blocks[block].insts);
    let result = build(&mut Builder::at(block, body));
    body.blocks[block].insts.extend(rest);
    result
}

/// Calls `replace` on each used leaf. The code that it builds runs at the start of the function.
pub fn replace_leaves(
    body: &mut Body,
    mut replace: impl FnMut(&mut Builder, &Inst) -> Option<Value>,
) {
    let mut leaves: Vec<_> = body.used_leaves().collect();
    leaves.sort_unstable();
    leaves.dedup();
    let mut replacements = Replacements::default();
    prepend_insts(body, body.entry(), |b| {
        for leaf in leaves {
            let inst = b.body[leaf].clone();
            if let Some(new) = replace(b, &inst) {
                replacements.set(leaf, new);
            }
        }
    });
    replacements.apply_to_body(body);
}

/// Makes the edges of `blocks` that lead to `from` lead to `to`.
pub fn redirect_edges(body: &mut Body, blocks: &[Block], from: Block, to: Block) {
    for &block in blocks {
        body.blocks[block]
            .terminator
            .edges_mut()
            .iter_mut()
            .filter(|edge| edge.to == from)
            .for_each(|edge| edge.to = to);
    }
}

/// Adds a block with parameters of the same types as those of `model`.
pub fn add_block_like(body: &mut Body, model: Block) -> Block {
    let types: Vec<_> = body.blocks[model].params.iter().map(|&param| body[param].ty).collect();
    body.add_block(&types)
}

/// Adds a block that receives every edge into a loop and jumps to its header.
pub fn insert_preheader(
    body: &mut Body,
    graph: &ControlFlowGraph,
    loops: &Loops,
    id: Loop,
) -> Block {
    let header = loops.all[id].header;
    let preheader = add_block_like(body, header);
    redirect_edges(body, &loops.entering_blocks(graph, id).collect::<Vec<_>>(), header, preheader);
    let args = body.blocks[preheader].params.clone();
    Builder::at(preheader, body).jump(header, &args);
    preheader
}

/// Passes values through memory from their defining block to each other block of a use for which
/// `needs_variable(defining block, using block)` holds. `create_variable` returns the store and the
/// load for one value.
pub fn demote_values(
    body: &mut Body,
    graph: &ControlFlowGraph,
    needs_variable: impl Fn(Block, Block) -> bool,
    mut create_variable: impl FnMut(&mut Body, Value) -> (Inst, Inst),
) {
    let defining_blocks = find_defining_blocks(body, graph);
    let mut loads = FxHashMap::default();
    for &block in &graph.order {
        let is_demoted = |&value: &Value| {
            defining_blocks[value]
                .expand()
                .is_some_and(|definition| needs_variable(definition, block))
        };
        let mut loaded = FxHashMap::default();
        for value in body.uses(block).filter(is_demoted).collect::<Vec<_>>() {
            let load = loads.entry(value).or_insert_with(|| {
                let (store, load) = create_variable(body, value);
                Builder::at(defining_blocks[value].unwrap(), body).push(store);
                load
            });
            loaded
                .entry(value)
                .or_insert_with(|| prepend_insts(body, block, |b| b.push(load.clone())));
        }
        let update = |value: &mut Value| *value = loaded.get(value).copied().unwrap_or(*value);
        let data = &mut body.blocks[block];
        data.insts.iter().for_each(|&inst| body.values[inst].args.iter_mut().for_each(update));
        data.terminator.values_mut().for_each(update);
    }
}

/// Repeats `attempt`, which takes the expected bits and returns those that it found, until they are
/// equal. Returns the bits that the successful attempt replaced.
pub fn build_compare_exchange_loop(
    b: &mut Builder,
    initial: Value,
    attempt: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (header, exit) = (b.body.add_block(&[b.ty(initial)]), b.body.add_block(&[]));
    b.jump(header, &[initial]);
    b.block = header;
    let expected = b.body.blocks[header].params[0];
    let found = attempt(b, expected);
    let has_succeeded = b.binary(Op::Eq, found, expected);
    b.branch(has_succeeded, exit, Edge::new(header, &[found]));
    b.block = exit;
    expected
}
