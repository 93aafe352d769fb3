//! Assigns an address to each private and local object, and an array to each alias class of them.

use super::scratch::SCRATCH_ALIGN;
use crate::analysis::get_accessed_type;
use crate::analysis::{AliasClass, MemoryObject, PointsTo};
use crate::optimize::Coarsening;
use crate::pipeline::PassContext;
use crate::{KernelError, MAX_PRIVATE_ARRAY_BYTES};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vulcl_ir::{Array, ArrayData, Module, Op, Space, Type, get_object_alignment};

/// Makes every object's address distinct from null.
pub const FIRST_ADDRESS: u64 = 1 << 16;
const MAX_ADDRESS: u64 = i32::MAX as u64;

/// The memory of one alias class.
#[derive(Clone, Copy)]
pub struct MemoryRegion {
    pub space: Space,
    pub start: u32,
    bytes: u32,
    /// `None` where each access goes through a view of its own type.
    pub element: Option<Type>,
    /// Its offset in a work-item's scratch memory, if it is there and not in an array.
    pub scratch_offset: Option<u32>,
}

#[derive(Default)]
pub struct MemoryLayout {
    pub arrays: PrimaryMap<Array, ArrayData>,
    pub scratch_bytes_per_item: u32,
    pub addresses: FxHashMap<MemoryObject, u64>,
    regions: FxHashMap<AliasClass, MemoryRegion>,
    array_ids: FxHashMap<(u32, ArrayData), Array>,
}

struct ObjectLayout {
    object: MemoryObject,
    bytes: u64,
    align: u32,
}

impl MemoryLayout {
    pub fn new(
        module: &Module,
        points_to: &PointsTo,
        coarsening: &Coarsening,
        cx: PassContext,
    ) -> Result<MemoryLayout, KernelError> {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for &(object, space) in
            points_to.objects.iter().filter(|&&(_, space)| space != Space::Global)
        {
            let mut placement = measure_object(object, module, cx);
            placement.bytes =
                coarsening.get_replicated_bytes(object.to_leaf()).unwrap_or(placement.bytes);
            classes.entry((points_to.get_object_class(object), space)).or_default().push(placement);
        }
        let elements = choose_element_types(module, points_to);
        let mut regions = MemoryLayout::default();
        let (mut end, mut local_bytes) = (FIRST_ADDRESS, 0);
        for ((class, space), mut objects) in classes {
            objects.sort_by_key(|placement| std::cmp::Reverse(placement.align));
            let start = end.next_multiple_of(objects[0].align.max(16).into());
            end = start;
            for ObjectLayout { object, bytes, align } in objects {
                let address = end.next_multiple_of(align.into());
                regions.addresses.insert(object, address);
                end = address + bytes.max(1);
            }
            local_bytes += if space == Space::Local { end - start } else { 0 };
            let has_views = space == Space::Local && cx.target.features.explicit_workgroup_layout;
            let is_storable = |ty: &Type| ty.bytes() >= 4 || cx.target.features.narrow_integers;
            let element = elements.get(&class).copied().filter(is_storable).unwrap_or(Type::I32);
            let element = (!has_views).then_some(element);
            let bytes = (end - start) as u32;
            let is_scratch = space == Space::Private
                && bytes > MAX_PRIVATE_ARRAY_BYTES
                && cx.get_variant().uses_scratch_memory
                && end <= MAX_ADDRESS;
            let scratch_offset = is_scratch.then_some(regions.scratch_bytes_per_item);
            if is_scratch {
                regions.scratch_bytes_per_item +=
                    bytes.next_multiple_of(SCRATCH_ALIGN) + SCRATCH_ALIGN;
            }
            regions.regions.insert(
                class,
                MemoryRegion { space, start: start as u32, bytes, element, scratch_offset },
            );
        }
        let limit = cx.target.features.local_memory_bytes.into();
        if local_bytes > limit {
            return Err(KernelError::LocalMemoryExceeded { required: local_bytes, limit });
        }
        if end > MAX_ADDRESS {
            return Err(KernelError::PrivateMemoryExceeded { required: end, limit: MAX_ADDRESS });
        }
        Ok(regions)
    }

    pub fn get_region(&self, class: AliasClass) -> Option<MemoryRegion> {
        self.regions.get(&class).copied()
    }

    /// The array through which `region` is accessed with this element type.
    pub fn get_array(&mut self, region: MemoryRegion, element: Type, component_count: u8) -> Array {
        let length = region.bytes.div_ceil(element.bytes() * u32::from(component_count));
        let data = ArrayData {
            space: region.space,
            element,
            component_count,
            length,
            is_view: region.element.is_none(),
        };
        *self.array_ids.entry((region.start, data)).or_insert_with(|| self.arrays.push(data))
    }
}

fn measure_object(object: MemoryObject, module: &Module, cx: PassContext) -> ObjectLayout {
    let (bytes, declared) = match object {
        MemoryObject::StackSlot(function, slot) => {
            let slot =
                &module.functions[function].body.as_ref().expect("a slot is in a body").stack_slots
                    [slot];
            (slot.size.into(), slot.align)
        }
        MemoryObject::Variable(id) => (cx.program.globals[id].size, cx.program.globals[id].align),
        MemoryObject::Argument(index) => {
            cx.get_variant().get_local_argument_layout(cx.get_signature(), index)
        }
    };
    ObjectLayout { object, bytes, align: get_object_alignment(bytes, declared) }
}

/// A class that is accessed in one size has elements of that size. Any other has words, wide enough
/// for its atomics.
fn choose_element_types(module: &Module, points_to: &PointsTo) -> FxHashMap<AliasClass, Type> {
    let mut uses = FxHashMap::<AliasClass, Vec<(Type, bool)>>::default();
    for (id, body) in module.bodies() {
        for access in body.insts().filter(|inst| inst.op.is_memory_access()) {
            let Some(class) = points_to.get_pointer_class(id, access.args[0]) else { continue };
            let (uses, new) = (
                uses.entry(class).or_default(),
                (get_accessed_type(body, access), matches!(access.op, Op::Atomic(_))),
            );
            if !uses.contains(&new) {
                uses.push(new);
            }
        }
    }
    let choose = |uses: Vec<(Type, bool)>| match uses[0].0 {
        first if uses.iter().all(|&(ty, _)| ty == first) => first,
        first if uses.iter().all(|&(ty, _)| ty.bytes() == first.bytes()) => first.as_int(),
        _ if uses.contains(&(Type::I64, true)) => Type::I64,
        _ => Type::I32,
    };
    uses.into_iter().map(|(class, uses)| (class, choose(uses))).collect()
}
