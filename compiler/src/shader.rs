//! The interface to the runtime: the variant that it requests for a launch, and the resulting
//! shader.

use serde::{Deserialize, Serialize};
use vulcl_ir::{DispatchParameter, ParameterKind, Signature, Type, TypedOperation};

/// What is known of a kernel without compiling it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelResourceUsage {
    /// The size of its `local` variables, without `local` arguments.
    pub local_bytes: u64,
    /// An upper bound of the private memory of one work-item.
    pub private_bytes: u64,
    pub uses_subgroups: bool,
}

/// How a kernel uses its work-groups, after dead code elimination.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct WorkGroupUsage {
    /// Whether it can observe the work-group shape. If not, any local size gives the same result.
    pub depends_on_work_group_shape: bool,
    /// Whether the work-items of a group share local memory, barriers or sub-group operations.
    pub uses_work_group_communication: bool,
    /// Whether a work-item might poll memory until another changes it.
    pub may_spin_wait: bool,
    /// Whether each further variant would take long to compile, and gain little.
    pub exceeds_instruction_threshold: bool,
    pub has_loops: bool,
}

/// See [`Variant::uses_scratch_memory`].
pub const MAX_PRIVATE_ARRAY_BYTES: u32 = 4096;

/// The bit of an image's handle that selects software sampling.
pub const SOFTWARE_SAMPLING_BIT: u64 = 1 << 31;

/// The properties of a launch that are compiled into a shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub local_size: [u32; 3],
    /// The size in bytes of each `local` argument, in order.
    pub local_argument_sizes: Vec<u32>,
    /// Whether work-items beyond [`DispatchParameter::DispatchSize`] return immediately. Only for
    /// kernels that do not depend on the work-group shape, and for packed work-groups.
    pub has_bounds_guard: bool,
    /// Whether each dispatch consists of whole work-groups, so that the bounds guard can be omitted.
    /// Never set with `may_coarsen_x`.
    pub fills_work_groups: bool,
    /// Whether private arrays above [`MAX_PRIVATE_ARRAY_BYTES`] are kept in a scratch buffer.
    pub uses_scratch_memory: bool,
    /// The width of the program's groups, where each of the shader's holds several side by side.
    pub packed_width: Option<u32>,
    /// Whether every buffer argument is aligned to 16 bytes.
    pub aligned_buffers: bool,
    /// Whether no two buffer arguments overlap, nor any with a buffer behind an image argument.
    pub distinct_buffers: bool,
    /// The indices of the image arguments that lack [`SOFTWARE_SAMPLING_BIT`].
    pub hardware_sampled_images: Vec<u16>,
    /// The formats of the writable image arguments, for a device whose shaders must name them.
    pub storage_formats: Vec<(u16, StorageFormat)>,
    pub mapped_images: Vec<MappedImage>,
    /// Whether the launch is large enough for thread coarsening. Without a bounds guard, each
    /// dispatch has a multiple of four work-groups on axis 0. Never set with `packed_width`.
    pub may_coarsen_x: bool,
    /// The same for axis 1.
    pub may_coarsen_y: bool,
    pub code_options: CodeOptions,
    /// Dispatch parameters with known values, such as zero offsets or a sampler's bits. An argument
    /// is given whole, at offset 0, and has at most eight bytes. `WorkDim` is never among them,
    /// since optimization barriers are built from it.
    pub constant_parameters: Vec<(DispatchParameter, u64)>,
    /// The values of some [`Shader::specializable_arguments`]. They change no bit of any result.
    pub specialized_arguments: Vec<(u16, u64)>,
    /// The operations that failed the device's self-test, for which the library's are used.
    pub replaced_operations: Vec<TypedOperation>,
    /// The operations whose results are corrupted, to test the self-test.
    pub faulty_operations: Vec<TypedOperation>,
}

/// Overrides of the optimizer's heuristics, for a shader that [`Shader::is_tunable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodeOptions {
    /// It is used if it is legal and fits the device's resources. Otherwise nothing is coarsened.
    pub coarsening_factor: Option<[u32; 2]>,
    /// Scales the limits of partial unrolling. Zero disables it.
    pub unroll_multiplier: Option<u8>,
}

/// The layout of an image's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StorageFormat {
    /// The `cl_channel_type`, minus `CL_SNORM_INT8`.
    pub channel_type: u8,
    /// 1, 2 or 4.
    pub channel_count: u8,
}

/// A 2D image argument whose pixels are at [`DispatchParameter::ImageAddress`], in less than 2 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MappedImage {
    pub argument: u16,
    /// 1, 2 or 4.
    pub channel_count: u8,
    /// Whether its channels are `CL_UNORM_INT8`, and not `CL_FLOAT`.
    pub is_normalized: bool,
    pub is_bgra: bool,
}

impl MappedImage {
    pub fn get_pixel_bytes(self) -> u8 {
        self.channel_count * if self.is_normalized { 1 } else { 4 }
    }
}

/// One descriptor for an image argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageBinding {
    pub argument: u16,
    /// The array of [`vulcl_ir::binding`] whose descriptor type it has.
    pub array: u32,
}

/// A compute shader whose entry point is `main`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    pub spirv: Vec<u32>,
    pub layout: ParameterLayout,
    /// The size of the hardware's sub-groups that the code assumes, if it uses any.
    pub subgroup_size: Option<u32>,
    /// The work-items that a thread runs on axes 0 and 1.
    pub coarsening_factor: [u32; 2],
    /// The integer arguments whose values would likely make it faster.
    pub specializable_arguments: Vec<u16>,
    /// Whether all [`CodeOptions`] give the same bits, and each is quick to compile.
    pub is_tunable: bool,
    /// How it uses the buffer behind each argument. Images go by their access qualifier.
    pub argument_effects: Vec<ModRef>,
    /// How it uses the program-scope variables.
    pub global_variable_effects: ModRef,
    /// How it uses global memory through pointers of unknown provenance.
    pub unknown_pointer_effects: ModRef,
    /// How it uses images that are not its arguments, through their handles.
    pub image_handle_effects: ModRef,
    /// Whether it needs descriptor set 0.
    pub uses_images: bool,
    /// The size of [`DispatchParameter::ScratchBuffer`] for each work-item of a dispatch.
    pub scratch_bytes_per_item: u32,
    /// Without descriptor indexing, the contents of descriptor set 0 by binding number.
    pub image_bindings: Vec<ImageBinding>,
    /// The [`Operation::principal_type`] of each of its operations, without duplicates.
    pub operation_types: Vec<Type>,
    /// In checked mode, the names of the objects that its violations can mention, by their ids.
    pub object_names: Vec<(u32, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModRef {
    pub reads: bool,
    pub writes: bool,
}

/// The layout of the dispatch parameters that a shader uses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ParameterLayout {
    pub fields: Vec<ParameterField>,
    /// The size of the block of values, a multiple of four.
    pub bytes: u32,
    /// Whether the block is in memory, aligned to 16, with its device address as the only push
    /// constant. Otherwise the block is the push constants.
    pub indirect: bool,
}

/// The little-endian bytes of one value. An argument appears whole, as `Argument(index, 0)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ParameterField {
    pub value: DispatchParameter,
    pub offset: u32,
    pub bytes: u32,
}

impl Variant {
    /// The size and alignment of the `local` argument at this index.
    pub(crate) fn get_local_argument_layout(
        &self,
        signature: &Signature,
        index: u16,
    ) -> (u64, u32) {
        let aligns = signature.parameters[..=index.into()].iter().filter_map(|parameter| {
            match parameter.kind {
                ParameterKind::Local { align } => Some(align),
                _ => None,
            }
        });
        let (local_index, align) = aligns.enumerate().last().expect("the argument is local");
        (self.local_argument_sizes.get(local_index).copied().unwrap_or(0).into(), align.max(16))
    }

    /// The bits of a dispatch parameter, or of a part of an argument, if they are known.
    pub(crate) fn get_constant_bits(&self, value: DispatchParameter) -> Option<u64> {
        let (whole, offset) = value.split_offset();
        self.constant_parameters
            .iter()
            .find(|(known, _)| *known == whole)?
            .1
            .checked_shr(offset * 8)
    }
}

impl ParameterLayout {
    /// The push constants of a one-dimensional kernel whose `arguments` have 64 bits each. The
    /// first is a device address.
    pub fn encode_arguments(&self, arguments: &[u64]) -> Vec<u8> {
        let mut constants = vec![0; self.bytes as usize];
        for field in &self.fields {
            let value = match field.value {
                DispatchParameter::Argument(index, _) => arguments[usize::from(index)],
                // Workarounds need a value that is not zero, and a readable address.
                DispatchParameter::WorkDim => 1,
                DispatchParameter::Globals => arguments[0],
                _ => 0,
            };
            let length = field.bytes as usize;
            constants[field.offset as usize..][..length]
                .copy_from_slice(&value.to_le_bytes()[..length]);
        }
        constants
    }
}
