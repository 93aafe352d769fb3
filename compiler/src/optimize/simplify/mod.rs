//! Constant folding, algebraic simplification, global value numbering (GVN) and branch folding, in
//! one walk of the dominator tree.
//!
//! A rule returns the value that an instruction equals. The instructions that it builds are
//! simplified too, so each rule must make progress toward one canonical form.

mod address;
mod compare;
mod convert;
mod float;
mod integer;

use crate::analysis::KnownBits;

use crate::analysis::{get_incoming_edges, get_taken_edge};
use crate::pipeline::PassContext;
use crate::transform_utils::Replacements;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{
    Block, Body, Builtin, Flags, Inst, Op, SourceLocation, Terminator, Type, Value, Values,
};

pub fn simplify_body(body: &mut Body, cx: PassContext) {
    let graph = ControlFlowGraph::new(body);
    let mut simplifier = Simplifier {
        block: body.entry(),
        location: SourceLocation::default(),
        replacements: Replacements::default(),
        value_table: FxHashMap::with_capacity_and_hasher(body.inst_count(), Default::default()),
        memory_versions: SecondaryMap::new(),
        known_bits: KnownBits::new(cx),
        reachable: EntitySet::new(),
        graph: &graph,
        body,
        cx,
    };
    simplifier.reachable.insert(simplifier.block);
    for &block in &graph.tree_order {
        simplifier.visit_block(block);
    }
}

/// An interval in which a work-item neither writes memory nor observes a write of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MemoryVersion {
    From(Block),
    After(Value),
}

/// The key of a load from writable memory includes the memory version.
type ValueKey = (Op, Type, Values, Option<MemoryVersion>);

struct Simplifier<'a> {
    body: &'a mut Body,
    cx: PassContext<'a>,
    graph: &'a ControlFlowGraph,
    block: Block,
    location: SourceLocation,
    replacements: Replacements,
    /// The latest instruction with each key, and its block.
    value_table: FxHashMap<ValueKey, (Value, Block)>,
    /// For each block, as far as it has been visited.
    memory_versions: SecondaryMap<Block, Option<MemoryVersion>>,
    known_bits: KnownBits<'a>,
    /// The successors of the visited blocks.
    reachable: EntitySet<Block>,
}

impl Simplifier<'_> {
    fn visit_block(&mut self, block: Block) {
        if !self.reachable.contains(block) {
            self.body.blocks[block] = Default::default();
            return;
        }
        self.block = block;
        self.memory_versions[block] =
            self.get_common_memory_version().or(Some(MemoryVersion::From(block)));
        self.replace_trivial_params();
        for value in std::mem::take(&mut self.body.blocks[block].insts) {
            let mut inst = self.body[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = self.resolve_value(*arg));
            self.location = inst.location;
            let new = self.insert_inst(inst, Some(value));
            self.replacements.set(value, new);
        }
        let mut terminator = std::mem::take(&mut self.body.blocks[block].terminator);
        terminator.values_mut().for_each(|value| *value = self.resolve_value(*value));
        self.body.blocks[block].terminator = self.fold_terminator(terminator);
        self.reachable.extend(self.body.successors(block));
    }

    fn get_common_memory_version(&self) -> Option<MemoryVersion> {
        let mut versions =
            self.graph.predecessors(self.block).iter().map(|&from| self.memory_versions[from]);
        let first = versions.next().filter(|_| !self.graph.is_loop_header(self.block))?;
        first.filter(|_| versions.all(|other| other == first))
    }

    /// Dead edges are already removed, so constants propagate through an unrolled loop in one walk.
    fn replace_trivial_params(&mut self) {
        let (body, graph) = (&*self.body, self.graph);
        let params = &body.blocks[self.block].params;
        if params.is_empty() || graph.is_loop_header(self.block) {
            return;
        }
        let edges: Vec<_> =
            get_incoming_edges(body, graph, self.block).map(|(_, edge)| edge).collect();
        let Some((first, others)) = edges.split_first() else { return };
        for (index, &param) in params.iter().enumerate() {
            if others.iter().all(|edge| edge.args[index] == first.args[index]) {
                self.replacements.set(param, first.args[index]);
            }
        }
    }

    fn resolve_value(&mut self, value: Value) -> Value {
        let value = self.replacements.get(value);
        let Inst { op, ty, .. } = self.body[value];
        if op.is_leaf() { self.fold_leaf(op, ty) } else { value }
    }

    fn fold_leaf(&mut self, op: Op, ty: Type) -> Value {
        if let Some(value) = self.rewrite_packed_builtin(op) {
            return value;
        }
        let bits = match (op, self.cx.variant) {
            (Op::Undef, _) => Some(0),
            (Op::Target(query), _) => Some(self.cx.target.evaluate_query(query).into()),
            (Op::Builtin(Builtin::SubgroupSize), _) => {
                let get_size = |kernel| self.cx.target.features.get_subgroup_size(kernel);
                self.cx.signature.and_then(get_size).map(u64::from)
            }
            (Op::Builtin(Builtin::LocalSize(axis)), Some(variant)) => {
                Some(variant.local_size[usize::from(axis)].into())
            }
            (Op::Builtin(Builtin::LocalId(axis)), Some(variant)) => {
                (variant.local_size[usize::from(axis)] == 1).then_some(0)
            }
            (Op::DispatchParameter(value), Some(variant)) => variant.get_constant_bits(value),
            _ => None,
        };
        self.body.leaf(bits.map_or(op, |bits| Op::Const(bits & ty.mask())), ty)
    }

    /// A work-item's ids in the program's work-groups, where the shader's hold several of them.
    fn rewrite_packed_builtin(&mut self, op: Op) -> Option<Value> {
        let width = self.cx.variant?.packed_width?.into();
        let from_global_id = match op {
            Op::Builtin(Builtin::LocalSize(0)) => return Some(self.constant(Type::I32, width)),
            Op::Builtin(Builtin::LocalId(0)) => Op::URem,
            Op::Builtin(Builtin::GroupId(0)) => Op::UDiv,
            _ => return None,
        };
        let id = self.body.leaf(Op::Builtin(Builtin::GlobalId(0)), Type::I32);
        Some(self.binary_const(from_global_id, id, width))
    }

    fn fold_terminator(&mut self, terminator: Terminator) -> Terminator {
        let operand = terminator.operands().first().copied();
        if let Some(edge) =
            operand.and_then(|operand| get_taken_edge(&terminator, self.as_constant(operand)?))
        {
            return Terminator::Jump(edge.clone());
        }
        match terminator {
            Terminator::Branch(_, [if_true, if_false]) if if_true == if_false => {
                Terminator::Jump(if_true)
            }
            Terminator::Branch(condition, [if_true, if_false]) => {
                match self.match_constant_operand(condition, Op::Xor) {
                    Some((opposite, _)) => Terminator::Branch(opposite, [if_false, if_true]),
                    None => Terminator::Branch(condition, [if_true, if_false]),
                }
            }
            Terminator::Switch { mut edges, .. } if edges.iter().all(|edge| *edge == edges[0]) => {
                Terminator::Jump(edges.swap_remove(0))
            }
            terminator => terminator,
        }
    }

    /// Returns a value equal to `inst`. If none exists, it appends `inst`, under the id `reuse` if
    /// given.
    fn insert_inst(&mut self, mut inst: Inst, reuse: Option<Value>) -> Value {
        if inst.op.is_commutative()
            && self.get_operand_rank(inst.args[0]) > self.get_operand_rank(inst.args[1])
        {
            inst.args.swap(0, 1);
        }
        if let Some(value) = self.fold_inst(&inst) {
            return value;
        }
        let has_effect = inst.has_side_effects();
        let is_load = matches!(inst.op, Op::Load(_)) && !has_effect && inst.component_count == 1;
        let may_change = is_load && !inst.flags.contains(Flags::INVARIANT);
        let memory_version = self.memory_versions[self.block].filter(|_| may_change);
        let key = (inst.op.is_pure() || is_load)
            .then(|| (inst.op, inst.ty, inst.args.clone(), memory_version));
        if let Some(&(existing_value, defining_block)) =
            key.as_ref().and_then(|key| self.value_table.get(key))
            && self.graph.dominates(defining_block, self.block)
        {
            self.body[existing_value].flags &= inst.flags;
            return existing_value;
        }
        let value = match reuse {
            Some(value) => {
                self.body[value] = inst;
                value
            }
            None => self.body.values.push(Inst { location: self.location, ..inst }),
        };
        self.body.blocks[self.block].insts.push(value);
        if has_effect {
            self.memory_versions[self.block] = Some(MemoryVersion::After(value));
        }
        self.value_table.extend(key.map(|key| (key, (value, self.block))));
        value
    }

    /// Constants go to the right.
    fn get_operand_rank(&self, value: Value) -> (bool, Value) {
        (self.as_constant(value).is_some(), value)
    }

    fn fold_inst(&mut self, inst: &Inst) -> Option<Value> {
        use Op::*;
        if let Some(bits) = self.body.evaluate(inst, |arg| self.as_constant(arg)) {
            return Some(self.constant(inst.ty, bits));
        }
        match inst.op {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr => {
                self.fold_integer(inst)
            }
            Eq | Ne | ULt | ULe | SLt | SLe => self.fold_comparison(inst),
            Select => self.fold_select(inst),
            Trunc | ZExt | SExt | Bitcast | PtrToInt | IntToPtr | UToF | SToF => {
                self.fold_conversion(inst)
            }
            FMul | FDiv | FNeg | FAbs | Fma | FConvert => self.fold_float(inst),
            PtrAdd | SpaceCast | InSpace(_) | Load(_) | Store(_) | Atomic(_) => {
                self.fold_address(inst)
            }
            Extract(component) => (self.body[inst.args[0]].op == Pack)
                .then(|| self.body[inst.args[0]].args[usize::from(component)]),
            _ => None,
        }
    }

    // Helpers that build instructions.

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.body.constant(ty, bits)
    }

    fn build_op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.insert_inst(Inst::new(op, ty, args), None)
    }

    /// `inst` with other arguments.
    fn rebuild_inst(&mut self, inst: &Inst, args: &[Value]) -> Value {
        self.insert_inst(Inst { args: args.into(), ..*inst }, None)
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.build_op(op, if op.is_comparison() { Type::Bool } else { self.ty(a) }, &[a, b])
    }

    fn binary_const(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    fn not(&mut self, condition: Value) -> Value {
        self.binary_const(Op::Xor, condition, 1)
    }

    // Helpers that match instructions.

    fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    fn as_constant(&self, value: Value) -> Option<u64> {
        self.body.as_constant(value)
    }

    /// The first argument of `value`, if its operation is `op`.
    fn match_unary(&self, value: Value, op: Op) -> Option<Value> {
        (self.body[value].op == op).then(|| self.body[value].args[0])
    }

    /// The arguments of `value`, if its operation is `op` and its second argument is constant.
    fn match_constant_operand(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        Some((self.match_unary(value, op)?, self.as_constant(self.body[value].args[1])?))
    }

    /// The bits that may be set in `value`, which is also its upper bound.
    fn get_maybe_set_bits(&mut self, value: Value) -> u64 {
        self.known_bits.get_maybe_set_bits(self.body, value)
    }

    fn is_non_negative(&mut self, value: Value) -> bool {
        self.get_maybe_set_bits(value) <= self.ty(value).mask() >> 1
    }
}
