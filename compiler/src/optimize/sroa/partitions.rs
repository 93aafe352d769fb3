//! Splits slots into partitions that each fit one value, and builds reads and writes of their
//! bytes.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use std::ops::Range;
use vulcl_ir::{Body, Builder, Op, StackSlot, Type, Value};

/// A load or store at a constant offset.
pub struct SlotAccess {
    pub value: Value,
    pub slot: StackSlot,
    pub offset: i64,
    pub ty: Type,
    /// Whether it stores anything but zero, which every type can hold.
    pub stores_data: bool,
}

impl SlotAccess {
    fn end(&self) -> i64 {
        self.offset.saturating_add(get_stored_size(self.ty).into())
    }
}

/// A `Bool` is in memory only while a pass carries it between blocks.
fn get_stored_size(ty: Type) -> u32 {
    ty.bytes().max(1)
}

/// The partitions that one access overlaps. An out-of-bounds one has none: it reads zero or is
/// dropped.
pub struct PartitionRange {
    pub partitions: Range<usize>,
    offset: u32,
    ty: Type,
}

struct Partition {
    offset: u32,
    ty: Type,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct RangeId(u32);
cranelift_entity::entity_impl!(RangeId);

#[derive(Default)]
pub struct SlotPartitions {
    partitions: Vec<Partition>,
    spans: cranelift_entity::PrimaryMap<RangeId, PartitionRange>,
    span_of: SecondaryMap<Value, PackedOption<RangeId>>,
}

impl SlotPartitions {
    pub fn new(body: &Body, mut accesses: Vec<SlotAccess>) -> SlotPartitions {
        let mut partitions = SlotPartitions::default();
        let is_out_of_bounds = |access: &mut SlotAccess| {
            access.offset < 0 || access.end() > body.stack_slots[access.slot].size.into()
        };
        for access in accesses.extract_if(.., is_out_of_bounds) {
            partitions.span_of[access.value] = partitions
                .spans
                .push(PartitionRange { partitions: 0..0, offset: 0, ty: access.ty })
                .into();
        }
        accesses.sort_unstable_by_key(|access| (access.slot, access.offset));
        let mut rest = &accesses[..];
        while let Some(first) = rest.first() {
            let mut end = first.end();
            let overlapping = rest.iter().take_while(|access| {
                let overlaps = access.slot == first.slot && access.offset < end;
                end = if overlaps { end.max(access.end()) } else { end };
                overlaps
            });
            let (cluster, after) = rest.split_at(overlapping.count());
            partitions.add_cluster(cluster, first.offset as u32..end as u32);
            rest = after;
        }
        partitions
    }

    /// Overlapping accesses share one partition if their sizes agree, and otherwise a sequence of
    /// words. A pointer is not split, so that its provenance stays known.
    fn add_cluster(&mut self, cluster: &[SlotAccess], bytes: Range<u32>) {
        let is_whole = |access: &&SlotAccess| get_stored_size(access.ty) as usize == bytes.len();
        let all_whole = cluster.iter().all(|access| is_whole(&access));
        let whole = cluster.iter().filter(is_whole).map(|access| access.ty).max();
        // Only an integer keeps the bits of every other type.
        let holds_all = |ty| cluster.iter().all(|access| access.ty == ty || !access.stores_data);
        let (start, ty) = match whole {
            Some(ty) if (all_whole || ty.space().is_some()) && holds_all(ty) => (bytes.start, ty),
            Some(ty) if all_whole => (bytes.start, ty.as_int()),
            _ => (bytes.start & !3, Type::I32),
        };
        let first = self.partitions.len();
        self.partitions.extend(
            (start..bytes.end)
                .step_by(get_stored_size(ty) as usize)
                .map(|offset| Partition { offset, ty }),
        );
        let find_partition =
            |offset: i64| first + ((offset as u32 - start) / get_stored_size(ty)) as usize;
        for access in cluster {
            let partitions = find_partition(access.offset)..find_partition(access.end() - 1) + 1;
            self.span_of[access.value] = self
                .spans
                .push(PartitionRange { partitions, offset: access.offset as u32, ty: access.ty })
                .into();
        }
    }

    pub fn len(&self) -> usize {
        self.partitions.len()
    }

    pub fn ty(&self, partition: usize) -> Type {
        self.partitions[partition].ty
    }

    pub fn get_span(&self, access: Value) -> Option<&PartitionRange> {
        self.span_of[access].map(|id| &self.spans[id])
    }

    /// Whether the access covers every byte of the partition.
    pub fn is_covered(&self, span: &PartitionRange, partition: usize) -> bool {
        let partition = &self.partitions[partition];
        span.offset <= partition.offset
            && partition.offset + get_stored_size(partition.ty)
                <= span.offset + get_stored_size(span.ty)
    }

    pub fn build_read(&self, b: &mut Builder, span: &PartitionRange, current: &[Value]) -> Value {
        match &self.partitions[span.partitions.clone()] {
            [] => b.constant(span.ty, 0),
            [first, ..] => b.gather_bytes(
                &current[span.partitions.clone()],
                span.offset - first.offset,
                span.ty,
            ),
        }
    }

    /// The value of a partition that held `old`, after `stored` is written.
    pub fn build_write(
        &self,
        b: &mut Builder,
        span: &PartitionRange,
        partition: usize,
        old: Value,
        stored: Value,
    ) -> Value {
        let Partition { offset, ty } = self.partitions[partition];
        if self.is_covered(span, partition) {
            return b.gather_bytes(&[stored], offset - span.offset, ty);
        }
        let (skipped, shift) =
            (offset.saturating_sub(span.offset), u64::from(span.offset.saturating_sub(offset)) * 8);
        let piece = b.gather_bytes(&[stored], skipped, ty.as_int());
        let piece = b.binary_const(Op::Shl, piece, shift);
        let old = b.reinterpret(old, ty.as_int());
        let kept = b.binary_const(Op::And, old, !(span.ty.mask() >> (skipped * 8) << shift));
        let merged = b.binary(Op::Or, kept, piece);
        b.reinterpret(merged, ty)
    }
}
