//! Packs pairs of `F16` operations into two-component ones, which a GPU executes at twice the rate.
//!
//! Front ends emit the components of a vector operation consecutively and with one source location,
//! and so does coarsening. Two such instructions form a pair. Block parameters are paired where a
//! pair uses them together, so that values stay packed around loops.

use crate::analysis::find_defining_blocks;
use crate::pipeline::PassContext;
use crate::transform_utils::{Replacements, prepend_insts, rewrite_edges};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{Block, Body, Builder, Inst, Op, Type, Value};

type Pair = [Value; 2];

pub fn pack_halves(body: &mut Body, _: PassContext) -> bool {
    let pairs: Vec<_> =
        body.blocks.values().flat_map(|block| find_pairs(body, &block.insts)).collect();
    if pairs.is_empty() {
        return false;
    }
    let graph = ControlFlowGraph::new(body);
    let param_pairs = find_param_pairs(body, &graph, &pairs);
    let mut packer = Packer::default();
    // Each vector gets its id first, since a back edge uses it before its definition.
    for &pair in &pairs {
        let inst = Inst { component_count: 2, ..body[pair[0]].clone() };
        packer.vectors.insert(pair, body.values.push(inst));
    }
    for (block, pairs) in param_pairs.iter() {
        for &pair in pairs {
            let vector = body.add_param(block, Type::F16);
            body[vector].component_count = 2;
            packer.vectors.insert(pair, vector);
            prepend_insts(body, block, |b| packer.extract_components(b, pair));
        }
    }
    let by_member: FxHashMap<_, _> =
        pairs.iter().flat_map(|&pair| pair.map(|value| (value, pair))).collect();
    for &block in &graph.order {
        let mut b = Builder::at(block, body);
        for value in std::mem::take(&mut b.body.blocks[block].insts) {
            match by_member.get(&value) {
                Some(&pair) if value == pair[1] => packer.emit_pair(&mut b, pair),
                Some(_) => {}
                None => b.body.blocks[block].insts.push(value),
            }
        }
    }
    rewrite_edges(body, |b, edge| {
        for pair in &param_pairs[edge.to] {
            let params = &b.body.blocks[edge.to].params;
            let args =
                pair.map(|param| edge.args[params.iter().position(|&p| p == param).unwrap()]);
            edge.args.push(packer.get_vector(b, args));
        }
    });
    packer.replacements.apply_to_body(body);
    true
}

fn find_pairs(body: &Body, insts: &[Value]) -> Vec<Pair> {
    let (mut pairs, mut unpaired) = (Vec::new(), Vec::<Value>::new());
    for &value in insts {
        let inst = &body[value];
        // A pair is computed at its second instruction, so nothing before that may use the first.
        unpaired.retain(|first| !inst.args.contains(first));
        let is_packable = matches!(
            inst.op,
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FNeg | Op::FAbs | Op::FMin | Op::FMax
        );
        if !is_packable || inst.ty != Type::F16 {
            continue;
        }
        unpaired.retain(|&first| body[first].location == inst.location);
        match unpaired
            .iter()
            .position(|&first| (body[first].op, body[first].flags) == (inst.op, inst.flags))
        {
            Some(index) => pairs.push([unpaired.remove(index), value]),
            None => unpaired.push(value),
        }
    }
    pairs
}

/// For each block, the pairs of its parameters that are operands of `pairs`.
fn find_param_pairs(
    body: &Body,
    graph: &ControlFlowGraph,
    pairs: &[Pair],
) -> SecondaryMap<Block, Vec<Pair>> {
    let defining_blocks = find_defining_blocks(body, graph);
    let (mut param_pairs, mut paired) =
        (SecondaryMap::<Block, Vec<Pair>>::new(), FxHashSet::default());
    for &[first, second] in pairs {
        for (&a, &b) in body[first].args.iter().zip(&body[second].args) {
            if let Some(block) = defining_blocks[a].expand().filter(|&block| block != body.entry())
                && defining_blocks[b] == defining_blocks[a]
                && a != b
                && [a, b]
                    .iter()
                    .all(|&param| body[param].op == Op::Param && !paired.contains(&param))
            {
                paired.extend([a, b]);
                param_pairs[block].push([a, b]);
            }
        }
    }
    param_pairs
}

#[derive(Default)]
struct Packer {
    vectors: FxHashMap<Pair, Value>,
    /// From each paired scalar to a component of its vector.
    replacements: Replacements,
}

impl Packer {
    fn emit_pair(&mut self, b: &mut Builder, pair: Pair) {
        let [first, second] = pair.map(|value| b.body[value].args.clone());
        let args = first.iter().zip(&second).map(|(&x, &y)| self.get_vector(b, [x, y])).collect();
        let vector = self.vectors[&pair];
        b.body[vector].args = args;
        b.body.blocks[b.block].insts.push(vector);
        self.extract_components(b, pair);
    }

    fn get_vector(&self, b: &mut Builder, pair: Pair) -> Value {
        self.vectors.get(&pair).copied().unwrap_or_else(|| b.pack(&pair))
    }

    fn extract_components(&mut self, b: &mut Builder, pair: Pair) {
        for (scalar, component) in pair.into_iter().zip(b.unpack(self.vectors[&pair])) {
            self.replacements.set(scalar, component);
        }
    }
}
