//! Copies blocks, for inlining, unrolling and compacting.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use vulcl_ir::graph::ControlFlowGraph;
use vulcl_ir::{
    Block, Body, Builder, Edge, Inst, Op, SourceLocation, StackSlot, Terminator, Type, Value,
    Values,
};

pub struct Copier<'a> {
    source: &'a Body,
    /// Whether the copy goes to another function, which needs its own leaves and slots.
    is_between_functions: bool,
    /// For instructions whose location is unknown.
    default_location: SourceLocation,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    slots: SecondaryMap<StackSlot, PackedOption<Value>>,
}

impl<'a> Copier<'a> {
    /// Copies into another function, at a call with this `location`.
    pub fn between_functions(source: &'a Body, location: SourceLocation) -> Self {
        let (values, blocks, slots) = Default::default();
        Copier {
            source,
            is_between_functions: true,
            default_location: location,
            values,
            blocks,
            slots,
        }
    }

    /// Copies into the body of which `snapshot` is a clone.
    pub fn within_function(snapshot: &'a Body) -> Self {
        Copier {
            is_between_functions: false,
            ..Copier::between_functions(snapshot, SourceLocation::default())
        }
    }

    /// Copies `blocks`, given in an order with definitions first, and returns their copies.
    /// Edges to other blocks stay as they are.
    pub fn copy_blocks(&mut self, into: &mut Body, blocks: &[Block]) -> Vec<Block> {
        let copies: Vec<_> = blocks.iter().map(|_| into.add_block(&[])).collect();
        self.fill_blocks(into, blocks, &copies);
        copies
    }

    /// Makes later copies use the originals of these blocks, and of their values, again.
    pub fn unmap_blocks(&mut self, blocks: &[Block]) {
        for &block in blocks {
            let data = &self.source.blocks[block];
            data.params
                .iter()
                .chain(&data.insts)
                .for_each(|&value| self.values[value] = None.into());
            self.blocks[block] = None.into();
        }
    }

    /// Makes copies use `new` wherever the source uses `old`.
    pub fn map_value(&mut self, old: Value, new: Value) {
        self.values[old] = new.into();
    }

    /// Maps edges to `old` to edges to `new`.
    pub fn map_block(&mut self, old: Block, new: Block) {
        self.blocks[old] = new.into();
    }

    /// Appends a copy of the whole source, which must be compact, and returns its results.
    pub fn inline_body(mut self, b: &mut Builder, args: &[Value], returns: &[Type]) -> Values {
        let copies = self.copy_blocks(b.body, &self.source.blocks.keys().collect::<Vec<_>>());
        let after = b.body.add_block(returns);
        for &copy in &copies {
            let terminator = &mut b.body.blocks[copy].terminator;
            if let Terminator::Return(values) = terminator {
                *terminator = Terminator::Jump(Edge::new(after, values));
            }
        }
        b.jump(copies[0], args);
        b.block = after;
        b.body.blocks[after].params.clone()
    }

    fn fill_blocks(&mut self, into: &mut Body, blocks: &[Block], copies: &[Block]) {
        blocks.iter().zip(copies).for_each(|(&block, &copy)| self.blocks[block] = copy.into());
        for (&block, &copy) in blocks.iter().zip(copies) {
            let data = &self.source.blocks[block];
            for &param in &data.params {
                self.values[param] = into.add_param(copy, self.source[param].ty).into();
            }
            for &value in &data.insts {
                let inst = &self.source[value];
                let args = inst.args.iter().map(|&arg| self.get_mapped_value(into, arg)).collect();
                let location =
                    if inst.location.is_known() { inst.location } else { self.default_location };
                let new = into.values.push(Inst { args, location, ..*inst });
                into.blocks[copy].insts.push(new);
                self.values[value] = new.into();
            }
            (into.blocks[copy].terminator, into.blocks[copy].unroll) =
                (self.copy_terminator(into, &data.terminator), data.unroll);
        }
    }

    /// Copies a terminator of the source, with the values and blocks mapped so far.
    pub fn copy_terminator(&mut self, into: &mut Body, terminator: &Terminator) -> Terminator {
        let mut terminator = terminator.clone();
        terminator.values_mut().for_each(|value| *value = self.get_mapped_value(into, *value));
        for edge in terminator.edges_mut() {
            edge.to = self.blocks[edge.to].expand().unwrap_or(edge.to);
        }
        terminator
    }

    fn get_mapped_value(&mut self, into: &mut Body, value: Value) -> Value {
        match (self.values[value].expand(), self.source[value].op) {
            (Some(copy), _) => copy,
            (None, _) if !self.is_between_functions => value,
            (None, Op::StackSlot(slot)) => {
                let data = &self.source.stack_slots[slot];
                let address = self.slots[slot]
                    .expand()
                    .unwrap_or_else(|| into.add_stack_slot_from(data.clone()));
                self.slots[slot] = address.into();
                address
            }
            (None, leaf) => into.leaf(leaf, self.source[value].ty),
        }
    }
}

/// A copy without unused values, blocks and slots, with blocks numbered in reverse post-order.
pub fn compact_body(body: &Body) -> Body {
    let order = ControlFlowGraph::new(body).order;
    let mut into = Body::new(&[]);
    let copies: Vec<_> =
        [into.entry()].into_iter().chain(order[1..].iter().map(|_| into.add_block(&[]))).collect();
    Copier::between_functions(body, SourceLocation::default())
        .fill_blocks(&mut into, &order, &copies);
    into
}
