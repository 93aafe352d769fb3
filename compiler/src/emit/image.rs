//! Emits image operations, on descriptors that an index selects from set 0.

use super::function::FunctionEmitter;
use super::interface::GlobalVariable;
use super::writer::{Id, Words};
use spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Spv, StorageClass};
use vulcl_ir::{ImageDim, ImageOp, Inst, Texel, Type, Value, binding};

impl FunctionEmitter<'_, '_> {
    pub fn emit_image_op(
        &mut self,
        op: ImageOp,
        dim: ImageDim,
        texel: Texel,
        inst: &Inst,
    ) -> Option<Id> {
        let (is_storage, binding) = (op.uses_storage_image(), binding::select_array(op, dim));
        let format =
            if is_storage { self.select_format(inst.args[0], texel) } else { ImageFormat::Unknown };
        let (image_type, texel_type) = self.declare_image_types(dim, texel, is_storage, format);
        let image = self.load_descriptor(binding, image_type, inst.args[0]);
        let rest = &inst.args[1..];
        // Only a sampled image that is not a buffer has mip levels.
        let level = (binding == binding::SAMPLED_IMAGES).then(|| self.writer().get_u32_constant(0));
        let mut operands = Words::from(&[image]);
        let opcode = match op {
            ImageOp::Size | ImageOp::StorageSize => {
                return Some(self.emit_size_query(image, level, inst));
            }
            ImageOp::Write => {
                let (coordinates, channels) = rest.split_at(dim.coordinate_count());
                let (coordinates, mut channels) =
                    (self.emit_vector(coordinates), self.emit_vector(channels));
                if texel == Texel::Int {
                    channels = self.emit_op(Spv::Bitcast, texel_type, &[channels]);
                }
                self.writer().require_capability(match format {
                    ImageFormat::Unknown => Capability::StorageImageWriteWithoutFormat,
                    _ => Capability::StorageImageExtendedFormats,
                });
                operands
                    .extend([coordinates, channels].into_iter().chain(self.get_storage_operands()));
                self.emit_void_op(Spv::ImageWrite, &operands);
                return None;
            }
            ImageOp::Read => {
                self.writer().require_capability(Capability::StorageImageReadWithoutFormat);
                operands.push(self.emit_vector(rest));
                operands.extend(self.get_storage_operands());
                Spv::ImageRead
            }
            ImageOp::Fetch => {
                operands.push(self.emit_vector(rest));
                operands
                    .extend(level.into_iter().flat_map(|level| [ImageOperands::LOD.bits(), level]));
                Spv::ImageFetch
            }
            ImageOp::Sample => {
                operands[0] = self.emit_sampled_image(image, image_type, inst);
                operands.extend([
                    self.emit_vector(&rest[1..]),
                    ImageOperands::LOD.bits(),
                    self.writer().get_constant(Type::F32, 0),
                ]);
                Spv::ImageSampleExplicitLod
            }
        };
        let (read, ty) = (self.emit_op(opcode, texel_type, &operands), self.get_result_type(inst));
        Some(if texel == Texel::Int { self.emit_op(Spv::Bitcast, ty, &[read]) } else { read })
    }

    fn emit_size_query(&mut self, image: Id, level: Option<Id>, inst: &Inst) -> Id {
        self.writer().require_capability(Capability::ImageQuery);
        let ty = self.get_result_type(inst);
        match level {
            Some(level) => self.emit_op(Spv::ImageQuerySizeLod, ty, &[image, level]),
            None => self.emit_op(Spv::ImageQuerySize, ty, &[image]),
        }
    }

    fn get_storage_operands(&self) -> Option<u32> {
        self.shader.is_synchronizing.then_some(ImageOperands::NON_PRIVATE_TEXEL.bits())
    }

    fn emit_vector(&mut self, components: &[Value]) -> Id {
        let (component, ids) = (self.body[components[0]].ty, self.get_value_ids(components));
        let ty = self.writer().get_type(component, components.len() as u8);
        self.emit_composite(ty, &ids)
    }

    /// The format that a storage image declares. `index` is its binding number if it needs one.
    fn select_format(&mut self, index: Value, texel: Texel) -> ImageFormat {
        if self.shader.target.features.write_without_format {
            return ImageFormat::Unknown;
        }
        self.writer().require_capability(Capability::StorageImageExtendedFormats);
        let position = self.body.as_constant(index).expect("image arguments are bound");
        let argument = self.shader.unit.image_bindings[position as usize].argument;
        let format = self.shader.storage_formats.iter().find(|entry| entry.0 == argument);
        convert_storage_format(format.map(|entry| entry.1), texel)
    }

    /// The types of an image and of its texels.
    fn declare_image_types(
        &mut self,
        dim: ImageDim,
        texel: Texel,
        is_storage: bool,
        format: ImageFormat,
    ) -> (Id, Id) {
        let writer = self.writer();
        let channel = match texel {
            Texel::Float => writer.get_scalar_type(Type::F32),
            Texel::Uint => writer.get_scalar_type(Type::I32),
            Texel::Int => writer.declare_interned(Spv::TypeInt, None, &[32, 1]),
        };
        let (shape, capabilities) = match dim {
            ImageDim::Buffer => {
                (Dim::DimBuffer, Some([Capability::SampledBuffer, Capability::ImageBuffer]))
            }
            ImageDim::D1 | ImageDim::D1Array => {
                (Dim::Dim1D, Some([Capability::Sampled1D, Capability::Image1D]))
            }
            ImageDim::D2 | ImageDim::D2Array => (Dim::Dim2D, None),
            ImageDim::D3 => (Dim::Dim3D, None),
        };
        capabilities
            .into_iter()
            .for_each(|pair| writer.require_capability(pair[usize::from(is_storage)]));
        let (depth, arrayed, multisampled) =
            (0, matches!(dim, ImageDim::D1Array | ImageDim::D2Array).into(), 0);
        let usage = if is_storage { 2 } else { 1 };
        let image = writer.declare_interned(
            Spv::TypeImage,
            None,
            &[channel, shape as u32, depth, arrayed, multisampled, usage, format as u32],
        );
        (image, writer.declare_interned(Spv::TypeVector, None, &[channel, 4]))
    }

    fn emit_sampled_image(&mut self, image: Id, image_type: Id, inst: &Inst) -> Id {
        let sampler_type = self.writer().declare_interned(Spv::TypeSampler, None, &[]);
        let sampler = self.load_descriptor(binding::SAMPLERS, sampler_type, inst.args[1]);
        let ty = self.writer().declare_interned(Spv::TypeSampledImage, None, &[image_type]);
        let both = self.emit_op(Spv::SampledImage, ty, &[image, sampler]);
        if !inst.args[..2].iter().all(|&index| self.is_uniform(index)) {
            self.writer().add_decoration(both, Decoration::NonUniform, &[]);
        }
        both
    }

    fn load_descriptor(&mut self, binding: u32, ty: Id, index: Value) -> Id {
        use Capability::*;
        if !self.shader.target.features.descriptor_indexing {
            let number = self.body.as_constant(index).expect("image arguments are bound") as u32;
            let variable = self.shader.get_variable(GlobalVariable::Descriptors {
                binding,
                ty,
                number: Some(number),
            });
            return self.emit_op(Spv::Load, ty, &[variable]);
        }
        let (dynamic, non_uniform) = match binding {
            binding::STORAGE_IMAGES => {
                (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing)
            }
            binding::UNIFORM_TEXEL_BUFFERS => {
                (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing)
            }
            binding::STORAGE_TEXEL_BUFFERS => {
                (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing)
            }
            _ => (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing),
        };
        self.writer().require_capability(dynamic);
        let (all, id) = (
            self.shader.get_variable(GlobalVariable::Descriptors { binding, ty, number: None }),
            self.get_value_id(index),
        );
        let pointer = self.writer().get_pointer_type(StorageClass::UniformConstant, ty);
        let pointer = self.emit_op(Spv::AccessChain, pointer, &[all, id]);
        let descriptor = self.emit_op(Spv::Load, ty, &[pointer]);
        if !self.is_uniform(index) {
            [ShaderNonUniform, non_uniform]
                .into_iter()
                .for_each(|capability| self.writer().require_capability(capability));
            [pointer, descriptor]
                .into_iter()
                .for_each(|id| self.writer().add_decoration(id, Decoration::NonUniform, &[]));
        }
        descriptor
    }
}

/// An access whose `texel` type does not match the format is undefined, and gets any valid format.
fn convert_storage_format(format: Option<crate::StorageFormat>, texel: Texel) -> ImageFormat {
    use ImageFormat::*;
    let by_channel_count = match (texel, format.map(|format| format.channel_type)) {
        (Texel::Float, Some(0)) => [R8Snorm, Rg8Snorm, Rgba8Snorm],
        (Texel::Float, Some(1)) => [R16Snorm, Rg16Snorm, Rgba16Snorm],
        (Texel::Float, Some(2)) => [R8, Rg8, Rgba8],
        (Texel::Float, Some(3)) => [R16, Rg16, Rgba16],
        (Texel::Float, Some(13)) => [R16f, Rg16f, Rgba16f],
        (Texel::Float, _) => [R32f, Rg32f, Rgba32f],
        (Texel::Int, Some(7)) => [R8i, Rg8i, Rgba8i],
        (Texel::Int, Some(8)) => [R16i, Rg16i, Rgba16i],
        (Texel::Int, _) => [R32i, Rg32i, Rgba32i],
        (Texel::Uint, Some(10)) => [R8ui, Rg8ui, Rgba8ui],
        (Texel::Uint, Some(11)) => [R16ui, Rg16ui, Rgba16ui],
        (Texel::Uint, _) => [R32ui, Rg32ui, Rgba32ui],
    };
    by_channel_count[format.map_or(2, |format| format.channel_count.ilog2() as usize)]
}
