//! Appends instructions to a body.

use crate::{Block, Body, Edge, Flags, Inst, Op, SourceLocation, Terminator, Type, Value, Values};

/// An insertion point: the end of one block.
pub struct Builder<'a> {
    pub body: &'a mut Body,
    pub block: Block,
    /// Given to each new instruction.
    pub location: SourceLocation,
}

/// The alignment of an address `offset` bytes past one aligned to `align`.
pub fn get_offset_alignment(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

impl<'a> Builder<'a> {
    /// Starts in the entry block.
    pub fn new(body: &'a mut Body) -> Self {
        Builder::at(body.entry(), body)
    }

    /// Starts at the end of `block`.
    pub fn at(block: Block, body: &'a mut Body) -> Self {
        Builder { body, block, location: SourceLocation::default() }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// Appends any instruction. A leaf is only looked up.
    #[inline]
    pub fn push(&mut self, inst: Inst) -> Value {
        if inst.op.is_leaf() {
            return self.body.leaf(inst.op, inst.ty);
        }
        let value = self.body.values.push(Inst { location: self.location, ..inst });
        self.body.blocks[self.block].insts.push(value);
        value
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push(Inst::new(op, ty, args))
    }

    /// Appends an operation with `component_count` results, and returns each separately.
    pub fn push_vector_op(
        &mut self,
        op: Op,
        ty: Type,
        component_count: u8,
        args: &[Value],
    ) -> Values {
        let whole =
            self.push(Inst { component_count: component_count.max(1), ..Inst::new(op, ty, args) });
        if component_count == 0 { Values::new() } else { self.unpack(whole) }
    }

    /// Extracts each component of `whole`.
    pub fn unpack(&mut self, whole: Value) -> Values {
        match self.body[whole].component_count {
            1 => Values::from(&[whole]),
            component_count => (0..component_count)
                .map(|component| self.op(Op::Extract(component), self.ty(whole), &[whole]))
                .collect(),
        }
    }

    /// The inverse of [`Self::unpack`].
    pub fn pack(&mut self, components: &[Value]) -> Value {
        match components {
            [only] => *only,
            _ => self.push(Inst {
                component_count: components.len() as u8,
                ..Inst::new(Op::Pack, self.ty(components[0]), components)
            }),
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.body.constant(ty, bits)
    }

    /// An operation or comparison of two values.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.binary_with_flags(op, Flags::empty(), a, b)
    }

    pub fn binary_with_flags(&mut self, op: Op, flags: Flags, a: Value, b: Value) -> Value {
        let ty = if op.is_comparison() { Type::Bool } else { self.ty(a) };
        self.push(Inst { flags, ..Inst::new(op, ty, &[a, b]) })
    }

    /// Like [`Self::binary`], with a constant on the right.
    pub fn binary_const(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    /// Flips every bit of an integer or `Bool`.
    pub fn not(&mut self, value: Value) -> Value {
        self.binary_const(Op::Xor, value, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Converts an integer or `Bool` to an integer of any width.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.op(Op::Trunc, to, &[value]),
            std::cmp::Ordering::Less => {
                self.op(if signed { Op::SExt } else { Op::ZExt }, to, &[value])
            }
        }
    }

    /// Reads a value's bits as another type of the same size, pointers included.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        match (self.ty(value), to) {
            (from, _) if from == to => value,
            (Type::Ptr(_), Type::I64) => self.op(Op::PtrToInt, to, &[value]),
            (Type::I64, Type::Ptr(_)) => self.op(Op::IntToPtr, to, &[value]),
            (Type::Ptr(_), _) | (_, Type::Ptr(_)) => {
                let bits = self.reinterpret(value, Type::I64);
                self.reinterpret(bits, to)
            }
            _ => self.op(Op::Bitcast, to, &[value]),
        }
    }

    /// Extracts the `ty` at byte `offset` of the concatenation of `parts`. Bytes beyond its end are
    /// zero.
    pub fn gather_bytes(&mut self, parts: &[Value], offset: u32, ty: Type) -> Value {
        let (mut whole, mut start) = (None, 0);
        for &part in parts {
            let part_ty = self.ty(part);
            if start == offset && part_ty.bytes() == ty.bytes() {
                return self.reinterpret(part, ty);
            }
            if start < offset + ty.bytes() && offset < start + part_ty.bytes() {
                let mut bits = self.reinterpret(part, part_ty.as_int());
                if start < offset {
                    bits = self.binary_const(Op::LShr, bits, u64::from(offset - start) * 8);
                }
                bits = self.resize(bits, ty.as_int(), false);
                if start > offset {
                    bits = self.binary_const(Op::Shl, bits, u64::from(start - offset) * 8);
                }
                whole = Some(whole.map_or(bits, |low| self.binary(Op::Or, low, bits)));
            }
            start += part_ty.bytes();
        }
        let whole = whole.unwrap_or_else(|| self.constant(ty.as_int(), 0));
        self.reinterpret(whole, ty)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.op(Op::PtrAdd, self.ty(pointer), &[pointer, bytes])
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.ptr_add(pointer, bytes)
    }

    /// Loads from `offset` bytes past `pointer`, which itself is aligned to `align`.
    /// Giving each component of a vector the whole vector's alignment lets them be vectorized.
    pub fn load(
        &mut self,
        ty: Type,
        pointer: Value,
        offset: u64,
        align: u32,
        flags: Flags,
    ) -> Value {
        let address = self.offset(pointer, offset);
        let op = Op::Load(get_access_alignment(align, offset));
        self.push(Inst { flags, ..Inst::new(op, ty, &[address]) })
    }

    /// The counterpart of [`Self::load`].
    pub fn store(&mut self, value: Value, pointer: Value, offset: u64, align: u32, flags: Flags) {
        let address = self.offset(pointer, offset);
        let op = Op::Store(get_access_alignment(align, offset));
        self.push(Inst { flags, ..Inst::new(op, Type::Void, &[address, value]) });
    }

    /// Copies `size` bytes between two addresses aligned to `align`, or zeroes them if `from` is
    /// `None`.
    pub fn copy_bytes(
        &mut self,
        to: Value,
        from: Option<Value>,
        size: u64,
        align: u32,
        flags: Flags,
    ) {
        /// Longer copies become a loop.
        const MAX_UNROLLED_STEPS: u64 = 128;
        let step = get_offset_alignment(align.min(4), size);
        let copy_step = |b: &mut Self, to, from: Option<Value>, offset, align| {
            let value = match from {
                Some(from) => b.load(Type::int(step), from, offset, align, flags),
                None => b.constant(Type::int(step), 0),
            };
            b.store(value, to, offset, align, flags);
        };
        if size / u64::from(step) <= MAX_UNROLLED_STEPS {
            for offset in (0..size).step_by(step as usize) {
                copy_step(self, to, from, offset, align);
            }
        } else {
            let size = self.constant(Type::I64, size);
            self.build_counted_loop(size, step.into(), |b, offset| {
                let (to, from) = (b.ptr_add(to, offset), from.map(|from| b.ptr_add(from, offset)));
                copy_step(b, to, from, 0, step);
            });
        }
    }

    /// Builds a loop whose index runs from 0 by `step` while it is below `end`.
    pub fn build_counted_loop(
        &mut self,
        end: Value,
        step: u64,
        build_body: impl FnOnce(&mut Self, Value),
    ) {
        let ty = self.ty(end);
        let [header, loop_body, after] =
            [&[ty][..], &[], &[]].map(|params| self.body.add_block(params));
        let zero = self.constant(ty, 0);
        self.jump(header, &[zero]);
        self.block = header;
        let index = self.body.blocks[header].params[0];
        let continues = self.binary(Op::ULt, index, end);
        self.branch(continues, loop_body, after);
        self.block = loop_body;
        build_body(self, index);
        let next = self.binary_const(Op::Add, index, step);
        self.jump(header, &[next]);
        self.block = after;
    }

    /// Builds a conditional whose arms give values of the same types, and returns the merged
    /// values.
    pub fn if_else(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Values,
        if_false: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let [then_block, else_block, after] = [(); 3].map(|()| self.body.add_block(&[]));
        self.branch(condition, then_block, else_block);
        self.block = then_block;
        let results = if_true(self);
        self.jump(after, &results);
        self.block = else_block;
        let results = if_false(self);
        self.jump(after, &results);
        self.block = after;
        results.iter().map(|&result| self.body.add_param(after, self.body[result].ty)).collect()
    }

    /// Sets the terminator of the current block. Assign [`Self::block`] to continue in another.
    pub fn terminate(&mut self, terminator: Terminator) {
        self.body.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(to, args)));
    }

    pub fn branch(
        &mut self,
        condition: Value,
        if_true: impl Into<Edge>,
        if_false: impl Into<Edge>,
    ) {
        self.terminate(Terminator::Branch(condition, [if_true.into(), if_false.into()]));
    }
}

fn get_access_alignment(align: u32, offset: u64) -> u16 {
    get_offset_alignment(align.min(128), offset) as u16
}
