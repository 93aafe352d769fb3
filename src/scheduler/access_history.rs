//! Hazard detection across streams: the last batches of one stream that read and wrote each
//! allocation.

use super::batch::BatchId;
use crate::vulkan::ResourceAccess;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// More ranges of one allocation are merged into the range that encloses them.
const MAX_RANGES: usize = 16;

struct PendingAccess {
    range: Range<u64>,
    writes: bool,
    batch: BatchId,
}

/// Entries of retired batches are harmless, even if their allocation's identity has been reused.
#[derive(Default)]
pub struct AccessHistory {
    allocations: FxHashMap<usize, SmallVec<PendingAccess, 2>>,
    /// Each pair holds the last batch that read, then the last batch that wrote.
    any_access: [BatchId; 2],
    unknown_access: [BatchId; 2],
}

impl AccessHistory {
    /// The last batch with an access that conflicts with `access`.
    pub fn find_conflict(&self, access: &ResourceAccess) -> BatchId {
        let select =
            |[read, write]: [BatchId; 2]| if access.writes { read.max(write) } else { write };
        let Some(allocation) = access.allocation else { return select(self.any_access) };
        let pending = self.allocations.get(&allocation).into_iter().flatten();
        pending
            .filter(|earlier| (earlier.writes || access.writes) && access.overlaps(&earlier.range))
            .fold(select(self.unknown_access), |latest, earlier| latest.max(earlier.batch))
    }

    /// Adds an access of `batch`, the stream's newest. Batches up to `retired` may be forgotten.
    pub fn add_access(&mut self, access: &ResourceAccess, batch: BatchId, retired: BatchId) {
        self.any_access[usize::from(access.writes)] = batch;
        let Some(allocation) = access.allocation else {
            self.unknown_access[usize::from(access.writes)] = batch;
            return;
        };
        if self.allocations.len() == self.allocations.capacity() {
            self.allocations.retain(|_, pending| pending.iter().any(|entry| entry.batch > retired));
            self.allocations.reserve(self.allocations.len() + 1);
        }
        let pending = self.allocations.entry(allocation).or_default();
        let is_same = |entry: &&mut PendingAccess| {
            entry.range == access.range && entry.writes == access.writes
        };
        if let Some(entry) = pending.iter_mut().find(is_same) {
            entry.batch = batch;
            return;
        }
        pending.retain(|entry| entry.batch > retired);
        let mut added = PendingAccess { range: access.range.clone(), writes: access.writes, batch };
        if pending.len() == MAX_RANGES {
            for PendingAccess { range, writes, .. } in pending.drain(..) {
                added.range = added.range.start.min(range.start)..added.range.end.max(range.end);
                added.writes |= writes;
            }
        }
        pending.push(added);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: BatchId = BatchId(0);

    fn make_access(allocation: usize, range: Range<u64>, writes: bool) -> ResourceAccess {
        ResourceAccess { allocation: Some(allocation), range, writes }
    }

    #[test]
    fn the_last_conflicting_batch_is_found() {
        let mut history = AccessHistory::default();
        history.add_access(&make_access(1, 0..8, true), BatchId(8), NONE);
        history.add_access(&make_access(1, 0..8, false), BatchId(16), NONE);
        history.add_access(&make_access(1, 16..24, true), BatchId(24), NONE);
        assert_eq!(history.find_conflict(&make_access(1, 4..5, false)), BatchId(8));
        assert_eq!(history.find_conflict(&make_access(1, 4..5, true)), BatchId(16));
        assert_eq!(history.find_conflict(&make_access(1, 8..16, true)), NONE);
        assert_eq!(history.find_conflict(&make_access(2, 0..8, true)), NONE);
        assert_eq!(history.find_conflict(&ResourceAccess::unknown(false)), BatchId(24));
        history.add_access(&ResourceAccess::unknown(false), BatchId(32), NONE);
        assert_eq!(history.find_conflict(&make_access(2, 0..8, false)), NONE);
        assert_eq!(history.find_conflict(&make_access(2, 0..8, true)), BatchId(32));
    }

    #[test]
    fn the_history_is_bounded_and_keeps_pending_accesses() {
        let mut history = AccessHistory::default();
        for index in 1..10_000 {
            let (batch, retired) = (BatchId(index + 100), BatchId(index));
            history.add_access(&make_access(0, index..index + 1, true), batch, retired);
            history.add_access(&make_access(index as usize, 0..1, true), batch, retired);
        }
        assert!(history.allocations.len() < 1000 && history.allocations[&0].len() <= MAX_RANGES);
        assert!(history.find_conflict(&make_access(0, 9950..9951, false)) >= BatchId(10_050));
        assert_eq!(history.find_conflict(&make_access(9950, 0..1, false)), BatchId(10_050));
    }
}
