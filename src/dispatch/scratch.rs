//! Bounds the scratch memory that holds a kernel's large private arrays.
//!
//! All dispatches of a launch share one buffer, so they are small and run one after another.

const MAX_SCRATCH_BYTES: u64 = 64 << 20;

/// Reduces `dispatch_extent` so that `item_bytes` for each work-item fit the limit, or to one group.
pub fn limit_dispatch_extent(
    dispatch_extent: [u64; 3],
    launch_extent: [u64; 3],
    local_size: [u64; 3],
    item_bytes: u64,
) -> [u64; 3] {
    let mut remaining_groups = MAX_SCRATCH_BYTES / item_bytes / local_size.iter().product::<u64>();
    std::array::from_fn(|axis| {
        let extent = dispatch_extent[axis].min(launch_extent[axis]);
        let group_count = extent.div_ceil(local_size[axis]).min(remaining_groups).max(1);
        remaining_groups /= group_count;
        group_count * local_size[axis]
    })
}
