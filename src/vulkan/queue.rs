//! The device's Vulkan queues, and the timelines that track their submissions.

use super::{Adapter, Encoder, Gpu, call, result::poll};
use crate::error::{Error, Result};
use crate::os;
use ash::vk;
use smallvec::SmallVec;
use std::time::Duration;

const MAX_COMPUTE_QUEUES: u32 = 4;
/// One for each direction of the bus.
const MAX_TRANSFER_QUEUES: u32 = 2;
pub const MAX_TIMELINES: usize = (MAX_COMPUTE_QUEUES + MAX_TRANSFER_QUEUES) as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueKind {
    Compute,
    /// Runs only buffer copies, on a DMA engine.
    Transfer,
}

/// The Vulkan queue behind one timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueAssignment {
    pub kind: QueueKind,
    pub family: u32,
    pub index_in_family: u32,
}

/// Assigns a queue to each timeline, compute queues first.
pub(super) fn assign_queues(adapter: &Adapter) -> Vec<QueueAssignment> {
    let (families, compute_family) = (&adapter.physical.queue_families, adapter.queue_family);
    let mut queues = match adapter.policy().simulates_streams {
        true => share_first_queue(compute_family),
        false => select_queues(families, compute_family, !adapter.properties.unified_memory),
    };
    if queues.len() > 1 && !super::queue_demand::predict_concurrency() {
        queues.truncate(1);
    }
    log::debug!("opening {} with {} streams", adapter.properties.name, queues.len());
    queues
}

fn select_queues(
    families: &[vk::QueueFamilyProperties],
    compute_family: u32,
    needs_dma: bool,
) -> Vec<QueueAssignment> {
    use vk::QueueFlags as Flags;
    let take_queues = |kind, family: u32, max_count: u32| {
        let count = families[family as usize].queue_count.min(max_count);
        (0..count).map(move |index_in_family| QueueAssignment { kind, family, index_in_family })
    };
    // Video and optical flow families also have the transfer flag.
    let is_transfer_only = |family: &vk::QueueFamilyProperties| {
        family.queue_flags | Flags::SPARSE_BINDING == Flags::TRANSFER | Flags::SPARSE_BINDING
    };
    let mut queues: Vec<_> =
        take_queues(QueueKind::Compute, compute_family, MAX_COMPUTE_QUEUES).collect();
    if needs_dma && let Some(family) = families.iter().position(is_transfer_only) {
        queues.extend(take_queues(QueueKind::Transfer, family as u32, MAX_TRANSFER_QUEUES));
    }
    queues
}

/// The maximum number of timelines, all on one queue. This cannot deadlock, because a submission
/// only waits for earlier submissions.
fn share_first_queue(family: u32) -> Vec<QueueAssignment> {
    let assign = |index| {
        let is_compute = index < MAX_COMPUTE_QUEUES as usize;
        let kind = if is_compute { QueueKind::Compute } else { QueueKind::Transfer };
        QueueAssignment { kind, family, index_in_family: 0 }
    };
    (0..MAX_TIMELINES).map(assign).collect()
}

/// A semaphore operation of a submission. Binary semaphores ignore `value`.
#[derive(Clone, Copy)]
pub struct SemaphoreValue {
    pub(super) handle: vk::Semaphore,
    pub(super) value: u64,
}

/// A queue with a timeline semaphore that counts its finished submissions.
pub struct Timeline {
    gpu: &'static Gpu,
    pub queue: QueueAssignment,
    semaphore: vk::Semaphore,
}

impl Timeline {
    pub fn new(gpu: &'static Gpu, queue: QueueAssignment) -> Result<Timeline> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let semaphore = call(|| unsafe { gpu.device.create_semaphore(&info, None) })?;
        Ok(Timeline { gpu, queue, semaphore })
    }

    pub fn with_value(&self, value: u64) -> SemaphoreValue {
        SemaphoreValue { handle: self.semaphore, value }
    }

    /// Ends the recording of `encoder`, if any, and submits it. `waits` also applies to all later
    /// submissions on the queue.
    pub fn submit(
        &self,
        mut encoder: Option<&mut Encoder>,
        waits: &[SemaphoreValue],
        signals: &[SemaphoreValue],
    ) -> Result<()> {
        encoder.as_mut().map_or(Ok(()), |encoder| encoder.end_recording())?;
        let command_buffer = encoder.map(|encoder| encoder.command_buffer);
        let ((wait_handles, wait_values), (signal_handles, signal_values)) =
            (unzip_semaphores(waits), unzip_semaphores(signals));
        let wait_stages: SmallVec<_, MAX_TIMELINES> =
            SmallVec::from_elem(vk::PipelineStageFlags::ALL_COMMANDS, waits.len());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&wait_handles)
            .wait_dst_stage_mask(&wait_stages)
            .command_buffers(command_buffer.as_slice())
            .signal_semaphores(&signal_handles)
            .push_next(&mut values);
        let queue = self.gpu.lock_queue(self.queue);
        // SAFETY: the queue is locked, and the caller retains all resources until completion.
        call(|| unsafe { self.gpu.device.queue_submit(*queue, &[info], vk::Fence::null()) })
    }

    pub fn poll_value(&self) -> Result<u64> {
        if self.gpu.is_lost() {
            return Err(Error::DeviceLost);
        }
        // SAFETY: the semaphore belongs to the device.
        poll(|| unsafe { self.gpu.device.get_semaphore_counter_value(self.semaphore) })
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if os::is_running() {
            // SAFETY: no pending submission uses the semaphore.
            unsafe { self.gpu.device.destroy_semaphore(self.semaphore, None) };
        }
    }
}

impl Gpu {
    /// Sleeps until a timeline reaches its value in `targets`. Returns false after `timeout`.
    pub fn wait_for_any(&self, targets: &[SemaphoreValue], timeout: Duration) -> Result<bool> {
        let (handles, values) = unzip_semaphores(targets);
        let mut info = vk::SemaphoreWaitInfo::default().semaphores(&handles).values(&values);
        if targets.len() > 1 {
            info.flags = vk::SemaphoreWaitFlags::ANY;
        }
        // SAFETY: the semaphores belong to the device.
        call(|| match unsafe { self.device.wait_semaphores(&info, timeout.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            result => result.map(|()| true),
        })
    }
}

fn unzip_semaphores(
    semaphores: &[SemaphoreValue],
) -> (SmallVec<vk::Semaphore, MAX_TIMELINES>, SmallVec<u64, MAX_TIMELINES>) {
    semaphores.iter().map(|semaphore| (semaphore.handle, semaphore.value)).unzip()
}

#[test]
fn only_transfer_only_families_provide_dma_queues() {
    use vk::QueueFlags as Flags;
    let families = [
        (Flags::GRAPHICS | Flags::COMPUTE | Flags::TRANSFER, 16),
        (Flags::VIDEO_DECODE_KHR | Flags::TRANSFER, 7),
        (Flags::TRANSFER | Flags::SPARSE_BINDING, 1),
        (Flags::COMPUTE | Flags::TRANSFER, 8),
    ];
    let families = families.map(|(queue_flags, queue_count)| vk::QueueFamilyProperties {
        queue_flags,
        queue_count,
        ..Default::default()
    });
    let list_families = |needs_dma| -> Vec<u32> {
        select_queues(&families, 3, needs_dma).iter().map(|queue| queue.family).collect()
    };
    assert_eq!(list_families(true), [3, 3, 3, 3, 2]);
    assert_eq!(list_families(false), [3, 3, 3, 3]);
}
