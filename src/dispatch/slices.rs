//! Splits a long launch into slices, each in its own submission, on a device with a watchdog.
//!
//! A kernel that has never run starts with a small slice. The caller waits for the first few, each
//! of which refines the estimate that sizes the next.

use crate::error::Result;
use crate::scheduler::{CommandContext, DurationEstimate};
use crate::vulkan::Adapter;

/// A launch of at most this many groups for each compute unit is never split.
const MIN_GROUPS_PER_UNIT: u64 = 4;
/// The first measurement includes one-time costs, such as compilation.
const MAX_CALIBRATION_SLICES: u32 = 3;
/// A coarsened variant needs a multiple of four groups.
const GROUP_MULTIPLE: u64 = 4;

#[derive(Clone, Copy)]
pub struct Slicing {
    /// The axis with the most groups.
    pub axis: usize,
    /// The work-items on that axis of the thinnest slice.
    step: u64,
    min_group_count: u64,
}

impl Slicing {
    /// `None` if a launch of this shape is always one slice.
    pub fn new(adapter: &Adapter, extent: [u64; 3], local_size: [u64; 3]) -> Option<Slicing> {
        let counts: [u64; 3] = std::array::from_fn(|axis| extent[axis].div_ceil(local_size[axis]));
        let axis = (0..3).max_by_key(|&axis| counts[axis])?;
        let min_group_count = MIN_GROUPS_PER_UNIT * u64::from(adapter.properties.compute_units);
        let is_large = counts.into_iter().fold(1, u64::saturating_mul) > min_group_count;
        (adapter.has_watchdog && is_large && counts[axis] > GROUP_MULTIPLE).then(|| Slicing {
            axis,
            step: GROUP_MULTIPLE * local_size[axis],
            min_group_count,
        })
    }

    /// Calls `record` with the origin and extent of each slice of `extent`. `duration` counts groups
    /// that cover `group_extent` work-items.
    pub fn record_slices(
        self,
        commands: &mut CommandContext,
        duration: &DurationEstimate,
        [extent, group_extent]: [[u64; 3]; 2],
        mut record: impl FnMut(&mut CommandContext, [u64; 3], [u64; 3]) -> Result<()>,
    ) -> Result<()> {
        let (axis, mut origin, mut slice) = (self.axis, [0; 3], extent);
        slice[axis] = self.step;
        let counts = (0..3).map(|axis| slice[axis].div_ceil(group_extent[axis]));
        let groups_per_step = counts.fold(1, u64::saturating_mul);
        let is_first_run = duration.count_units_in_budget().is_none();
        for slice_index in 0.. {
            // The estimate stays unknown while recording a command buffer.
            let default = if slice_index == 0 { self.min_group_count } else { u64::MAX };
            let group_count =
                duration.count_units_in_budget().unwrap_or(default).max(self.min_group_count);
            let length = group_count.div_ceil(groups_per_step).saturating_mul(self.step);
            slice[axis] = length.min(extent[axis] - origin[axis]);
            record(commands, origin, slice)?;
            origin[axis] += slice[axis];
            if origin[axis] == extent[axis] {
                break;
            }
            log::debug!(
                "submitting a slice of {slice:?} work-items, to stay within the watchdog's timeout"
            );
            match is_first_run && slice_index < MAX_CALIBRATION_SLICES {
                true => commands.wait()?,
                false => commands.submit()?,
            }
        }
        Ok(())
    }
}
