//! Hazard detection within a command buffer. Two accesses conflict if they overlap and at least
//! one is a write.

use rustc_hash::FxHashMap;
use std::ops::Range;

/// One memory access of a command.
#[derive(Clone, Debug)]
pub struct ResourceAccess {
    /// The identity of the allocation, or `None` if the access may reach any memory.
    pub allocation: Option<usize>,
    pub range: Range<u64>,
    pub writes: bool,
}

impl ResourceAccess {
    /// An access through a pointer of unknown provenance.
    pub fn unknown(writes: bool) -> ResourceAccess {
        ResourceAccess { allocation: None, range: 0..u64::MAX, writes }
    }

    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        range.start < self.range.end && self.range.start < range.end
    }
}

/// The accesses since the last barrier. Each pair holds the value for reads, then for writes.
#[derive(Default)]
pub struct HazardTracker {
    /// The ranges that enclose the accesses to each allocation.
    ranges: FxHashMap<usize, [Range<u64>; 2]>,
    has_any_access: [bool; 2],
    has_unknown_access: [bool; 2],
}

impl HazardTracker {
    pub fn conflicts_with(&self, access: &ResourceAccess) -> bool {
        let is_conflict =
            |[was_read, was_written]: [bool; 2]| was_written || was_read && access.writes;
        let Some(allocation) = access.allocation else { return is_conflict(self.has_any_access) };
        is_conflict(self.has_unknown_access)
            || self.ranges.get(&allocation).is_some_and(|ranges| {
                is_conflict(ranges.each_ref().map(|range| access.overlaps(range)))
            })
    }

    pub fn add_access(&mut self, access: &ResourceAccess) {
        let index = usize::from(access.writes);
        self.has_any_access[index] = true;
        let Some(allocation) = access.allocation else {
            self.has_unknown_access[index] = true;
            return;
        };
        let range = &mut self.ranges.entry(allocation).or_default()[index];
        let start =
            if range.is_empty() { access.range.start } else { range.start.min(access.range.start) };
        *range = start..range.end.max(access.range.end);
    }

    pub fn clear(&mut self) {
        self.ranges.clear();
        (self.has_any_access, self.has_unknown_access) = Default::default();
    }
}

#[test]
fn only_overlapping_accesses_with_a_write_conflict() {
    let has_conflict = |first, second| {
        let mut tracker = HazardTracker::default();
        tracker.add_access(&first);
        tracker.conflicts_with(&second)
    };
    let access = |id, range, writes| ResourceAccess { allocation: Some(id), range, writes };
    assert!(has_conflict(access(1, 0..8, true), access(1, 7..9, false)));
    assert!(has_conflict(access(1, 0..8, false), access(1, 7..9, true)));
    assert!(!has_conflict(access(1, 0..8, false), access(1, 0..8, false)));
    assert!(!has_conflict(access(1, 4..8, true), access(1, 0..4, true)));
    assert!(!has_conflict(access(1, 0..8, true), access(2, 0..8, true)));
    assert!(has_conflict(ResourceAccess::unknown(true), access(2, 0..8, false)));
    assert!(has_conflict(access(2, 0..8, false), ResourceAccess::unknown(true)));
    assert!(!has_conflict(access(2, 0..8, false), ResourceAccess::unknown(false)));
}
