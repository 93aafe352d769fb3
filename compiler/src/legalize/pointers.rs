//! Lowers pointers to integers.
//!
//! Global pointers are device addresses. Private and local ones are 32-bit addresses, which become
//! generic with a tag in the upper half that no device address has. Null is zero in all spaces. As
//! an integer or in memory, a pointer is the generic one plus the SVM address offset.

use super::array_accesses::lower_to_array_accesses;
use super::memory_layout::{FIRST_ADDRESS, MemoryLayout, MemoryRegion};
use crate::analysis::{MemoryObject, PointsTo, compute_memory_effects};
use crate::pipeline::{PassContext, PassResult, PassUnit};
use crate::transform_utils::{Rewrite, replace_leaves, rewrite_insts};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{Body, Builder, DispatchParameter, FuncId, Op, Space, Type, Value};

fn get_space_tag(space: Space) -> u64 {
    if space == Space::Local { 0x4000_0000 } else { 0x6000_0000 }
}

fn lower_type(ty: Type) -> Type {
    match ty {
        Type::PRIVATE | Type::LOCAL => Type::I32,
        Type::GLOBAL | Type::GENERIC => Type::I64,
        ty => ty,
    }
}

/// Also records the shader's memory effects, which are derived from its pointers.
pub fn lower_pointers(unit: &mut PassUnit, cx: PassContext) -> PassResult {
    let mut points_to = PointsTo::new(unit);
    if cx.target.features.explicit_workgroup_layout {
        points_to.merge_local_objects();
    }
    let points_to = &points_to;
    unit.memory_effects = compute_memory_effects(points_to, &unit.module, cx.get_signature());
    let mut layout = MemoryLayout::new(&unit.module, points_to, &unit.coarsening, cx)?;
    let has_svm_offset =
        cx.get_variant().get_constant_bits(DispatchParameter::SvmAddressOffset) != Some(0);
    for (id, function) in &mut unit.module.functions {
        function
            .params
            .iter_mut()
            .chain([&mut function.returns])
            .for_each(|ty| *ty = lower_type(*ty));
        let Some(body) = &mut function.body else { continue };
        let pointers = resolve_pointer_operands(id, body, points_to, &layout);
        replace_leaves(body, |b, leaf| match (MemoryObject::from_leaf(id, leaf)?, leaf.ty) {
            (object, Type::PRIVATE | Type::LOCAL) => {
                Some(b.constant(Type::I32, layout.addresses[&object]))
            }
            (MemoryObject::Variable(variable), _) => {
                let globals =
                    b.op(Op::DispatchParameter(DispatchParameter::Globals), Type::I64, &[]);
                Some(b.binary_const(Op::Add, globals, cx.global_offsets[variable]))
            }
            _ => None,
        });
        body.update_insts(|inst| inst.ty = lower_type(inst.ty));
        rewrite_insts(body, |b, value| match pointers[value] {
            Some((Space::Private | Space::Local, region))
                if b.body[value].op.is_memory_access() =>
            {
                lower_to_array_accesses(b, value, region, &mut layout)
            }
            pointer => lower_pointer_op(b, value, pointer.map(|(space, _)| space), has_svm_offset)
                .map_or(Rewrite::Keep, Rewrite::Replace),
        });
    }
    unit.scratch_bytes_per_item = layout.scratch_bytes_per_item;
    unit.module.arrays = layout.arrays;
    Ok(false)
}

/// The space and region of each instruction's first argument, if that is a pointer.
fn resolve_pointer_operands(
    id: FuncId,
    body: &Body,
    points_to: &PointsTo,
    layout: &MemoryLayout,
) -> SecondaryMap<Value, Option<(Space, Option<MemoryRegion>)>> {
    let mut pointers = SecondaryMap::new();
    for &value in body.blocks.values().flat_map(|block| &block.insts) {
        if let Some(&first) = body[value].args.first()
            && let Some(space) = body[first].ty.space()
        {
            pointers[value] = Some((
                space,
                points_to.get_pointer_class(id, first).and_then(|class| layout.get_region(class)),
            ));
        }
    }
    pointers
}

fn lower_pointer_op(
    b: &mut Builder,
    value: Value,
    from: Option<Space>,
    has_svm_offset: bool,
) -> Option<Value> {
    let (op, ty, &first) = (b.body[value].op, b.ty(value), b.body[value].args.first()?);
    Some(match (op, from) {
        (Op::PtrAdd, _) => {
            let offset = b.resize(b.body[value].args[1], ty, true);
            add_offset(b, first, offset)
        }
        (Op::PtrToInt, Some(space)) => {
            let generic = convert_to_generic(b, first, space);
            if has_svm_offset { apply_svm_offset(b, Op::Add, generic) } else { generic }
        }
        (Op::IntToPtr, _) => {
            let generic = if has_svm_offset { apply_svm_offset(b, Op::Sub, first) } else { first };
            b.resize(generic, ty, false)
        }
        (Op::SpaceCast, Some(space)) => {
            let generic = convert_to_generic(b, first, space);
            b.resize(generic, ty, false)
        }
        (Op::InSpace(Space::Global), _) => {
            let [private, local] =
                [Space::Private, Space::Local].map(|space| build_tag_test(b, first, space));
            let either = b.binary(Op::Or, private, local);
            b.not(either)
        }
        (Op::InSpace(space), _) => build_tag_test(b, first, space),
        _ => return None,
    })
}

/// Keeps the constant part of an address last, where a GPU folds it into the access.
fn add_offset(b: &mut Builder, address: Value, offset: Value) -> Value {
    let is_constant = |value| b.body.as_constant(value).is_some();
    match (b.body[address].op, &b.body[address].args[..]) {
        (Op::Add, &[base, last]) if is_constant(last) && !is_constant(offset) => {
            let moved = b.binary(Op::Add, base, offset);
            b.binary(Op::Add, moved, last)
        }
        _ if is_constant(address) => b.binary(Op::Add, offset, address),
        _ => b.binary(Op::Add, address, offset),
    }
}

fn convert_to_generic(b: &mut Builder, pointer: Value, space: Space) -> Value {
    if matches!(space, Space::Global | Space::Generic) {
        return pointer;
    }
    let wide = b.resize(pointer, Type::I64, false);
    let tagged = b.binary_const(Op::Or, wide, get_space_tag(space) << 32);
    // Addresses below the first object are null, or integers that a program stores in a pointer.
    let is_number = b.binary_const(Op::ULt, pointer, FIRST_ADDRESS);
    b.select(is_number, wide, tagged)
}

fn apply_svm_offset(b: &mut Builder, op: Op, pointer: Value) -> Value {
    let svm_offset =
        b.op(Op::DispatchParameter(DispatchParameter::SvmAddressOffset), Type::I64, &[]);
    let moved = b.binary(op, pointer, svm_offset);
    let is_null = b.binary_const(Op::Eq, pointer, 0);
    b.select(is_null, pointer, moved)
}

fn build_tag_test(b: &mut Builder, pointer: Value, space: Space) -> Value {
    let upper = b.gather_bytes(&[pointer], 4, Type::I32);
    b.binary_const(Op::Eq, upper, get_space_tag(space))
}
