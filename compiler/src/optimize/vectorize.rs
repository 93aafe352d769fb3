//! Load/store vectorization: merges adjacent accesses into accesses of up to 16 bytes.
//!
//! This restores a vector's access from its components, and finds the same pattern in scalar code.
//! A merged load is placed at its first part and a store at its last, and no instruction between
//! the parts may depend on their order.

use crate::analysis::KnownBits;
use crate::analysis::{get_accessed_type, split_constant_offset};
use crate::pipeline::PassContext;
use crate::transform_utils::{Rewrite, rewrite_insts};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vulcl_ir::{Body, Builder, Flags, Inst, Op, Space, Type, Value, Values};

const MAX_ACCESS_BYTES: u32 = 16;

#[derive(Clone, Copy)]
struct ScalarAccess {
    access: Value,
    /// Its index in the block.
    index: usize,
    offset: i64,
    bytes: u32,
    align: u32,
}

/// Accesses from one base that may be reordered freely.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AccessGroup {
    base: Value,
    flags: Flags,
}

/// One merged access.
struct VectorAccess {
    group: AccessGroup,
    offset: i64,
    bytes: u32,
    parts: Vec<ScalarAccess>,
}

/// The loads or the stores of one space since the last instruction that they cannot be moved
/// across.
type AccessChains = FxHashMap<AccessGroup, Vec<ScalarAccess>>;

struct Planner<'a> {
    body: &'a Body,
    known_bits: KnownBits<'a>,
    vector_accesses: FxHashMap<Value, Rc<VectorAccess>>,
}

pub fn vectorize_accesses(body: &mut Body, cx: PassContext) {
    let mut planner =
        Planner { body, known_bits: KnownBits::new(cx), vector_accesses: FxHashMap::default() };
    for block in body.blocks.values() {
        planner.scan_block(&block.insts, Space::Global);
        if cx.target.features.explicit_workgroup_layout {
            planner.scan_block(&block.insts, Space::Local);
        }
    }
    let vector_accesses = planner.vector_accesses;
    if vector_accesses.is_empty() {
        return;
    }
    let mut loaded = FxHashMap::<Value, Values>::default();
    rewrite_insts(body, |b, access| {
        let Some(vector_access) = vector_accesses.get(&access) else { return Rewrite::Keep };
        let part = vector_access
            .parts
            .iter()
            .find(|part| part.access == access)
            .expect("a vector access lists its accesses");
        // The base may have been replaced since, but this access's own address is current.
        let start = |b: &mut Builder| {
            b.offset(b.body[access].args[0], vector_access.offset.wrapping_sub(part.offset) as u64)
        };
        if let Op::Load(_) = b.body[access].op {
            let components = loaded.entry(vector_access.parts[0].access).or_insert_with(|| {
                let address = start(b);
                vector_access.emit_load(b, address)
            });
            return Rewrite::Replace(b.gather_bytes(
                components,
                (part.offset - vector_access.offset) as u32,
                b.ty(access),
            ));
        }
        if vector_access.parts.iter().all(|other| other.index <= part.index) {
            let address = start(b);
            vector_access.emit_store(b, address);
        }
        Rewrite::Remove
    });
}

impl Planner<'_> {
    fn scan_block(&mut self, insts: &[Value], space: Space) {
        let (mut loads, mut stores) = (AccessChains::default(), AccessChains::default());
        for (index, &access) in insts.iter().enumerate() {
            let inst = &self.body[access];
            let (Op::Load(align) | Op::Store(align), false) =
                (inst.op, inst.flags.contains(Flags::VOLATILE))
            else {
                if inst.has_side_effects() {
                    self.flush_chains(&mut loads, true);
                    self.flush_chains(&mut stores, false);
                }
                continue;
            };
            if self.body[inst.args[0]].ty != Type::Ptr(space) {
                continue;
            }
            let (base, offset) = split_constant_offset(self.body, inst.args[0]);
            let group = AccessGroup { base, flags: inst.flags };
            let part = ScalarAccess {
                access,
                index,
                offset,
                bytes: get_accessed_type(self.body, inst).bytes(),
                align: align.into(),
            };
            if let Op::Load(_) = inst.op {
                self.flush_chains(&mut stores, false);
                loads.entry(group).or_default().push(part);
            } else {
                let mut clobbered =
                    loads.extract_if(|group, _| !group.flags.contains(Flags::INVARIANT)).collect();
                self.flush_chains(&mut clobbered, true);
                let is_apart = |other: &ScalarAccess| {
                    other.offset.abs_diff(offset)
                        >= (if other.offset < offset { other.bytes } else { part.bytes }).into()
                };
                if !stores
                    .get(&group)
                    .is_some_and(|parts| parts.len() < 256 && parts.iter().all(is_apart))
                {
                    self.flush_chains(&mut stores, false);
                }
                stores.entry(group).or_default().push(part);
            }
        }
        self.flush_chains(&mut loads, true);
        self.flush_chains(&mut stores, false);
    }

    fn flush_chains(&mut self, chains: &mut AccessChains, is_load: bool) {
        for (group, mut parts) in
            std::mem::take(chains).into_iter().filter(|(_, parts)| parts.len() > 1)
        {
            // The best aligned access, or the base itself, determines the alignment boundaries.
            let claims = parts.iter().map(|part| (part.align, part.offset));
            let (align, origin) =
                claims.fold((self.known_bits.get_alignment(self.body, group.base), 0), Ord::max);
            parts.sort_by_key(|part| part.offset);
            self.partition_chain(group, &parts, origin, align.min(MAX_ACCESS_BYTES), is_load);
        }
    }

    /// Merges the parts in each aligned range of `bytes` that they cover, and halves the other
    /// ranges.
    fn partition_chain(
        &mut self,
        group: AccessGroup,
        parts: &[ScalarAccess],
        origin: i64,
        bytes: u32,
        is_load: bool,
    ) {
        let start = |part: &ScalarAccess| {
            part.offset.wrapping_sub(part.offset.wrapping_sub(origin).rem_euclid(bytes.into()))
        };
        for parts in
            parts.chunk_by(|a, b| start(a) == start(b)).filter(|parts| parts.len() > 1 && bytes > 1)
        {
            let offset = start(&parts[0]);
            let covered = parts
                .iter()
                .fold(0u32, |mask, part| mask | ((1 << part.bytes) - 1) << (part.offset - offset));
            // A load may read a little more, as for a vector of three.
            let needed = if is_load { bytes - bytes / 4 } else { bytes };
            if covered >> bytes == 0 && covered.count_ones() >= needed {
                let vector_access =
                    Rc::new(VectorAccess { group, offset, bytes, parts: parts.to_vec() });
                self.vector_accesses
                    .extend(parts.iter().map(|part| (part.access, vector_access.clone())));
            } else {
                self.partition_chain(group, parts, origin, bytes / 2, is_load);
            }
        }
    }
}

impl VectorAccess {
    /// The component type and count.
    fn get_vector_type(&self, body: &Body) -> (Type, u8) {
        let mut types = self.parts.iter().map(|part| get_accessed_type(body, &body[part.access]));
        let first = types.next().filter(|&first| first.bytes() >= 4 && types.all(|ty| ty == first));
        let ty = first.unwrap_or(Type::int(self.bytes.min(4)));
        (ty, (self.bytes / ty.bytes()) as u8)
    }

    fn emit_load(&self, b: &mut Builder, address: Value) -> Values {
        let (ty, component_count) = self.get_vector_type(b.body);
        let load = Inst {
            component_count,
            flags: self.group.flags,
            ..Inst::new(Op::Load(self.bytes as u16), ty, &[address])
        };
        let whole = b.push(load);
        b.unpack(whole)
    }

    fn emit_store(&self, b: &mut Builder, address: Value) {
        let (ty, component_count) = self.get_vector_type(b.body);
        let stored: Values = self.parts.iter().map(|part| b.body[part.access].args[1]).collect();
        let components: Values = (0..component_count.into())
            .map(|component: u32| b.gather_bytes(&stored, component * ty.bytes(), ty))
            .collect();
        let whole = b.pack(&components);
        b.store(whole, address, 0, self.bytes, self.group.flags);
    }
}
