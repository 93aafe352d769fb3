//! The code of a function.

use crate::{Op, SourceLocation, Type, entity};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::sync::Arc;

entity!(
    /// An instruction, and its result.
    Value,
    "v"
);
entity!(Block, "block");
entity!(
    /// Private memory of one function.
    StackSlot,
    "slot"
);
entity!(
    /// A typed array that holds private or local memory after legalizing.
    Array,
    "array"
);

pub type Values = SmallVec<Value, 4>;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u8 {
        /// On `Add`, `Sub`, `Mul` and `Shl`: the source language promises no signed overflow.
        const NO_SIGNED_WRAP = 1;
        /// On `FMul`, `FAdd` and `FSub`: a product and a sum that both have it may be fused.
        const CONTRACT = 2;
        /// On float arithmetic: any rewrite that holds for real numbers is allowed.
        const RELAXED = 4;
        /// On `Load` and `Store`. On `Fence`: it orders only volatile accesses, in the sub-group.
        const VOLATILE = 8;
        /// On `Load`: nothing writes the memory while the kernel runs.
        const INVARIANT = 16;
        /// On `AShr`: no set bit is shifted out, and those shifted in do not matter.
        /// On `And`: it clears only those, and the result is a small index.
        const EXACT = 32;
        /// On `Call`: the result depends only on the arguments, as in the slow paths of math
        /// built-ins.
        const PURE_CALL = 64;
        /// With `CONTRACT`: the product and the sum may be in different statements.
        const MAD = 128;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// More than 1 only for calls, image and ballot results, `Pack`, and vectorized loads.
    pub component_count: u8,
    pub flags: Flags,
    pub args: Values,
    pub location: SourceLocation,
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Inst {
        let args = Values::from(args);
        Inst {
            op,
            ty,
            component_count: 1,
            flags: Flags::empty(),
            args,
            location: SourceLocation::default(),
        }
    }

    /// Whether it must run even when its result is unused.
    pub fn has_side_effects(&self) -> bool {
        self.op.has_side_effects() && !self.flags.contains(Flags::PURE_CALL)
            || self.flags.contains(Flags::VOLATILE)
    }

    /// Whether its behavior depends on which work-items execute it together.
    pub fn is_convergent(&self) -> bool {
        self.op.is_convergent() && !self.flags.contains(Flags::PURE_CALL)
            || self.flags.contains(Flags::VOLATILE)
    }

    /// The estimated number of machine instructions. Vulkan drivers inline every call, and expand a
    /// 64-bit division.
    pub fn estimated_size(&self) -> usize {
        let divides = matches!(self.op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
        if matches!(self.op, Op::Call(_)) || divides && self.ty == Type::I64 { 96 } else { 1 }
    }
}

/// A control-flow edge, with the arguments for its target's parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Edge {
        Edge { to, args: Values::from(args) }
    }
}

impl From<Block> for Edge {
    fn from(to: Block) -> Edge {
        Edge::new(to, &[])
    }
}

/// The last instruction of a block.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the `Bool` is true.
    Branch(Value, [Edge; 2]),
    /// Takes the edge at the index of the matching case, or else the one edge after those.
    Switch {
        selector: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    /// One value per component.
    Return(Values),
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Switch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// Its operands, without the arguments of its edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Switch { selector: value, .. } => {
                std::slice::from_ref(value)
            }
            Terminator::Return(values) => values,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges) = self.parts_mut();
        operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }

    fn parts_mut(&mut self) -> (&mut [Value], &mut [Edge]) {
        match self {
            Terminator::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Terminator::Branch(condition, edges) => (std::slice::from_mut(condition), edges),
            Terminator::Switch { selector, edges, .. } => (std::slice::from_mut(selector), edges),
            Terminator::Return(values) => (values, &mut []),
            Terminator::Unreachable => (&mut [], &mut []),
        }
    }
}

/// The source's unroll pragma for a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    #[default]
    Auto,
    Never,
    Full,
    By(u32),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Values,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// Set on loop headers.
    pub unroll: Unroll,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StackSlotData {
    pub size: u32,
    pub align: u32,
    /// The source variable's name, for the reports of checked mode.
    pub name: Option<Arc<str>>,
}

/// Blocks may be unreachable and control flow irreducible, but no edge leads to the entry block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub stack_slots: PrimaryMap<StackSlot, StackSlotData>,
    /// Interns leaves. It is filled on demand.
    #[serde(skip)]
    leaves: FxHashMap<(Op, Type), Value>,
}

impl Body {
    /// A body with only its entry block, which has these parameters.
    pub fn new(params: &[Type]) -> Body {
        let mut body = Body {
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            stack_slots: PrimaryMap::new(),
            leaves: FxHashMap::default(),
        };
        body.add_block(params);
        body
    }

    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry()].params
    }

    pub fn inst_count(&self) -> usize {
        self.blocks.values().map(|block| block.insts.len()).sum()
    }

    pub fn add_block(&mut self, params: &[Type]) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in params {
            self.add_param(block, ty);
        }
        block
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::Param, ty, &[]));
        self.blocks[block].params.push(param);
        param
    }

    /// Adds private memory and returns its address.
    pub fn add_stack_slot(&mut self, size: u32, align: u32) -> Value {
        self.add_stack_slot_from(StackSlotData { size, align, name: None })
    }

    pub fn add_stack_slot_from(&mut self, data: StackSlotData) -> Value {
        let slot = self.stack_slots.push(data);
        self.leaf(Op::StackSlot(slot), Type::PRIVATE)
    }

    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        *self.leaves.entry((op, ty)).or_insert_with(|| self.values.push(Inst::new(op, ty, &[])))
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(Op::Const(bits & ty.mask()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.leaf(Op::Undef, ty)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// Changes instructions in place. Leaves may be among them.
    pub fn update_insts(&mut self, edit: impl FnMut(&mut Inst)) {
        self.values.values_mut().for_each(edit);
        self.leaves.clear();
    }

    /// Frees the memory that only further building would use.
    pub fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.leaves = FxHashMap::default();
    }

    /// The instructions of all blocks, reachable or not.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts).map(|&value| &self[value])
    }

    /// Every value that a block uses, once per use.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let block = &self.blocks[block];
        block
            .insts
            .iter()
            .flat_map(|&value| self[value].args.iter().copied())
            .chain(block.terminator.values())
    }

    /// The leaves that blocks use, once per use.
    pub fn used_leaves(&self) -> impl Iterator<Item = Value> {
        self.blocks
            .keys()
            .flat_map(|block| self.uses(block))
            .filter(|&value| self[value].op.is_leaf())
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.to)
    }
}

impl std::ops::Index<Value> for Body {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl std::ops::IndexMut<Value> for Body {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}
