//! Lowers a private or local access of any size to accesses to array elements.

use super::memory_layout::{MemoryLayout, MemoryRegion};
use super::scratch::build_scratch_address;
use crate::analysis::get_accessed_type;
use crate::transform_utils::{Rewrite, build_compare_exchange_loop};
use vulcl_ir::{
    Array, AtomicOp, Builder, Flags, Inst, Op, Space, Type, Value, Values, order, scope,
};

/// The array element at which an access starts.
struct ElementAddress {
    array: Array,
    element: Type,
    index: Value,
    /// The bit offset of an access that is narrower than the element.
    shift: Value,
    flags: Flags,
}

/// `region` is `None` if the pointer points to no object, so that the access cannot execute.
pub fn lower_to_array_accesses(
    b: &mut Builder,
    value: Value,
    region: Option<MemoryRegion>,
    layout: &mut MemoryLayout,
) -> Rewrite {
    let access = b.body[value].clone();
    let ty = get_accessed_type(b.body, &access);
    let Some(region) = region else {
        let zero = b.constant(ty, 0);
        return Rewrite::Replace(b.pack(&vec![zero; access.component_count.into()]));
    };
    if let Some(offset) = region.scratch_offset {
        b.body[value].args[0] =
            build_scratch_address(b, access.args[0], region, offset, layout.scratch_bytes_per_item);
        return Rewrite::Keep;
    }
    let component_count =
        access.args.get(1).map_or(access.component_count, |&stored| b.body[stored].component_count);
    let element = region.element.unwrap_or(ty);
    let element_address = ElementAddress::new(
        b,
        &access,
        region,
        layout.get_array(region, element, component_count),
        element,
        component_count,
    );
    let is_shared = region.space == Space::Local;
    let result = match access.op {
        Op::Atomic(op) if is_shared && ty == element => Some(b.op(
            Op::AtomicElement(op, element_address.array),
            access.ty,
            &[&[element_address.index], &access.args[1..]].concat(),
        )),
        Op::Atomic(op) if is_shared => {
            Some(element_address.emit_narrow_atomic(b, op, ty, &access.args[1..]))
        }
        Op::Atomic(op) => {
            let old = element_address.load_value(b, ty, 1);
            let new = apply_atomic(b, op, old, &access.args[1..]);
            element_address.store_value(b, new, false);
            Some(old)
        }
        Op::Load(_) => Some(element_address.load_value(b, ty, component_count)),
        _ => {
            element_address.store_value(b, access.args[1], is_shared);
            None
        }
    };
    result.map_or(Rewrite::Remove, Rewrite::Replace)
}

impl ElementAddress {
    fn new(
        b: &mut Builder,
        access: &Inst,
        region: MemoryRegion,
        array: Array,
        element: Type,
        component_count: u8,
    ) -> ElementAddress {
        let stride = element.bytes() * u32::from(component_count);
        let offset = b.binary_const(Op::Sub, access.args[0], region.start.into());
        let count = b.constant(Type::I32, stride.trailing_zeros().into());
        let index = if get_accessed_type(b.body, access).bytes() >= element.bytes() {
            // Terms of the offset may have wrapped, which corrupts the top bits of their quotients.
            let index = b.binary_with_flags(Op::AShr, Flags::EXACT, offset, count);
            let mask = b.constant(Type::I32, (u32::MAX / stride).into());
            b.binary_with_flags(Op::And, Flags::EXACT, index, mask)
        } else {
            b.binary(Op::LShr, offset, count)
        };
        let byte = b.binary_const(Op::And, offset, (stride - 1).into());
        let bit = b.binary_const(Op::Shl, byte, 3);
        ElementAddress {
            array,
            element,
            index,
            shift: b.resize(bit, element.as_int(), false),
            flags: access.flags & Flags::VOLATILE,
        }
    }

    fn load_element(&self, b: &mut Builder, step: u32, component_count: u8) -> Value {
        let index = b.binary_const(Op::Add, self.index, step.into());
        b.push(Inst {
            component_count,
            flags: self.flags,
            ..Inst::new(Op::LoadElement(self.array), self.element, &[index])
        })
    }

    fn store_element(&self, b: &mut Builder, step: u32, value: Value) {
        let index = b.binary_const(Op::Add, self.index, step.into());
        b.push(Inst {
            flags: self.flags,
            ..Inst::new(Op::StoreElement(self.array), Type::Void, &[index, value])
        });
    }

    fn load_value(&self, b: &mut Builder, ty: Type, component_count: u8) -> Value {
        if ty.bytes() < self.element.bytes() {
            let word = self.load_element(b, 0, 1);
            return self.extract_field(b, word, ty);
        }
        let parts: Values = (0..ty.bytes() / self.element.bytes())
            .map(|step| self.load_element(b, step, component_count))
            .collect();
        b.gather_bytes(&parts, 0, ty)
    }

    fn store_value(&self, b: &mut Builder, value: Value, is_shared: bool) {
        let (bytes, element_bytes) = (b.ty(value).bytes(), self.element.bytes());
        if bytes >= element_bytes {
            for step in 0..bytes / element_bytes {
                let part = b.gather_bytes(&[value], step * element_bytes, self.element);
                self.store_element(b, step, part);
            }
        } else if is_shared {
            let [relaxed, group] =
                [order::RELAXED, scope::WORK_GROUP].map(|bits| b.constant(Type::I32, bits));
            for (op, operand) in build_atomic_field_store(b, value, self.shift) {
                b.op(
                    Op::AtomicElement(op, self.array),
                    self.element,
                    &[self.index, operand, relaxed, group],
                );
            }
        } else {
            let word = self.load_element(b, 0, 1);
            let word = self.insert_field(b, word, value);
            self.store_element(b, 0, word);
        }
    }

    fn extract_field(&self, b: &mut Builder, word: Value, ty: Type) -> Value {
        let lowered = b.binary(Op::LShr, word, self.shift);
        b.gather_bytes(&[lowered], 0, ty)
    }

    fn insert_field(&self, b: &mut Builder, word: Value, value: Value) -> Value {
        let (others, bits) = build_field_mask(b, value, self.shift);
        let kept = b.binary(Op::And, word, others);
        b.binary(Op::Or, kept, bits)
    }

    /// A 32-bit atomic on a 64-bit element, as a compare-exchange loop.
    fn emit_narrow_atomic(
        &self,
        b: &mut Builder,
        op: AtomicOp,
        ty: Type,
        operands: &[Value],
    ) -> Value {
        let initial = b.constant(self.element, 0);
        let old_element = build_compare_exchange_loop(b, initial, |b, expected| {
            let old = self.extract_field(b, expected, ty);
            let new = apply_atomic(b, op, old, operands);
            let desired = self.insert_field(b, expected, new);
            let args = [&[self.index, expected, desired], &operands[operands.len() - 2..]].concat();
            b.op(Op::AtomicElement(AtomicOp::CompareExchange, self.array), self.element, &args)
        });
        self.extract_field(b, old_element, ty)
    }
}

/// The mask of a word's other bits, and `value` at bit offset `shift`. The word has the type of
/// `shift`.
fn build_field_mask(b: &mut Builder, value: Value, shift: Value) -> (Value, Value) {
    let mask = b.constant(b.ty(shift), b.ty(value).mask());
    let wide = b.gather_bytes(&[value], 0, b.ty(shift));
    let [mask, bits] = [mask, wide].map(|part| b.binary(Op::Shl, part, shift));
    (b.not(mask), bits)
}

/// The atomics that store `value` at bit offset `shift` of a word. Other work-items may be writing
/// the rest of the word, or the same value to these bytes.
pub fn build_atomic_field_store(
    b: &mut Builder,
    value: Value,
    shift: Value,
) -> [(AtomicOp, Value); 2] {
    let (others, bits) = build_field_mask(b, value, shift);
    [(AtomicOp::And, b.binary(Op::Or, others, bits)), (AtomicOp::Or, bits)]
}

/// The value that an atomic writes to memory that held `old`.
pub fn apply_atomic(b: &mut Builder, op: AtomicOp, old: Value, operands: &[Value]) -> Value {
    let op = match op {
        AtomicOp::Load => return old,
        AtomicOp::Store | AtomicOp::Exchange => return operands[0],
        AtomicOp::CompareExchange => {
            let matches = b.binary(Op::Eq, old, operands[0]);
            return b.select(matches, operands[1], old);
        }
        AtomicOp::Add => Op::Add,
        AtomicOp::Sub => Op::Sub,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::SMin => Op::SMin,
        AtomicOp::SMax => Op::SMax,
        AtomicOp::FAdd => Op::FAdd,
        AtomicOp::FMin => Op::FMin,
        AtomicOp::FMax => Op::FMax,
    };
    b.binary(op, old, operands[0])
}
