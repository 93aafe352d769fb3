//! Guards each access with a bounds check. A failed load gives zero, and a failed store is dropped.

use super::shadow::{Shadow, Shadows, preserves_provenance};
use super::{AccessKind, Helpers, MemoryViolation, PointerOrigin};
use crate::analysis::{get_accessed_type, split_constant_offset};
use crate::transform_utils::{Replacements, Rewrite, rewrite_insts};
use rustc_hash::FxHashMap;
use vulcl_ir::{AtomicOp, Body, Builder, Inst, Op, Space, Type, Value, Values};

struct Checker<'o, 'a> {
    shadows: Shadows<'o, 'a>,
    helpers: Helpers,
    /// The innermost list of variables, if the shader keeps such lists.
    frame: Option<Value>,
    /// The result that replaces each guarded access.
    results: FxHashMap<Value, Option<Value>>,
    replacements: Replacements,
}

pub fn check_accesses(body: &mut Body, shadows: Shadows, helpers: Helpers, frame: Option<Value>) {
    let groups = group_vector_accesses(body);
    let (results, replacements) = Default::default();
    let mut checker = Checker { shadows, helpers, frame, results, replacements };
    rewrite_insts(body, |b, value| {
        let Inst { op, ty, .. } = b.body[value];
        if let Some(group) = groups.get(&value) {
            checker.guard_accesses(b, group);
        } else if ty.space().is_some() && preserves_provenance(op) {
            checker.shadows.derive_shadow(b, value);
        } else if let Op::Call(_) = op {
            let arguments = b.body[value].args.clone();
            let shadows = checker.shadows.get_shadows(b.body, &arguments);
            b.body[value].args.extend(shadows.into_iter().chain(frame));
        }
        match checker.results.get(&value) {
            None => Rewrite::Keep,
            Some(result) => result.map_or(Rewrite::Remove, Rewrite::Replace),
        }
    });
    checker.shadows.append_edge_shadows(body);
}

/// Groups the components of each vector access, which then pass or fail together. The key of a
/// group is its first access, and any other access is a group by itself.
fn group_vector_accesses(body: &Body) -> FxHashMap<Value, Values> {
    let mut groups = FxHashMap::<Value, Values>::default();
    for block in body.blocks.values() {
        let mut open = None;
        for &value in &block.insts {
            let group = open.and_then(|first| groups.get_mut(&first));
            match group {
                Some(group)
                    if is_adjacent_access(body, &body[group[group.len() - 1]], &body[value]) =>
                {
                    group.push(value)
                }
                _ if body[value].op.is_memory_access() => {
                    groups.insert(value, Values::from(&[value]));
                    open = Some(value);
                }
                _ if body[value].op == Op::PtrAdd => {}
                _ => open = None,
            }
        }
    }
    groups
}

fn is_adjacent_access(body: &Body, last: &Inst, next: &Inst) -> bool {
    if !matches!((last.op, next.op), (Op::Load(_), Op::Load(_)) | (Op::Store(_), Op::Store(_))) {
        return false;
    }
    let (base, offset) = split_constant_offset(body, last.args[0]);
    let end = offset.wrapping_add(get_accessed_type(body, last).bytes().into());
    // A stored pointer may be defined after the group's first access.
    let stores_pointer = next.args.get(1).is_some_and(|&stored| body[stored].ty.space().is_some());
    last.location == next.location
        && split_constant_offset(body, next.args[0]) == (base, end)
        && !stores_pointer
}

impl Checker<'_, '_> {
    fn guard_accesses(&mut self, b: &mut Builder, group: &[Value]) {
        let accesses: Vec<Inst> = group.iter().map(|&value| b.body[value].clone()).collect();
        let pointer = accesses[0].args[0];
        let bytes = accesses
            .iter()
            .map(|access| u64::from(get_accessed_type(b.body, access).bytes()))
            .sum();
        let shadow = self.shadows.get_shadow(b.body, pointer);
        let is_safe = self.build_bounds_check(b, pointer, shadow, bytes);
        let fail = |b: &mut Builder| {
            self.report_violation(b, &accesses[0], shadow, bytes);
            let with_results = accesses.iter().filter(|access| access.ty != Type::Void);
            with_results.map(|access| b.constant(access.ty, 0)).collect()
        };
        let results = b.if_else(is_safe, |b| self.emit_accesses(b, &accesses), fail);
        for (index, &value) in group.iter().enumerate() {
            self.results.insert(value, results.get(index).copied());
            self.replacements.set(value, results.get(index).copied().unwrap_or(value));
        }
    }

    fn emit_accesses(&self, b: &mut Builder, accesses: &[Inst]) -> Values {
        let (mut results, mut offset) = (Values::new(), 0);
        for mut access in accesses.iter().cloned() {
            self.replacements.update_values(&mut access.args);
            access.args[0] = b.offset(accesses[0].args[0], offset);
            offset += u64::from(get_accessed_type(b.body, &access).bytes());
            let has_result = access.ty != Type::Void;
            results.extend(has_result.then_some(b.push(access)));
        }
        results
    }

    fn build_bounds_check(
        &self,
        b: &mut Builder,
        pointer: Value,
        [offset, size, object]: Shadow,
        bytes: u64,
    ) -> Value {
        let last_start = b.binary_const(Op::Sub, size, bytes - 1);
        let starts = b.binary_const(Op::SMax, last_start, 0);
        let is_inside = b.binary(Op::ULt, offset, starts);
        let is_known = b
            .body
            .as_constant(object)
            .is_some_and(|number| number != PointerOrigin::UNKNOWN.into());
        if is_known || self.helpers.in_allocation.or(self.helpers.in_variable).is_none() {
            return is_inside;
        }
        let is_unknown = b.binary_const(Op::Eq, object, PointerOrigin::UNKNOWN.into());
        let look_up =
            |b: &mut Builder| Values::from(&[self.build_object_lookup(b, pointer, bytes)]);
        b.if_else(is_unknown, look_up, |_| Values::from(&[is_inside]))[0]
    }

    /// Whether any live object contains the bytes at `pointer`.
    fn build_object_lookup(&self, b: &mut Builder, pointer: Value, bytes: u64) -> Value {
        let space = b.ty(pointer).space();
        let (address, bytes) = (build_generic_address(b, pointer), b.constant(Type::I64, bytes));
        let mut is_live = b.constant(Type::Bool, 0);
        if let (Some(helper), Some(Space::Global | Space::Generic)) =
            (self.helpers.in_allocation, space)
        {
            is_live = b.op(Op::Call(helper), Type::Bool, &[address, bytes]);
        }
        if let Some((helper, frame)) =
            self.helpers.in_variable.zip(self.frame).filter(|_| space != Some(Space::Global))
        {
            let in_variable = b.op(Op::Call(helper), Type::Bool, &[address, bytes, frame]);
            is_live = b.binary(Op::Or, is_live, in_variable);
        }
        is_live
    }

    fn report_violation(
        &self,
        b: &mut Builder,
        access: &Inst,
        [mut offset, size, object]: Shadow,
        bytes: u64,
    ) {
        let kind = match access.op {
            Op::Load(_) | Op::Atomic(AtomicOp::Load) => AccessKind::Read,
            Op::Store(_) | Op::Atomic(AtomicOp::Store) => AccessKind::Write,
            _ => AccessKind::Atomic,
        };
        if self.helpers.in_allocation.or(self.helpers.in_variable).is_some() {
            let (is_unknown, address) = (
                b.binary_const(Op::Eq, object, PointerOrigin::UNKNOWN.into()),
                build_generic_address(b, access.args[0]),
            );
            offset = b.select(is_unknown, address, offset);
        }
        let [record, location, what] = MemoryViolation::encode_site(access.location, kind, bytes);
        let site = [
            b.constant(Type::I32, record),
            b.constant(Type::I64, location),
            b.constant(Type::I64, what),
        ];
        b.op(Op::Call(self.helpers.report), Type::Void, &[site, [object, offset, size]].concat());
    }
}

/// The integer value of `pointer`, distinct across address spaces.
pub fn build_generic_address(b: &mut Builder, mut pointer: Value) -> Value {
    if matches!(b.ty(pointer), Type::PRIVATE | Type::LOCAL) {
        pointer = b.op(Op::SpaceCast, Type::GENERIC, &[pointer]);
    }
    b.op(Op::PtrToInt, Type::I64, &[pointer])
}
