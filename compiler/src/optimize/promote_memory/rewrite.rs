//! Moves the locations of a [`LoopPlan`] to stack slots.

use super::LoopPlan;
use crate::analysis::get_accessed_type;
use crate::transform_utils::{Rewrite, add_block_like};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vulcl_ir::{Block, Body, Builder, Flags, Inst, Op, Type, Value, Values};

/// The stack slots that replace one location.
#[derive(Clone, Copy)]
pub struct Register {
    contents: Value,
    /// Whether the loop has stored to it.
    dirty_flag: Value,
    is_preloaded: bool,
}

impl Register {
    pub fn replace_access(&self, b: &mut Builder, access: Value) -> Rewrite {
        let inst = b.body[access].clone();
        if let Some(&stored) = inst.args.get(1) {
            write_slot(b, self.contents, stored);
            let is_dirty = b.constant(Type::Bool, 1);
            write_slot(b, self.dirty_flag, is_dirty);
            return Rewrite::Remove;
        }
        let contents = read_slot(b, self.contents, inst.ty);
        if self.is_preloaded {
            return Rewrite::Replace(contents);
        }
        let is_dirty = read_slot(b, self.dirty_flag, Type::Bool);
        Rewrite::Replace(
            b.if_else(is_dirty, |_| Values::from(&[contents]), |b| Values::from(&[b.push(inst)]))
                [0],
        )
    }
}

fn read_slot(b: &mut Builder, slot: Value, ty: Type) -> Value {
    b.load(ty, slot, 0, 8, Flags::empty())
}

fn write_slot(b: &mut Builder, slot: Value, value: Value) {
    b.store(value, slot, 0, 8, Flags::empty());
}

pub struct LoopPromoter<'a> {
    plan: &'a LoopPlan,
    /// By access.
    pub registers: FxHashMap<Value, Register>,
    /// The copies of the loop's values at the current insertion point.
    copies: FxHashMap<Value, Value>,
}

impl<'a> LoopPromoter<'a> {
    pub fn new(body: &mut Body, plan: &'a LoopPlan) -> Self {
        let mut registers = FxHashMap::default();
        for location in &plan.locations {
            let [contents, dirty_flag] = [(); 2].map(|()| body.add_stack_slot(8, 8));
            let register = Register {
                contents,
                dirty_flag,
                is_preloaded: location.guaranteed_access.is_some(),
            };
            registers.extend(location.accesses.iter().map(|&access| (access, register)));
        }
        LoopPromoter { plan, registers, copies: FxHashMap::default() }
    }

    pub fn load_before_loop(&mut self, body: &mut Body, preheader: Block, header: Block) {
        let terminator = std::mem::take(&mut body.blocks[preheader].terminator);
        let mut b = Builder::at(preheader, body);
        for location in &self.plan.locations {
            let (register, is_dirty) =
                (self.registers[&location.accesses[0]], b.constant(Type::Bool, 0));
            // Defining the contents here keeps them from being live around enclosing loops.
            let ty = get_accessed_type(b.body, &b.body[location.accesses[0]]);
            let zero = b.constant(ty, 0);
            write_slot(&mut b, register.contents, zero);
            write_slot(&mut b, register.dirty_flag, is_dirty);
        }
        let enters_body = self.build_entry_condition(&mut b, header);
        b.if_else(enters_body, |b| self.preload_locations(b), |_| Values::new());
        b.terminate(terminator);
        self.copies.clear();
    }

    /// Evaluates the header on the preheader's parameters.
    fn build_entry_condition(&mut self, b: &mut Builder, header: Block) -> Value {
        let header = b.body.blocks[header].clone();
        self.copies
            .extend(header.params.iter().copied().zip(b.body.blocks[b.block].params.clone()));
        let Some(body_edge) = self.plan.body_edge else { return b.constant(Type::Bool, 1) };
        for &value in &header.insts {
            let mut inst = b.body[value].clone();
            inst.args
                .iter_mut()
                .for_each(|arg| *arg = self.copies.get(arg).copied().unwrap_or(*arg));
            let copy = b.push(inst);
            self.copies.insert(value, copy);
            // The header executes even if the body does not.
            if let Some(register) = self.registers.get(&value) {
                write_slot(b, register.contents, copy);
            }
        }
        let condition = self.copy_invariant(b, header.terminator.operands()[0]);
        if body_edge == 0 { condition } else { b.not(condition) }
    }

    fn preload_locations(&mut self, b: &mut Builder) -> Values {
        for access in self.plan.locations.iter().filter_map(|location| location.guaranteed_access) {
            let inst = b.body[access].clone();
            let (Op::Load(align) | Op::Store(align)) = inst.op else {
                unreachable!("it is an access")
            };
            let (pointer, ty) =
                (self.copy_invariant(b, inst.args[0]), get_accessed_type(b.body, &inst));
            let contents = b.load(ty, pointer, 0, align.into(), inst.flags);
            write_slot(b, self.registers[&access].contents, contents);
        }
        Values::new()
    }

    /// Passes the value of each recurrence to the next iteration.
    pub fn store_at_latch(&self, body: &mut Body) {
        for location in &self.plan.locations {
            if let Some((latch, value)) = location.next_contents {
                let contents = self.registers[&location.accesses[0]].contents;
                write_slot(&mut Builder::at(latch, body), contents, value);
            }
        }
    }

    pub fn store_at_exits(&mut self, body: &mut Body, blocks: &[Block]) {
        // Locations that the same blocks store to are dirty together, and one branch lets their
        // stores be vectorized.
        let mut stores = BTreeMap::<_, Vec<Value>>::new();
        for location in self.plan.locations.iter().filter(|location| location.first_store.is_some())
        {
            stores.entry(&location.store_blocks).or_default().extend(location.first_store);
        }
        let stores: Vec<_> = stores.into_values().collect();
        let mut exit_blocks = FxHashMap::default();
        for &block in blocks.iter().filter(|_| !stores.is_empty()) {
            let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
            for edge in terminator.edges_mut().iter_mut().filter(|edge| !blocks.contains(&edge.to))
            {
                edge.to = *exit_blocks
                    .entry(edge.to)
                    .or_insert_with(|| self.build_exit_block(body, &stores, edge.to));
            }
            body.blocks[block].terminator = terminator;
        }
    }

    fn build_exit_block(&mut self, body: &mut Body, groups: &[Vec<Value>], target: Block) -> Block {
        let exit_block = add_block_like(body, target);
        let mut b = Builder::at(exit_block, body);
        for group in groups {
            let is_dirty = read_slot(&mut b, self.registers[&group[0]].dirty_flag, Type::Bool);
            b.if_else(is_dirty, |b| self.write_back(b, group), |_| Values::new());
        }
        let args = b.body.blocks[exit_block].params.clone();
        b.jump(target, &args);
        exit_block
    }

    fn write_back(&mut self, b: &mut Builder, stores: &[Value]) -> Values {
        for store in stores {
            let inst = b.body[*store].clone();
            let pointer = self.copy_invariant(b, inst.args[0]);
            let contents = read_slot(b, self.registers[store].contents, b.ty(inst.args[1]));
            b.push(Inst { args: Values::from(&[pointer, contents]), ..inst });
        }
        self.copies.clear();
        Values::new()
    }

    /// Recomputes an invariant value outside the loop, or before it a value of the first iteration.
    fn copy_invariant(&mut self, b: &mut Builder, value: Value) -> Value {
        if !self.plan.defined_values.contains(&value) {
            return value;
        }
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let mut inst = b.body[value].clone();
        let copy = match self.registers.get(&value) {
            Some(register) => read_slot(b, register.contents, inst.ty),
            None => {
                inst.args.iter_mut().for_each(|arg| *arg = self.copy_invariant(b, *arg));
                b.push(inst)
            }
        };
        self.copies.insert(value, copy);
        copy
    }
}
