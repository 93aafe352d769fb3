//! Synchronous submissions outside the scheduler's batches.

use super::{Encoder, Gpu, Pipeline, call};
use crate::Result;
use ash::vk;

impl Gpu {
    /// On return, with or without an error, the device no longer uses `pipeline` or its memory.
    pub fn dispatch_and_wait(
        &'static self,
        pipeline: &Pipeline,
        constants: &[u8],
        group_count: u32,
    ) -> Result<()> {
        let queue = self.queue_assignments[0];
        let mut encoder = Encoder::new(self, queue, false)?;
        encoder.begin_recording()?;
        encoder.dispatch(pipeline, constants, [group_count, 1, 1]);
        encoder.end_recording()?;
        let (device, buffers) = (&self.device, [encoder.command_buffer]);
        let info = [vk::SubmitInfo::default().command_buffers(&buffers)];
        self.submit_and_wait(|fence| {
            // SAFETY: the queue is locked, and the command buffer outlives the wait.
            call(|| unsafe { device.queue_submit(*self.lock_queue(queue), &info, fence) })
        })
    }

    /// Calls `submit` with a fence for it to signal, and waits for that.
    pub(super) fn submit_and_wait(
        &self,
        submit: impl FnOnce(vk::Fence) -> Result<()>,
    ) -> Result<()> {
        let device = &self.device;
        // SAFETY: the default information is complete.
        let fence = call(|| unsafe { device.create_fence(&Default::default(), None) })?;
        let result = submit(fence).and_then(|()| {
            // An injected fault must not skip the wait.
            // SAFETY: the fence is the device's.
            let waited = unsafe { device.wait_for_fences(&[fence], true, u64::MAX) };
            call(|| waited)
        });
        // SAFETY: the submission has failed or completed.
        unsafe { device.destroy_fence(fence, None) };
        result
    }
}
