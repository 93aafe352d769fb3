//! The timestamp queries of one command buffer.

use super::{Gpu, call};
use crate::error::Result;
use crate::os;
use ash::vk;

const QUERIES_PER_POOL: u32 = 64;

pub struct TimestampQueries {
    gpu: &'static Gpu,
    pools: Vec<vk::QueryPool>,
    written_count: u32,
}

impl TimestampQueries {
    pub fn new(gpu: &'static Gpu) -> TimestampQueries {
        TimestampQueries { gpu, pools: Vec::new(), written_count: 0 }
    }

    pub fn clear(&mut self) {
        self.written_count = 0;
    }

    /// `buffer` must be the same in all calls since [`Self::clear`].
    pub fn write_timestamp(&mut self, buffer: vk::CommandBuffer) -> Result<()> {
        let device = &self.gpu.device;
        let pool_index = (self.written_count / QUERIES_PER_POOL) as usize;
        if pool_index == self.pools.len() {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(QUERIES_PER_POOL);
            // SAFETY: `info` is complete.
            self.pools.push(call(|| unsafe { device.create_query_pool(&info, None) })?);
        }
        let (pool, query) = (self.pools[pool_index], self.written_count % QUERIES_PER_POOL);
        // SAFETY: the queue supports timestamps, and each query is reset before it is written.
        unsafe {
            if query == 0 {
                device.cmd_reset_query_pool(buffer, pool, 0, QUERIES_PER_POOL);
            }
            device.cmd_write_timestamp(buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query);
        }
        self.written_count += 1;
        Ok(())
    }

    /// The times on the device's clock. The device must have executed the queries.
    pub fn read_nanoseconds(&self) -> Result<Vec<u64>> {
        let (device, adapter) = (&self.gpu.device, self.gpu.adapter);
        let mut ticks = vec![0u64; self.written_count as usize];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        for (&pool, results) in self.pools.iter().zip(ticks.chunks_mut(QUERIES_PER_POOL as usize)) {
            // SAFETY: these queries were written.
            call(|| unsafe { device.get_query_pool_results(pool, 0, results, flags) })?;
        }
        let period = adapter.physical.core.limits.timestamp_period;
        Ok(convert_to_nanoseconds(&ticks, adapter.timestamp_bits, period))
    }
}

/// A 36-bit counter wraps about once an hour, so each value is taken relative to the first.
fn convert_to_nanoseconds(ticks: &[u64], valid_bits: u32, period: f32) -> Vec<u64> {
    let unused_bits = 64 - valid_bits;
    let fixed_point_period = (f64::from(period) * (1u64 << 32) as f64) as u128;
    let scale = |ticks: u64| ((u128::from(ticks) * fixed_point_period) >> 32) as u64;
    let convert = |tick: &u64| {
        let elapsed = (tick.wrapping_sub(ticks[0]) << unused_bits) as i64 >> unused_bits;
        // The base is reduced to 63 bits, so that the sum cannot overflow.
        scale(ticks[0] << unused_bits >> unused_bits) % (1 << 63) + scale(elapsed.max(0) as u64)
    };
    ticks.iter().map(convert).collect()
}

impl Drop for TimestampQueries {
    fn drop(&mut self) {
        for &pool in self.pools.iter().filter(|_| os::is_running()) {
            // SAFETY: the command buffer is not pending.
            unsafe { self.gpu.device.destroy_query_pool(pool, None) };
        }
    }
}

#[test]
fn timestamps_are_monotonic_across_counter_wraparound() {
    for valid_bits in [36, 48, 64] {
        let max_tick = u64::MAX >> (64 - valid_bits);
        let times = convert_to_nanoseconds(&[max_tick - 1, max_tick, 0, 6], valid_bits, 2.5);
        assert_eq!(times.iter().map(|time| time - times[0]).collect::<Vec<_>>(), [0, 2, 5, 20]);
    }
}
