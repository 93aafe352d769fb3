//! Converts device timestamps to host time.

use crate::os;
use crate::vulkan::MAX_TIMELINES;

/// Estimates the offset from a device's clock to the host's.
///
/// A batch runs between its submission and its retirement. The offset changes by the minimum that
/// keeps each batch within those bounds, which tracks drift and wraparound without an extension.
#[derive(Default)]
pub struct DeviceClock {
    offset: Option<i128>,
    /// By stream. It keeps the stream's times monotonic when the offset changes.
    latest_times: [u64; MAX_TIMELINES],
}

impl DeviceClock {
    /// `times` are consecutive timestamps of a batch that was submitted at `submit_time`.
    pub fn convert_to_host_time(&mut self, stream: usize, times: &mut [u64], submit_time: u64) {
        let (Some(&first), Some(&last)) = (times.first(), times.last()) else { return };
        let min_offset = i128::from(submit_time) - i128::from(first);
        let max_offset = i128::from(os::now()) - i128::from(last);
        let offset = self.offset.unwrap_or(min_offset).min(max_offset).max(min_offset);
        self.offset = Some(offset);
        let latest_time = &mut self.latest_times[stream];
        for time in times {
            *latest_time = (*latest_time).max((i128::from(*time) + offset) as u64);
            *time = *latest_time;
        }
    }
}
