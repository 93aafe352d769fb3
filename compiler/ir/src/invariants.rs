//! The properties that passes establish and later passes require, and their verification.

use crate::graph::ControlFlowGraph;
use crate::{Body, Inst, Module, Op, Type};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Invariants: u8 {
        /// Every loop has one entry block.
        const REDUCIBLE = 1;
        /// No load, store or atomic takes a generic pointer.
        const NO_GENERIC_ACCESSES = 2;
        /// Every load and store moves integers or floats, at an address aligned to their size.
        const ALIGNED_ACCESSES = 4;
        /// No value has a pointer type.
        const NO_POINTERS = 8;
        /// There is no `SRem`.
        const NO_SIGNED_REMAINDER = 16;
        /// Every leaf is a constant, a push constant or a built-in variable of Vulkan.
        const ONLY_VULKAN_LEAVES = 32;
        /// The legalized form, which the emitter requires.
        const LEGAL = 63;
    }
}

impl Module {
    /// Describes the first violation of `invariants`, if there is one.
    pub fn verify_invariants(&self, invariants: Invariants) -> Result<(), String> {
        for (id, body) in self.bodies() {
            let name = &self.functions[id].name;
            let graph = ControlFlowGraph::new(body);
            for &block in &graph.order {
                let is_irreducible_edge = |to| {
                    graph.rpo_index(to) <= graph.rpo_index(block) && !graph.dominates(to, block)
                };
                if invariants.contains(Invariants::REDUCIBLE)
                    && body.successors(block).any(is_irreducible_edge)
                {
                    return Err(format!("an edge of {block} in {name} violates REDUCIBLE"));
                }
                for value in body.blocks[block].insts.iter().copied().chain(body.uses(block)) {
                    let violated = find_violations(body, &body[value]) & invariants;
                    if let Some((invariant, _)) = violated.iter_names().next() {
                        let inst = body.format_inst(value);
                        return Err(format!("`{inst}` in {name} violates {invariant}"));
                    }
                }
            }
        }
        Ok(())
    }
}

fn find_violations(body: &Body, inst: &Inst) -> Invariants {
    let mut violated = Invariants::empty();
    violated.set(Invariants::NO_POINTERS, inst.ty.space().is_some());
    violated.set(Invariants::NO_SIGNED_REMAINDER, inst.op == Op::SRem);
    violated.set(
        Invariants::NO_GENERIC_ACCESSES,
        inst.op.is_memory_access() && body[inst.args[0]].ty == Type::GENERIC,
    );
    if let Op::Load(align) | Op::Store(align) = inst.op {
        let data = inst.args.get(1).map_or(inst, |&stored| &body[stored]);
        let bytes = data.ty.bytes() * u32::from(data.component_count);
        let is_aligned = u32::from(align) >= bytes && data.ty.space().is_none();
        violated.set(Invariants::ALIGNED_ACCESSES, !is_aligned);
    }
    let is_vulkan_leaf = matches!(inst.op, Op::Const(_) | Op::PushConstant(_) | Op::Builtin(_));
    violated.set(Invariants::ONLY_VULKAN_LEAVES, inst.op.is_leaf() && !is_vulkan_leaf);
    violated
}
