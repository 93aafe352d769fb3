//! Splits a launch into Vulkan dispatches.
//!
//! Non-uniform groups form up to eight regions, each with a pipeline for its local size. A region
//! is split further where it exceeds the device's limit on group counts.

use super::grouping::{Grouping, NdRange, WorkGroupRules};
use super::local_arguments::{SelectedVariant, select_variant};
use super::pipelines::{CompiledVariant, KernelPipelines};
use super::scratch::limit_dispatch_extent;
use super::slices::Slicing;
use super::tuning::{LaunchClass, TunedLaunch};
use crate::error::{Error, Result};
use crate::layout::split_into_tiles;
use crate::scheduler::CommandContext;
use crate::vulkan::ResourceAccess;
use smallvec::SmallVec;
use std::array::from_fn;
use std::sync::Arc;
use vulcl_compiler::{DispatchParameter, ModRef, Shader, Signature, Variant};

/// The compiler assumes that the ids within a dispatch, including padding, are below 2^31.
const MAX_DISPATCH_SIZE: u64 = (1 << 31) - (1 << 20);
/// For one region. It allows 2^36 groups at Vulkan's minimum limits.
const MAX_DISPATCH_COUNT: u64 = 1 << 20;

pub struct DispatchPlan {
    pub range: NdRange,
    pub kernel: Arc<KernelPipelines>,
    coarsenable_axes: [bool; 2],
    enqueued_local_size: [u64; 3],
    regions: SmallVec<UniformRegion, 1>,
    /// The offset of each argument in [`DispatchValues::arguments`], then their total size.
    argument_offsets: Vec<usize>,
    /// The memory effects of all regions together.
    pub argument_effects: Vec<ModRef>,
    pub global_variable_effects: ModRef,
    pub unknown_pointer_effects: ModRef,
    pub image_handle_effects: ModRef,
    pub uses_printf: bool,
    /// The size of the buffer for large private arrays.
    pub scratch_bytes: u64,
    /// Whether it needs checked mode's table of allocations.
    pub uses_live_allocations: bool,
    /// Whether a new plan for the same launch may have faster variants.
    pub is_provisional: bool,
}

/// A box of work-items whose groups have the same size.
#[derive(Clone, Copy)]
struct RegionShape {
    origin: [u64; 3],
    extent: [u64; 3],
    local_size: [u64; 3],
}

struct UniformRegion {
    shape: RegionShape,
    variant: SelectedVariant,
    /// The maximum extent of one dispatch.
    dispatch_extent: [u64; 3],
    slicing: Option<Slicing>,
}

impl UniformRegion {
    fn get_scratch_bytes(&self) -> u64 {
        let item_bytes = self.variant.compiled.shader.scratch_bytes_per_item.into();
        self.dispatch_extent.into_iter().fold(item_bytes, u64::saturating_mul)
    }
}

/// The position of a pointer argument in its object, for checked mode.
#[derive(Clone, Copy, Default)]
pub struct ArgumentBounds {
    pub offset: u64,
    /// Zero for a null pointer, and for a pointer into no object.
    pub extent: u64,
}

/// The dispatch parameters that differ between the launches of one plan.
#[derive(Default)]
pub struct DispatchValues<'a> {
    /// The bytes of all arguments, at [`list_argument_offsets`].
    pub arguments: &'a [u8],
    /// By argument. Empty unless the program is checked.
    pub argument_bounds: &'a [ArgumentBounds],
    /// The index, device address and row pitch of each of [`Variant::mapped_images`].
    pub mapped_images: &'a [(u16, u64, u64)],
    /// These are device addresses.
    pub globals: u64,
    pub printf_buffer: u64,
    pub scratch_buffer: u64,
    pub violation_buffer: u64,
    pub live_allocations: u64,
}

/// The offset of each argument's bytes, then their total size.
pub fn list_argument_offsets(signature: &Signature) -> impl Iterator<Item = usize> {
    let sizes =
        signature.parameters.iter().map(|parameter| parameter.kind.argument_bytes() as usize);
    sizes.chain([0]).scan(0, |end, size| Some(std::mem::replace(end, *end + size)))
}

impl DispatchPlan {
    /// Compiles the variants that are missing. `base` holds the fields that depend on the arguments.
    pub fn new(
        kernel: &Arc<KernelPipelines>,
        range: &NdRange,
        base: &Variant,
    ) -> Result<DispatchPlan> {
        let rules = WorkGroupRules::new(kernel);
        let local_size = rules.resolve_local_size(range)?;
        let mut grouping = rules.choose_grouping(range, local_size, kernel.get_work_group_usage());
        let is_cpu = kernel.scheduler.device.adapter.policy().tunes_for_cpu;
        let max_private_bytes = kernel.scheduler.device.get_scratch_threshold();
        let private_bytes = kernel.get_resource_usage().private_bytes;
        let uses_scratch_memory = private_bytes > max_private_bytes;
        grouping.may_coarsen_x &= !uses_scratch_memory;
        let Grouping { has_bounds_guard, may_coarsen_x, may_coarsen_y, packed_width, .. } =
            grouping;
        let enqueued_local_size = grouping.get_enqueued_local_size();
        let mut base = Variant {
            uses_scratch_memory,
            has_bounds_guard,
            may_coarsen_x,
            may_coarsen_y,
            packed_width,
            ..base.clone()
        };
        let gpu = kernel.scheduler.gpu;
        if gpu.adapter.target().features.write_without_format {
            base.storage_formats.clear();
        }
        base.constant_parameters
            .push((DispatchParameter::SvmAddressOffset, gpu.get_svm_address_offset()?));
        let plan_region = |shape: RegionShape| {
            let RegionShape { origin, extent, local_size } = shape;
            let mut dispatch_extent: [u64; 3] = from_fn(|axis| {
                let max_groups =
                    (MAX_DISPATCH_SIZE / local_size[axis]).min(gpu.adapter.max_groups[axis].into());
                // A coarsened variant needs a multiple of four groups.
                (max_groups & !3) * local_size[axis]
            });
            if uses_scratch_memory {
                dispatch_extent =
                    limit_dispatch_extent(dispatch_extent, extent, local_size, private_bytes);
            }
            let dispatch_counts = (0..3).map(|axis| extent[axis].div_ceil(dispatch_extent[axis]));
            if dispatch_counts.fold(1, u64::saturating_mul) > MAX_DISPATCH_COUNT {
                return Err(Error::OutOfResources(format!(
                    "global_work_size {:?} with local size {local_size:?} needs more than {MAX_DISPATCH_COUNT} dispatches",
                    range.global
                )));
            }
            let mut variant =
                Variant { local_size: local_size.map(|size| size as u32), ..base.clone() };
            // A CPU masks every access under the guard, which is slow to compile and to run.
            variant.fills_work_groups = has_bounds_guard
                && !may_coarsen_x
                && is_cpu
                && (0..3).all(|axis| extent[axis].is_multiple_of(local_size[axis]));
            let slicing = Slicing::new(gpu.adapter, extent, local_size);
            for axis in 0..3 {
                let is_sliced = slicing.is_some_and(|slicing| slicing.axis == axis);
                let starts_at_zero =
                    origin[axis] == 0 && !is_sliced && extent[axis] <= dispatch_extent[axis];
                let has_no_offset = range.offset[axis] == 0;
                let constants = list_axis_constants(
                    axis as u8,
                    enqueued_local_size[axis],
                    starts_at_zero,
                    has_no_offset,
                );
                variant.constant_parameters.extend(constants);
            }
            Ok(UniformRegion {
                shape,
                variant: select_variant(kernel, &variant)?,
                dispatch_extent,
                slicing,
            })
        };
        let regions = split_uniform_regions(range.global, grouping)
            .map(plan_region)
            .collect::<Result<_>>()?;
        Ok(DispatchPlan::from_regions(kernel, range, grouping, regions))
    }

    fn from_regions(
        kernel: &Arc<KernelPipelines>,
        range: &NdRange,
        grouping: Grouping,
        regions: SmallVec<UniformRegion, 1>,
    ) -> DispatchPlan {
        let signature = &kernel.signature;
        let shaders = || regions.iter().map(|region| &region.variant.compiled.shader);
        let merge_effects = |get_effects: &dyn Fn(&Shader) -> ModRef| ModRef {
            reads: shaders().any(|shader| get_effects(shader).reads),
            writes: shaders().any(|shader| get_effects(shader).writes),
        };
        let uses_parameter = |parameter| {
            shaders().flat_map(|shader| &shader.layout.fields).any(|field| field.value == parameter)
        };
        DispatchPlan {
            range: *range,
            kernel: kernel.clone(),
            coarsenable_axes: grouping.coarsenable_axes,
            enqueued_local_size: grouping.get_enqueued_local_size(),
            argument_offsets: list_argument_offsets(signature).collect(),
            argument_effects: (0..signature.parameters.len())
                .map(|index| merge_effects(&|shader| shader.argument_effects[index]))
                .collect(),
            global_variable_effects: merge_effects(&|shader| shader.global_variable_effects),
            unknown_pointer_effects: merge_effects(&|shader| shader.unknown_pointer_effects),
            image_handle_effects: merge_effects(&|shader| shader.image_handle_effects),
            scratch_bytes: regions.iter().map(UniformRegion::get_scratch_bytes).max().unwrap_or(0),
            uses_printf: uses_parameter(DispatchParameter::PrintfBuffer),
            uses_live_allocations: uses_parameter(DispatchParameter::LiveAllocations),
            is_provisional: regions.iter().any(|region| region.variant.is_provisional),
            regions,
        }
    }

    /// A variant of the first and largest region that is specialized for `arguments`, if one is
    /// compiled.
    pub fn select_specialization(&self, arguments: &[u8]) -> Result<Option<Arc<CompiledVariant>>> {
        let Some(region) = self.regions.first() else { return Ok(None) };
        let (general, shader) = (&region.variant.compiled, &region.variant.compiled.shader);
        if shader.specializable_arguments.is_empty() || self.is_provisional {
            return Ok(None);
        }
        let read_value = |&index: &u16| {
            let offsets = &self.argument_offsets[usize::from(index)..];
            let (bytes, mut bits) = (&arguments[offsets[0]..offsets[1]], [0; 8]);
            bits[..bytes.len()].copy_from_slice(bytes);
            (index, u64::from_le_bytes(bits))
        };
        let values: SmallVec<_, 8> =
            shader.specializable_arguments.iter().map(read_value).collect();
        general.select_specialization(&self.kernel, &values)
    }

    /// The name of the object with this `id` in a memory violation.
    pub fn get_object_name(&self, id: u32) -> &str {
        let mut objects =
            self.regions.iter().flat_map(|region| &region.variant.compiled.shader.object_names);
        objects.find(|object| object.0 == id).map_or("an object", |object| &object.1)
    }

    /// Records the dispatches, which together make `accesses`. The caller retains the plan and
    /// `specialized`, the result of [`Self::select_specialization`] for `values`.
    pub fn record_dispatches(
        &self,
        commands: &mut CommandContext,
        specialized: Option<&Arc<CompiledVariant>>,
        values: &DispatchValues,
        accesses: &[ResourceAccess],
    ) -> Result<()> {
        let Some(region) = self.regions.first() else { return Ok(()) };
        let incumbent = specialized.unwrap_or(&region.variant.compiled);
        let record = |commands: &mut CommandContext, first_variant: &Arc<CompiledVariant>| {
            self.record_regions(commands, first_variant, values, accesses)
        };
        if self.regions.len() > 1
            || self.is_provisional
            || !region.variant.compiled.shader.is_tunable
        {
            return record(commands, incumbent);
        }
        let item_count = self.range.count_work_items();
        let class =
            LaunchClass { size_class: item_count.ilog(4), coarsenable_axes: self.coarsenable_axes };
        TunedLaunch { kernel: &self.kernel, incumbent, class, item_count }.record(commands, record)
    }

    fn record_regions(
        &self,
        commands: &mut CommandContext,
        first_variant: &Arc<CompiledVariant>,
        values: &DispatchValues,
        accesses: &[ResourceAccess],
    ) -> Result<()> {
        let planned = self.regions.iter().map(|region| &region.variant.compiled);
        let variants = [first_variant].into_iter().chain(planned.skip(1));
        variants.clone().try_for_each(|compiled| compiled.force_jit_compile(commands))?;
        let mut is_first = true;
        for (region, compiled) in self.regions.iter().zip(variants) {
            let CompiledVariant { pipeline, shader, duration, .. } = &**compiled;
            let (layout, [factor_x, factor_y]) =
                (&shader.layout, shader.coarsening_factor.map(u64::from));
            let RegionShape { origin: region_origin, extent, local_size } = region.shape;
            let group_extent = [local_size[0] * factor_x, local_size[1] * factor_y, local_size[2]];
            let get_descriptor_index = |argument: u16| {
                let handle = &values.arguments[self.argument_offsets[usize::from(argument)]..];
                u16::from_le_bytes([handle[0], handle[1]])
            };
            let images = pipeline.create_image_set(get_descriptor_index)?.map(Arc::new);
            let mut record_slice = |commands: &mut CommandContext,
                                    slice_origin: [u64; 3],
                                    extent| {
                for (origin, extent) in split_into_tiles(extent, region.dispatch_extent) {
                    let origin =
                        from_fn(|axis| region_origin[axis] + slice_origin[axis] + origin[axis]);
                    let mut constants: SmallVec<u8, 256> =
                        SmallVec::from_elem(0, layout.bytes as usize);
                    for field in &layout.fields {
                        let bytes = &mut constants[field.offset as usize..][..field.bytes as usize];
                        self.write_parameter(bytes, field.value, values, origin, extent);
                    }
                    let spilled = layout
                        .indirect
                        .then(|| commands.scheduler.allocate_constants(&constants))
                        .transpose()?;
                    let needs_barrier = std::mem::take(&mut is_first) || self.scratch_bytes > 0;
                    commands.record_part(accesses, needs_barrier, |recording| {
                        if let Some(allocation) = spilled {
                            constants =
                                SmallVec::from(&allocation.get_device_address().to_le_bytes());
                            recording.retain_staging(allocation, layout.bytes.into());
                        }
                        let group_counts =
                            from_fn(|axis| extent[axis].div_ceil(group_extent[axis]));
                        recording.add_estimated_work(
                            duration,
                            group_counts.into_iter().fold(1, u64::saturating_mul),
                        );
                        if let Some(images) = &images {
                            recording.encoder.bind_images(pipeline, images);
                            recording.resources.push(images.clone());
                        }
                        recording.dispatch(
                            pipeline,
                            &constants,
                            group_counts.map(|count| count as u32),
                        );
                    })?;
                }
                Ok(())
            };
            match region.slicing {
                Some(slicing) => slicing.record_slices(
                    commands,
                    duration,
                    [extent, group_extent],
                    record_slice,
                )?,
                None => record_slice(commands, [0; 3], extent)?,
            }
        }
        Ok(())
    }

    /// Writes `parameter` for the dispatch of `extent` work-items from `origin`.
    fn write_parameter(
        &self,
        bytes: &mut [u8],
        parameter: DispatchParameter,
        values: &DispatchValues,
        origin: [u64; 3],
        extent: [u64; 3],
    ) {
        let (range, local, index) = (&self.range, self.enqueued_local_size, usize::from);
        let find_image = |argument| {
            let image = values.mapped_images.iter().find(|image| image.0 == argument);
            image.expect("the variant's mapped images are bound")
        };
        let value = match parameter {
            DispatchParameter::Argument(argument, offset) => {
                let start = self.argument_offsets[usize::from(argument)] + usize::from(offset);
                return bytes.copy_from_slice(&values.arguments[start..][..bytes.len()]);
            }
            DispatchParameter::WorkDim => range.dimensions.into(),
            DispatchParameter::BaseGlobalId(axis) => {
                range.offset[index(axis)] + origin[index(axis)]
            }
            DispatchParameter::BaseGroupId(axis) => origin[index(axis)] / local[index(axis)],
            DispatchParameter::DispatchSize(axis) => extent[index(axis)],
            DispatchParameter::GlobalOffset(axis) => range.offset[index(axis)],
            DispatchParameter::GlobalSize(axis) => range.global[index(axis)],
            DispatchParameter::GroupCount(axis) => {
                range.global[index(axis)].div_ceil(local[index(axis)])
            }
            DispatchParameter::EnqueuedLocalSize(axis) => local[index(axis)],
            DispatchParameter::Globals => values.globals,
            DispatchParameter::ScratchBuffer => values.scratch_buffer,
            DispatchParameter::PrintfBuffer => values.printf_buffer,
            DispatchParameter::ArgumentOffset(argument) => {
                values.argument_bounds[usize::from(argument)].offset
            }
            DispatchParameter::ArgumentExtent(argument) => {
                values.argument_bounds[usize::from(argument)].extent
            }
            DispatchParameter::ImageAddress(argument) => find_image(argument).1,
            DispatchParameter::ImageRowPitch(argument) => find_image(argument).2,
            DispatchParameter::ViolationBuffer => values.violation_buffer,
            DispatchParameter::LiveAllocations => values.live_allocations,
            DispatchParameter::SvmAddressOffset => {
                unreachable!("it is a constant in every variant")
            }
        };
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    }
}

fn split_uniform_regions(
    global: [u64; 3],
    grouping: Grouping,
) -> impl Iterator<Item = RegionShape> {
    let remainders: [u64; 3] =
        from_fn(
            |axis| if grouping.has_bounds_guard { 0 } else { global[axis] % grouping.local[axis] },
        );
    // Each bit of `axis_mask` selects the remainder on one axis.
    let shapes = (0..8).map(move |axis_mask| {
        let mut shape = RegionShape { origin: [0; 3], extent: global, local_size: grouping.local };
        for axis in 0..3 {
            shape.extent[axis] -= remainders[axis];
            if axis_mask >> axis & 1 != 0 {
                shape.origin[axis] = std::mem::replace(&mut shape.extent[axis], remainders[axis]);
                shape.local_size[axis] = remainders[axis];
            }
        }
        shape
    });
    shapes.filter(|shape| !shape.extent.contains(&0))
}

/// The parameters on `axis` that are the same in all dispatches of a region.
fn list_axis_constants(
    axis: u8,
    enqueued_local_size: u64,
    starts_at_zero: bool,
    has_no_offset: bool,
) -> impl Iterator<Item = (DispatchParameter, u64)> {
    let candidates = [
        (DispatchParameter::GlobalOffset(axis), has_no_offset),
        (DispatchParameter::BaseGroupId(axis), starts_at_zero),
        (DispatchParameter::BaseGlobalId(axis), starts_at_zero && has_no_offset),
    ];
    let zeros =
        candidates.into_iter().filter_map(|(parameter, is_zero)| is_zero.then_some((parameter, 0)));
    zeros.chain([(DispatchParameter::EnqueuedLocalSize(axis), enqueued_local_size)])
}
