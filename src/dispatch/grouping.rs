//! Validates the local size of a launch, and chooses the work-group shape that the shader uses.

use super::KernelPipelines;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::vulkan::DeviceKind;
use vulcl_compiler::{Signature, WorkGroupUsage};

/// The work-items of a launch. Unused axes have size 1 and offset 0. A zero size runs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

/// The work-group size where the driver chooses it.
const DEFAULT_GROUP_SIZE: u64 = 256;
/// A launch with fewer work-items uses [`SMALL_GROUP_SIZE`], to occupy more compute units.
const SMALL_LAUNCH_SIZE: u64 = 32 << 10;
const SMALL_GROUP_SIZE: u64 = 64;
/// For kernels above the instruction threshold. It leaves each thread the maximum of registers.
const LARGE_KERNEL_GROUP_SIZE: u64 = 128;
/// The launch sizes that saturate a device after thread coarsening on axis 0, and on axis 1 too.
const MIN_COARSENED_LAUNCH_SIZES: [u64; 2] = [1 << 20, 2 << 20];

#[derive(Clone, Copy, Default)]
pub struct Grouping {
    /// The local size of the shader.
    pub local: [u64; 3],
    /// Whether the last groups are padded with work-items that return immediately.
    pub has_bounds_guard: bool,
    /// The axes on which thread coarsening is legal. The two flags below also require that it is
    /// likely to be faster.
    pub coarsenable_axes: [bool; 2],
    pub may_coarsen_x: bool,
    pub may_coarsen_y: bool,
    /// The width of the application's groups, if each group of the shader contains several.
    pub packed_width: Option<u32>,
}

impl NdRange {
    pub(super) fn count_work_items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }
}

impl Grouping {
    /// The local size that the kernel observes.
    pub fn get_enqueued_local_size(&self) -> [u64; 3] {
        [self.packed_width.map_or(self.local[0], u64::from), self.local[1], self.local[2]]
    }
}

/// The constraints on the work-groups of one kernel on one device.
pub struct WorkGroupRules<'a> {
    device: &'a Device,
    signature: &'a Signature,
    /// `CL_KERNEL_WORK_GROUP_SIZE`.
    pub max_group_size: u32,
}

impl WorkGroupRules<'_> {
    pub fn new(kernel: &KernelPipelines) -> WorkGroupRules<'_> {
        let device = kernel.scheduler.device;
        let mut max_group_size = device.properties().max_work_group_size;
        if kernel.get_resource_usage().uses_subgroups {
            let size = device.features().get_hardware_subgroup_size(&kernel.signature).unwrap_or(1);
            max_group_size =
                max_group_size.min(device.adapter.max_subgroup_count.saturating_mul(size));
        }
        WorkGroupRules { device, signature: &kernel.signature, max_group_size }
    }

    /// Validates the local size of `range`, or chooses one if it has none.
    pub fn resolve_local_size(&self, range: &NdRange) -> Result<[u64; 3]> {
        let (signature, axis_limits) = (self.signature, self.device.properties().max_local_size);
        let max_group_size = u64::from(self.max_group_size);
        let required = signature.required_local_size.map(|size| size.map(u64::from));
        let subgroup_size =
            u64::from(self.device.features().get_subgroup_size(signature).unwrap_or(1));
        let required_subgroups = signature.required_subgroups.map(u64::from);
        let implied = required.or(required_subgroups.map(|count| [count * subgroup_size, 1, 1]));
        let Some(local) = range.local.or(implied) else {
            return Ok(choose_dividing_size(
                range.global,
                max_group_size.min(DEFAULT_GROUP_SIZE),
                axis_limits,
            ));
        };
        let reject = |reason: String| {
            Err(Error::WorkGroupSize(format!(
                "local_work_size {local:?} of kernel '{}' {reason}",
                signature.name
            )))
        };
        if let Some(required) = required.filter(|&required| required != local) {
            return reject(format!("does not match its reqd_work_group_size {required:?}"));
        }
        if let Some(axis) = (0..3).find(|&axis| local[axis] > axis_limits[axis].into()) {
            return Err(Error::WorkItemSize { axis, size: local[axis], limit: axis_limits[axis] });
        }
        let group_size: u64 = local.iter().product();
        if !(1..=max_group_size).contains(&group_size) {
            return reject(format!(
                "has {group_size} work-items, but must have from 1 to CL_KERNEL_WORK_GROUP_SIZE ({max_group_size})"
            ));
        }
        let subgroup_count = group_size.div_ceil(subgroup_size);
        if let Some(required) = required_subgroups.filter(|&count| count != subgroup_count) {
            return reject(format!("has {subgroup_count} sub-groups, but {required} are required"));
        }
        if signature.uniform_groups && !is_uniform(local, range.global) {
            return reject(format!("does not divide global_work_size {:?}", range.global));
        }
        Ok(local)
    }

    /// If the kernel cannot observe its groups, a local size is kept only if it is efficient on the
    /// device. All other launches then share a few variants.
    pub(super) fn choose_grouping(
        &self,
        range: &NdRange,
        local: [u64; 3],
        usage: WorkGroupUsage,
    ) -> Grouping {
        let grouping = if usage.depends_on_work_group_shape {
            self.choose_observable_grouping(range, local, usage)
        } else {
            let is_explicit = range.local.is_some() || self.signature.required_local_size.is_some();
            let local = self.choose_local_size(range, is_explicit.then_some(local), usage);
            Grouping { local, has_bounds_guard: true, ..Grouping::default() }
        };
        let is_coarsenable = |axis: usize| {
            let (size, coarsened_size) = (range.global[axis], 4 * grouping.local[axis]);
            match grouping.has_bounds_guard {
                true => size >= coarsened_size,
                false => size.is_multiple_of(coarsened_size),
            }
        };
        let is_x_coarsenable = !usage.exceeds_instruction_threshold
            && grouping.packed_width.is_none()
            && is_coarsenable(0);
        let coarsenable_axes = [is_x_coarsenable, is_x_coarsenable && is_coarsenable(1)];
        // In loops without shared tiles, coarsening saves more loads than it loses threads.
        let shares_loads = usage.has_loops && !usage.uses_work_group_communication;
        let [may_coarsen_x, may_coarsen_y] = std::array::from_fn(|axis| {
            let min_size = MIN_COARSENED_LAUNCH_SIZES[if shares_loads { 0 } else { axis }];
            coarsenable_axes[axis]
                && (range.count_work_items() >= min_size
                    || self.device.adapter.policy().simulates_discrete)
        });
        Grouping { coarsenable_axes, may_coarsen_x, may_coarsen_y, ..grouping }
    }

    fn choose_observable_grouping(
        &self,
        range: &NdRange,
        local: [u64; 3],
        usage: WorkGroupUsage,
    ) -> Grouping {
        let (group_size, properties) = (local.iter().product::<u64>(), self.device.properties());
        // A few groups run concurrently as they are, whereas packed ones serialize where they diverge.
        let fills_device = properties.kind == DeviceKind::Cpu
            || range.count_work_items() / group_size > properties.compute_units.into();
        let wastes_lanes = 2 * group_size <= properties.simd_width.into()
            && range.global[0] > local[0]
            && fills_device;
        let can_pack = !usage.uses_work_group_communication
            && !usage.may_spin_wait
            && is_uniform(local, range.global);
        if wastes_lanes && can_pack {
            pack_groups(local)
        } else {
            Grouping { local, ..Grouping::default() }
        }
    }

    /// For a kernel that cannot observe its groups. Above the instruction threshold, all 1D sizes
    /// map to one, so that an autotuner's trials share a pipeline.
    ///
    /// A kernel that may spin-wait keeps groups that do not fill sub-groups: within one sub-group,
    /// the holder of a lock may never run while another lane spins.
    fn choose_local_size(
        &self,
        range: &NdRange,
        explicit_size: Option<[u64; 3]>,
        usage: WorkGroupUsage,
    ) -> [u64; 3] {
        let properties = self.device.properties();
        let should_keep = |&[width, height, depth]: &[u64; 3]| {
            let group_size = width * height * depth;
            match properties.kind {
                DeviceKind::Cpu => usage.may_spin_wait,
                _ if group_size.is_multiple_of(properties.simd_width.into()) => {
                    !usage.exceeds_instruction_threshold || group_size > width
                }
                _ => usage.may_spin_wait && range.count_work_items() > 1,
            }
        };
        let group_size = match range.count_work_items() {
            // More launches are multiples of this size, and so need no bounds guard.
            _ if usage.exceeds_instruction_threshold
                && self.device.adapter.policy().tunes_for_cpu =>
            {
                SMALL_GROUP_SIZE
            }
            _ if usage.exceeds_instruction_threshold => LARGE_KERNEL_GROUP_SIZE,
            ..SMALL_LAUNCH_SIZE => SMALL_GROUP_SIZE,
            _ => DEFAULT_GROUP_SIZE,
        };
        let group_size = group_size.min(properties.max_work_group_size.into());
        explicit_size
            .filter(should_keep)
            .unwrap_or_else(|| choose_padded_size(range.global, group_size))
    }
}

/// Combines several small groups along axis 0 into one group of the shader.
fn pack_groups([width, height, depth]: [u64; 3]) -> Grouping {
    let group_count = SMALL_GROUP_SIZE.div_ceil(width * height * depth);
    let local = [group_count * width, height, depth];
    Grouping {
        local,
        has_bounds_guard: true,
        packed_width: Some(width as u32),
        ..Grouping::default()
    }
}

fn is_uniform(local: [u64; 3], global: [u64; 3]) -> bool {
    (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
}

/// The largest local size of at most `max_group_size` that divides `global`, greedily from axis 0.
fn choose_dividing_size(
    global: [u64; 3],
    mut max_group_size: u64,
    axis_limits: [u32; 3],
) -> [u64; 3] {
    std::array::from_fn(|axis| {
        let max_size = max_group_size.min(axis_limits[axis].into());
        let size =
            (1..=max_size).rfind(|&size| global[axis].max(1).is_multiple_of(size)).unwrap_or(1);
        max_group_size /= size;
        size
    })
}

/// The shape of `group_size` work-items, out of a few that are within Vulkan's minimum limits, that
/// needs little padding for this global size.
fn choose_padded_size([width, height, depth]: [u64; 3], group_size: u64) -> [u64; 3] {
    let x = match width {
        _ if height == 1 && depth == 1 || height < 8 && depth < 8 && width >= group_size => {
            group_size
        }
        17.. => 32,
        3.. => 8,
        _ => 1,
    };
    let row_count = group_size / x;
    if depth > height && 2 * height <= row_count {
        [x, 1, row_count.min(64)]
    } else {
        [x, row_count.min(128), 1]
    }
}
