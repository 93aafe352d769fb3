//! The words of a SPIR-V module, by section, with types and constants declared once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass,
};
use std::collections::BTreeSet;
use vulcl_ir::Type;

pub type Id = u32;
pub type Words = SmallVec<u32, 8>;

/// The import of `GLSL.std.450`.
pub const GLSL: Id = 1;

#[derive(Default)]
pub struct Section(Vec<u32>);

impl Section {
    pub fn push(&mut self, op: Op, parts: &[&[u32]]) {
        let length = 1 + parts.iter().map(|part| part.len() as u32).sum::<u32>();
        self.0.push(length << 16 | op as u32);
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
    }

    pub fn append(&mut self, other: Section) {
        self.0.extend(other.0);
    }
}

/// The words of a number of this type.
pub fn encode_literal(ty: Type, bits: u64) -> Words {
    [bits as u32, (bits >> 32) as u32][..ty.bits().div_ceil(32) as usize].into()
}

fn encode_string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[derive(Default)]
pub struct Writer {
    id_count: u32,
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    variables: Vec<Id>,
    annotations: Section,
    declarations: Section,
    pub functions: Section,
    declared: FxHashMap<(Op, Option<Id>, Words), Id>,
}

impl Writer {
    pub fn allocate_id(&mut self) -> Id {
        self.id_count += 1;
        GLSL + self.id_count
    }

    pub fn require_capability(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn require_extension(&mut self, extension: &'static str) {
        self.extensions.insert(extension);
    }

    pub fn add_decoration(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.annotations.push(Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    /// Declares a type, or with `ty` a constant, with a new id even if an equal one exists.
    pub fn declare_distinct(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.allocate_id();
        self.declarations.push(op, &[ty.as_slice(), &[id], operands]);
        id
    }

    /// Declares a type, or with `ty` a constant, unless it exists.
    pub fn declare_interned(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, ty, Words::from(operands));
        self.declared.get(&key).copied().unwrap_or_else(|| {
            let id = self.declare_distinct(op, ty, operands);
            self.declared.insert(key, id);
            id
        })
    }

    pub fn get_scalar_type(&mut self, ty: Type) -> Id {
        match ty {
            Type::I8 => self.require_capability(Capability::Int8),
            Type::I16 => self.require_capability(Capability::Int16),
            Type::I64 => self.require_capability(Capability::Int64),
            Type::F16 => self.require_capability(Capability::Float16),
            Type::F64 => self.require_capability(Capability::Float64),
            _ => {}
        }
        match ty {
            Type::Void => self.declare_interned(Op::TypeVoid, None, &[]),
            Type::Bool => self.declare_interned(Op::TypeBool, None, &[]),
            Type::F16 | Type::F32 | Type::F64 => {
                self.declare_interned(Op::TypeFloat, None, &[ty.bits()])
            }
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => {
                self.declare_interned(Op::TypeInt, None, &[ty.bits(), 0])
            }
            Type::Ptr(_) => unreachable!("legalization removes pointers"),
        }
    }

    /// Vulkan's vectors have at most four components, so a longer one is an array.
    pub fn get_type(&mut self, ty: Type, component_count: u8) -> Id {
        let scalar = self.get_scalar_type(ty);
        match component_count {
            ..=1 => scalar,
            2..=4 => self.declare_interned(Op::TypeVector, None, &[scalar, component_count.into()]),
            _ => self.get_array_type(scalar, component_count.into()),
        }
    }

    pub fn get_array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.get_u32_constant(length);
        self.declare_interned(Op::TypeArray, None, &[element, length])
    }

    /// A block whose only member is an array with an explicit layout.
    pub fn declare_array_block(&mut self, element: Id, stride: u32, length: u32) -> Id {
        let length = self.get_u32_constant(length);
        let array = self.declare_distinct(Op::TypeArray, None, &[element, length]);
        self.add_decoration(array, Decoration::ArrayStride, &[stride]);
        self.get_block_type(array, &[])
    }

    /// A block of one member, which has these decorations.
    pub fn get_block_type(&mut self, member: Id, decorations: &[Decoration]) -> Id {
        let declared = self.id_count;
        let block = self.declare_interned(Op::TypeStruct, None, &[member]);
        if self.id_count != declared {
            self.add_decoration(block, Decoration::Block, &[]);
            self.annotations.push(Op::MemberDecorate, &[&[block, 0, Decoration::Offset as u32, 0]]);
            decorations.iter().for_each(|&decoration| {
                self.annotations.push(Op::MemberDecorate, &[&[block, 0, decoration as u32]])
            });
        }
        block
    }

    pub fn get_pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare_interned(Op::TypePointer, None, &[class as u32, pointee])
    }

    pub fn get_constant(&mut self, ty: Type, bits: u64) -> Id {
        let id = Some(self.get_scalar_type(ty));
        match (ty, bits) {
            (Type::Bool, 0) => self.declare_interned(Op::ConstantFalse, id, &[]),
            (Type::Bool, _) => self.declare_interned(Op::ConstantTrue, id, &[]),
            _ => self.declare_interned(Op::Constant, id, &encode_literal(ty, bits)),
        }
    }

    pub fn get_u32_constant(&mut self, value: u32) -> Id {
        self.get_constant(Type::I32, value.into())
    }

    pub fn declare_variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.get_pointer_type(class, pointee);
        let id = self.declare_distinct(Op::Variable, Some(pointer), &[class as u32]);
        self.variables.push(id);
        id
    }

    pub fn finish_module(mut self, entry: Id, modes: &[(ExecutionMode, Vec<u32>)]) -> Vec<u32> {
        const VERSION_1_5: u32 = 0x0001_0500;
        use Capability::{PhysicalStorageBufferAddresses, Shader, VulkanMemoryModel};
        self.capabilities.extend([Shader, VulkanMemoryModel, PhysicalStorageBufferAddresses]);
        let mut module = Section(vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.allocate_id(), 0]);
        self.capabilities
            .iter()
            .for_each(|&capability| module.push(Op::Capability, &[&[capability as u32]]));
        self.extensions.iter().for_each(|name| module.push(Op::Extension, &[&encode_string(name)]));
        module.push(Op::ExtInstImport, &[&[GLSL], &encode_string("GLSL.std.450")]);
        module.push(
            Op::MemoryModel,
            &[&[AddressingModel::PhysicalStorageBuffer64 as u32, MemoryModel::Vulkan as u32]],
        );
        module.push(
            Op::EntryPoint,
            &[&[ExecutionModel::GLCompute as u32, entry], &encode_string("main"), &self.variables],
        );
        modes.iter().for_each(|(mode, operands)| {
            module.push(Op::ExecutionMode, &[&[entry, *mode as u32], operands])
        });
        [self.annotations, self.declarations, self.functions]
            .into_iter()
            .for_each(|section| module.append(section));
        module.0
    }
}
