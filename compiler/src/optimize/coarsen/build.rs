//! Builds the coarsened body.

use super::Coarsening;
use super::factor::{CoarseningFactor, TileCoordinates};
use super::plan::{CoarseningPlan, DivergentRegion};
use crate::analysis::{find_values, split_constant_offset};
use crate::transform_utils::Copier;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use vulcl_ir::{
    Block, Body, Builder, Builtin, Edge, Flags, Inst, Op, SourceLocation, Terminator, Type, Unroll,
    Value, Values,
};

pub fn build_coarsened_body(
    source: &Body,
    plan: &CoarseningPlan,
    coarsening: &Coarsening,
    local_size: [u32; 3],
) -> Body {
    let mut coarsened = Body::new(&[]);
    let (mut b, factor) = (Builder::new(&mut coarsened), coarsening.factor);
    let coarsened_axes = (0..2).filter(|&axis| factor.0[axis] > 1);
    let axes: Vec<_> =
        coarsened_axes.map(|axis| Axis::new(&mut b, axis, factor, local_size)).collect();

    let mut copies = SecondaryMap::<Value, Values>::new();
    for (leaf, &Inst { op, ty, .. }) in source.values.iter().filter(|(_, inst)| inst.op.is_leaf()) {
        let id = axes.iter().find_map(|axis| axis.get_first_id(op));
        let (first, distance) = id.unwrap_or_else(|| {
            (b.body.leaf(op, ty), coarsening.find_object(op).map_or(0, |copies| copies.distance))
        });
        copies[leaf].push(first);
        for index in 1..factor.restrict_to(plan.get_varying_axes(leaf)).item_count() as u64 {
            let distance = b.constant(Type::I32, distance * index);
            copies[leaf].push(add_item_offset(&mut b, first, distance));
        }
    }
    let blocks: PrimaryMap<Block, _> =
        source.blocks.keys().map(|_| b.body.add_block(&[])).collect();
    b.jump(blocks[source.entry()], &[]);
    b.block = b.body.add_block(&[]);
    let serial_fallback = b.block;
    emit_serial_loop(&mut b, source, &axes, &[]);
    b.terminate(Terminator::Return(Values::new()));
    Coarsener { b, source, plan, factor, blocks, serial_fallback, copies }.emit_blocks();
    coarsened
}

/// An axis on which a thread runs several work-items.
struct Axis {
    number: u8,
    /// The size of the program's work-groups on this axis.
    group_size: u64,
    factor: u64,
    first_group: Value,
    first_item: Value,
}

impl Axis {
    fn new(b: &mut Builder, axis: usize, factor: CoarseningFactor, local_size: [u32; 3]) -> Axis {
        let (number, group_size, factor) =
            (axis as u8, local_size[axis].into(), factor.0[axis].into());
        let [group, local] = [Builtin::GroupId(number), Builtin::LocalId(number)]
            .map(|id| b.op(Op::Builtin(id), Type::I32, &[]));
        let first_group = b.binary_const(Op::Mul, group, factor);
        let first_item = b.binary_const(Op::Mul, group, group_size * factor);
        let first_item = b.binary(Op::Add, first_item, local);
        // No id has its top bit set. The mask tells the known-bits analysis.
        let [first_group, first_item] =
            [first_group, first_item].map(|id| b.binary_const(Op::And, id, i32::MAX as u64));
        Axis { number, group_size, factor, first_group, first_item }
    }

    /// If `op` is an id on this axis, that of the first work-item and the distance to the next.
    fn get_first_id(&self, op: Op) -> Option<(Value, u64)> {
        match op {
            Op::Builtin(Builtin::GlobalId(axis)) if axis == self.number => {
                Some((self.first_item, self.group_size))
            }
            Op::Builtin(Builtin::GroupId(axis)) if axis == self.number => {
                Some((self.first_group, 1))
            }
            _ => None,
        }
    }
}

fn add_item_offset(b: &mut Builder, first: Value, distance: Value) -> Value {
    match b.ty(first) {
        Type::LOCAL => b.ptr_add(first, distance),
        _ => b.binary_with_flags(Op::Add, Flags::NO_SIGNED_WRAP, first, distance),
    }
}

/// Emits `body` in a loop for each of `axes`. The enclosing loops have defined `ids`.
fn emit_serial_loop(b: &mut Builder, body: &Body, axes: &[Axis], ids: &[(Builtin, Value)]) {
    let Some((axis, inner)) = axes.split_first() else {
        let mut copier = Copier::between_functions(body, SourceLocation::default());
        for &(builtin, id) in ids {
            let leaves = find_values(body, |op| op == Op::Builtin(builtin));
            leaves.into_iter().for_each(|leaf| copier.map_value(leaf, id));
        }
        copier.inline_body(b, &[], &[]);
        return;
    };
    let end = b.constant(Type::I32, axis.group_size * axis.factor);
    let head = b.body.blocks.next_key();
    b.build_counted_loop(end, axis.group_size, |b, distance| {
        let id = (Builtin::GlobalId(axis.number), add_item_offset(b, axis.first_item, distance));
        emit_serial_loop(b, body, inner, &[ids, &[id]].concat());
    });
    b.body.blocks[head].unroll = Unroll::Never;
}

struct Coarsener<'a> {
    b: Builder<'a>,
    source: &'a Body,
    plan: &'a CoarseningPlan,
    factor: CoarseningFactor,
    blocks: PrimaryMap<Block, Block>,
    serial_fallback: Block,
    /// One copy for each distinct value among the thread's work-items.
    copies: SecondaryMap<Value, Values>,
}

impl Coarsener<'_> {
    fn emit_blocks(mut self) {
        for (block, data) in self
            .source
            .blocks
            .iter()
            .filter(|&(block, _)| self.plan.get_divergent_axes(block).is_none())
        {
            let copy = self.blocks[block];
            self.b.block = copy;
            self.b.body.blocks[copy].unroll = data.unroll;
            for &param in &data.params {
                self.copies[param] = self
                    .get_factor(param)
                    .iter()
                    .map(|_| self.b.body.add_param(copy, self.source[param].ty))
                    .collect();
            }
            self.emit_insts(&data.insts);
            match &self.plan.regions[block] {
                Some(region) => self.emit_divergent_region(&data.terminator, region),
                None => self.emit_uniform_branch(data.terminator.clone()),
            }
        }
    }

    /// Each instruction is followed by its copies, but a run of stores from one base is copied as a
    /// whole, so that it can still be vectorized.
    fn emit_insts(&mut self, insts: &[Value]) {
        let (source, mut stores) = (self.source, Vec::new());
        let get_base = |value: Value| {
            let Inst { op, flags, args, .. } = &source[value];
            (matches!(op, Op::Store(_)) && !flags.contains(Flags::VOLATILE))
                .then(|| split_constant_offset(source, args[0]).0)
        };
        for &value in insts {
            let ends_run = |&first: &Value| {
                get_base(first) != get_base(value)
                    || self.get_factor(first) != self.get_factor(value)
            };
            if !source[value].op.is_pure() && stores.first().is_some_and(ends_run) {
                self.emit_copies(&std::mem::take(&mut stores));
            }
            match get_base(value) {
                Some(_) => stores.push(value),
                None => self.emit_copies(&[value]),
            }
        }
        self.emit_copies(&stores);
    }

    /// All `insts` have the same factor.
    fn emit_copies(&mut self, insts: &[Value]) {
        let Some(&first) = insts.first() else { return };
        for item in self.get_factor(first).iter() {
            for &value in insts {
                let inst = &self.source[value];
                let args = inst.args.iter().map(|&arg| self.get_copy(arg, item)).collect();
                self.b.location = inst.location;
                let copy = self.b.push(Inst { args, ..*inst });
                self.copies[value].push(copy);
            }
        }
    }

    fn get_factor(&self, value: Value) -> CoarseningFactor {
        self.factor.restrict_to(self.plan.get_varying_axes(value))
    }

    fn get_copy(&self, value: Value, item: TileCoordinates) -> Value {
        self.copies[value][self.get_factor(value).get_item_index(item)]
    }

    fn emit_uniform_branch(&mut self, mut terminator: Terminator) {
        if let Terminator::Branch(test, _) | Terminator::Switch { selector: test, .. } =
            &mut terminator
        {
            let (tests, mut is_uniform) = (&self.copies[*test], self.b.constant(Type::Bool, 1));
            for &other in &tests[1..] {
                let same = self.b.binary(Op::Eq, tests[0], other);
                is_uniform = self.b.binary(Op::And, is_uniform, same);
            }
            let uniform_block = self.b.body.add_block(&[]);
            self.b.branch(is_uniform, uniform_block, self.serial_fallback);
            (self.b.block, *test) = (uniform_block, tests[0]);
        }
        for edge in terminator.edges_mut() {
            let pairs = self.source.blocks[edge.to].params.iter().zip(&edge.args);
            let args = pairs.flat_map(|(&param, &arg)| {
                self.get_factor(param).iter().map(move |item| (arg, item))
            });
            *edge = Edge {
                to: self.blocks[edge.to],
                args: args.map(|(arg, item)| self.get_copy(arg, item)).collect(),
            };
        }
        self.b.terminate(terminator);
    }

    fn emit_divergent_region(&mut self, terminator: &Terminator, region: &DivergentRegion) {
        let source = self.source;
        let types: Vec<_> =
            source.blocks[region.join].params.iter().map(|&param| source[param].ty).collect();
        let (factor, mut results) = (self.factor.restrict_to(region.axes), Vec::new());
        for item in factor.iter() {
            let mut copier = Copier::between_functions(source, SourceLocation::default());
            region
                .used_values(source, terminator)
                .filter(|&value| !self.copies[value].is_empty())
                .for_each(|value| copier.map_value(value, self.get_copy(value, item)));
            let after = self.b.body.add_block(&types);
            copier.map_block(region.join, after);
            copier.copy_blocks(self.b.body, &region.blocks);
            let terminator = copier.copy_terminator(self.b.body, terminator);
            self.b.terminate(terminator);
            self.b.block = after;
            results.push(self.b.body.blocks[after].params.clone());
        }
        let params = source.blocks[region.join].params.iter().enumerate();
        let copies = params.flat_map(|(index, &param)| {
            self.get_factor(param).iter().map(move |item| (index, item))
        });
        let args: Values =
            copies.map(|(index, item)| results[factor.get_item_index(item)][index]).collect();
        self.b.jump(self.blocks[region.join], &args);
    }
}
