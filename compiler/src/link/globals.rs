//! Lays out a program's variables and constants in one allocation.

use super::Linked;
use crate::{Diagnostic, Error, ErrorKind, limits};
use cranelift_entity::SecondaryMap;
use vulcl_ir::{GlobalId, Space};

/// The initial contents of a program's variables and constants: one allocation per device.
#[derive(Clone, Debug, Default)]
pub struct GlobalsImage {
    pub size: u64,
    pub align: u32,
    /// The leading bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// Offsets of 64-bit words to which the allocation's address, as programs see it, is added.
    pub relocations: Vec<u64>,
    /// `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`.
    pub variable_bytes: u64,
}

/// Returns the image and each variable's offset in it.
pub fn lay_out_globals(
    linked: &Linked,
) -> Result<(GlobalsImage, SecondaryMap<GlobalId, u64>), Error> {
    let module = &linked.module;
    let mut image = GlobalsImage { align: 16, ..GlobalsImage::default() };
    let mut offsets = SecondaryMap::new();
    let mut placed = Vec::new();
    for (id, global) in &module.globals {
        let Some(init) = &global.init else { continue };
        let is_global = global.space == Space::Global;
        let limit = if is_global { limits::GLOBAL_BYTES } else { limits::LOCAL_BYTES };
        if global.size.saturating_add(if is_global { image.size } else { 0 }) > limit {
            let kind = ErrorKind::VariableTooLarge {
                name: global.name.clone(),
                space: global.space,
                limit,
            };
            return Err(Diagnostic::new(module, global.location, kind).into());
        }
        if is_global && !global.read_only {
            image.variable_bytes += global.size;
        }
        if is_global && linked.live_globals.contains(id) {
            let align = vulcl_ir::get_object_alignment(global.size, global.align);
            image.align = image.align.max(align);
            offsets[id] = image.size.next_multiple_of(align.into());
            image.size = offsets[id] + global.size.max(1);
            placed.push((offsets[id], init));
        }
    }
    // A vectorized load may read up to the next multiple of 16.
    image.size = image.size.next_multiple_of(16);
    for (offset, init) in placed {
        image.write_bytes(offset, &init.bytes);
        for relocation in &init.relocations {
            let address = offsets[relocation.target].wrapping_add_signed(relocation.addend);
            image.write_bytes(offset + relocation.offset, &address.to_le_bytes());
            image.relocations.push(offset + relocation.offset);
        }
    }
    Ok((image, offsets))
}

impl GlobalsImage {
    fn write_bytes(&mut self, offset: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            let range = offset as usize..offset as usize + bytes.len();
            self.bytes.resize(self.bytes.len().max(range.end), 0);
            self.bytes[range].copy_from_slice(bytes);
        }
    }
}
