//! The variables outside functions, each declared when it is first used.

use super::Emitter;
use super::writer::Id;
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};
use vulcl_ir::{Array, Space, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum GlobalVariable {
    /// An input of this many words.
    Input(BuiltIn, u8),
    PushConstants,
    Array(Array),
    /// The descriptors at a binding, seen as this type.
    Descriptors {
        binding: u32,
        ty: Id,
        /// Without descriptor indexing, the binding number of one descriptor of that kind.
        number: Option<u32>,
    },
}

pub fn get_storage_class(space: Space) -> StorageClass {
    if space == Space::Local { StorageClass::Workgroup } else { StorageClass::Private }
}

impl Emitter<'_> {
    pub(super) fn get_variable(&mut self, variable: GlobalVariable) -> Id {
        self.variables.get(&variable).copied().unwrap_or_else(|| {
            let id = self.declare_variable(variable);
            self.variables.insert(variable, id);
            id
        })
    }

    fn declare_variable(&mut self, variable: GlobalVariable) -> Id {
        let writer = &mut self.writer;
        match variable {
            GlobalVariable::Input(built_in, component_count) => {
                let ty = writer.get_type(Type::I32, component_count);
                let id = writer.declare_variable(StorageClass::Input, ty);
                writer.add_decoration(id, Decoration::BuiltIn, &[built_in as u32]);
                id
            }
            GlobalVariable::PushConstants => {
                let layout = &self.unit.parameter_layout;
                let word = writer.get_scalar_type(Type::I32);
                let block = writer.declare_array_block(
                    word,
                    4,
                    if layout.indirect { 2 } else { layout.bytes / 4 },
                );
                writer.declare_variable(StorageClass::PushConstant, block)
            }
            GlobalVariable::Array(array) => self.declare_array(array),
            GlobalVariable::Descriptors { binding, mut ty, number } => {
                if number.is_none() {
                    writer.require_capability(Capability::RuntimeDescriptorArray);
                    ty = writer.declare_interned(Op::TypeRuntimeArray, None, &[ty]);
                }
                let id = writer.declare_variable(StorageClass::UniformConstant, ty);
                writer.add_decoration(id, Decoration::DescriptorSet, &[0]);
                writer.add_decoration(id, Decoration::Binding, &[number.unwrap_or(binding)]);
                let is_storage = matches!(
                    binding,
                    vulcl_ir::binding::STORAGE_IMAGES | vulcl_ir::binding::STORAGE_TEXEL_BUFFERS
                );
                if is_storage && !self.target.features.read_write_images {
                    writer.add_decoration(id, Decoration::NonReadable, &[]);
                }
                id
            }
        }
    }

    fn declare_array(&mut self, array: Array) -> Id {
        let (data, writer) = (self.unit.module.arrays[array], &mut self.writer);
        let element = writer.get_type(data.element, data.component_count);
        if !data.is_view {
            let ty = writer.get_array_type(element, data.length);
            return writer.declare_variable(get_storage_class(data.space), ty);
        }
        writer.require_extension("SPV_KHR_workgroup_memory_explicit_layout");
        writer.require_capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
        match data.element.bytes() {
            1 => writer.require_capability(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            2 => writer.require_capability(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            _ => {}
        }
        let block = writer.declare_array_block(
            element,
            data.element.bytes() * u32::from(data.component_count),
            data.length,
        );
        let id = writer.declare_variable(StorageClass::Workgroup, block);
        writer.add_decoration(id, Decoration::Aliased, &[]);
        id
    }
}
