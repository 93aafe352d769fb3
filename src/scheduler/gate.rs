//! Submits a predicted launch ahead, because a submission takes longer than a small kernel.
//!
//! The launch is an indirect dispatch behind a *gate*: a kernel of one work-item that polls a word
//! of device memory, which the host writes when the stream's next batch is due. If that batch is
//! the predicted launch, the gate lets it run, and the batch itself is not submitted. Otherwise, or
//! after a timeout, the gate sets its group counts to zero. Only the gate decides, and the host
//! reads its verdict, so the launch runs exactly once.

use super::Scheduler;
use super::gate_backoff::GateBackoff;
use super::prediction::{Launch, LaunchHistory};
use super::stream::StreamState;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::os;
use crate::vulkan::{AllocationRef, Encoder, MemoryUsage, Pipeline, Timeline};
use crate::worker::WorkerPool;
use std::sync::atomic::{Ordering::SeqCst, fence};
use std::sync::{Arc, OnceLock};
use vulcl_compiler::{DispatchParameter, ParameterLayout, Variant};

const PENDING: u32 = 0;
const RUN: u32 = 1;
const SKIP: u32 = 2;
/// The offset of the group counts in the control memory.
const GROUP_COUNTS_OFFSET: u64 = 4;

static COMPILE_THREAD: WorkerPool = WorkerPool::new("vulcl-gate", 1);

#[derive(Default)]
pub struct GateKernel(OnceLock<Arc<OnceLock<(Pipeline, ParameterLayout)>>>);

impl GateKernel {
    /// The first call starts its compilation in the background.
    fn get_compiled(&self, device: &'static Device) -> Option<&(Pipeline, ParameterLayout)> {
        let start = || {
            let result = Arc::new(OnceLock::new());
            let output = result.clone();
            COMPILE_THREAD.post_task(move || match compile_gate(device) {
                Ok(gate) => _ = output.set(gate),
                Err(error) => log::debug!("cannot compile the gate kernel: {error}"),
            });
            result
        };
        self.0.get_or_init(start).get()
    }
}

fn compile_gate(device: &'static Device) -> Result<(Pipeline, ParameterLayout)> {
    let program = device.build_driver_program(include_str!("../../kernels/driver/gate.cl"))?;
    let compile = |variant: &_| {
        program.compile_shader(0, variant).map_err(|error| Error::OutOfResources(error.to_string()))
    };
    let variant = Variant {
        local_size: [1; 3],
        constant_parameters: vec![(DispatchParameter::SvmAddressOffset, 0)],
        ..Variant::default()
    };
    let shader = device.compile_shader(&variant, compile)?;
    Ok((Pipeline::new(device.gpu()?, &shader, None, &mut Vec::new())?, shader.layout))
}

/// The state of one stream.
#[derive(Default)]
pub struct Gates {
    history: LaunchHistory,
    /// They alternate. All but the latest have completed when a launch finds the device idle.
    slots: [Option<GateSlot>; 2],
    latest_slot: usize,
    /// The launch behind the latest gate, until the host has decided.
    prediction: Option<Launch>,
    run_count: u64,
    backoff: GateBackoff,
    /// If the last submission was one launch: its host time, and whether it ran behind a gate.
    last_launch: Option<(u64, bool)>,
}

struct GateSlot {
    encoder: Encoder,
    control: AllocationRef,
    verdict: AllocationRef,
    pipeline: Option<Arc<Pipeline>>,
}

impl Scheduler {
    /// Must precede each submission. `launch` is its only work, if the device is idle. Returns the
    /// timeline value of that launch if it is running, and so needs no submission.
    pub(super) fn open_gate(
        &self,
        stream: &mut StreamState,
        timeline: &Timeline,
        launch: Option<Launch>,
    ) -> Result<Option<u64>> {
        if self.gpu.adapter.policy().gate_poll_count.is_none() {
            return Ok(None);
        }
        let (slot_index, value) = (stream.gates.latest_slot, stream.submitted_value);
        let is_predicted = stream.gates.decide(launch.as_ref());
        stream.gates.time_round_trip(launch.is_some());
        stream.gates.history.push(launch);
        if !is_predicted {
            return Ok(None);
        }
        if stream.gates.get_slot(slot_index).read_verdict() != SKIP {
            // This overlaps the gate's response.
            self.submit_prediction(stream, timeline);
        }
        let gates = &mut stream.gates;
        if gates.get_slot(slot_index).wait_for_verdict(timeline, value)? == RUN {
            gates.run_count += 1;
            if gates.run_count.is_power_of_two() {
                log::debug!("{} launches have run that were submitted ahead", gates.run_count);
            }
            gates.last_launch = gates.last_launch.map(|(time, _)| (time, true));
            return Ok(Some(value));
        }
        // Both slots are now in flight, so a pause must follow.
        gates.decide(None);
        gates.backoff.start_pause();
        Ok(None)
    }

    /// Follows a submission. A failure costs only time.
    pub(super) fn submit_prediction(&self, stream: &mut StreamState, timeline: &Timeline) {
        let gates = &mut stream.gates;
        let Some(launch) = gates.history.predict_next() else { return };
        if !gates.backoff.allows_gate() {
            return;
        }
        let Some(kernel) = self.gate_kernel.get_compiled(self.device) else { return };
        let Some(pipeline) = launch.pipeline.upgrade() else { return };
        let (slot_index, value) = (1 - gates.latest_slot, stream.submitted_value + 1);
        let mut submit = || {
            let slot = match &mut gates.slots[slot_index] {
                Some(slot) => slot,
                empty => empty.insert(self.create_gate_slot(timeline)?),
            };
            slot.record(kernel, &pipeline, &launch)?;
            timeline.submit(Some(&mut slot.encoder), &[], &[timeline.with_value(value)])
        };
        match submit() {
            Ok(()) => {
                (gates.latest_slot, gates.prediction) = (slot_index, Some(launch));
                stream.submitted_value = value;
            }
            Err(Error::DeviceLost) => self.gpu.mark_lost(),
            Err(error) => log::debug!("cannot submit a predicted launch: {error}"),
        }
    }

    fn create_gate_slot(&self, timeline: &Timeline) -> Result<GateSlot> {
        Ok(GateSlot {
            encoder: Encoder::new(self.gpu, timeline.queue, false)?,
            // A GPU does not see changes of host memory that it has cached.
            control: self.gpu.allocate(MemoryUsage::Upload, 16, 1)?,
            verdict: self.gpu.allocate(MemoryUsage::Host, 4, 1)?,
            pipeline: None,
        })
    }
}

impl Gates {
    fn get_slot(&self, index: usize) -> &GateSlot {
        self.slots[index].as_ref().expect("the slot has been submitted")
    }

    fn time_round_trip(&mut self, is_launch: bool) {
        let current = is_launch.then(|| (os::now(), false));
        if let Some(((start, was_gated), (end, _))) = self.last_launch.zip(current) {
            self.backoff.add_round_trip(was_gated, end - start);
        }
        self.last_launch = current;
    }

    /// Tells a waiting gate whether `launch` is the one behind it, and returns that.
    fn decide(&mut self, launch: Option<&Launch>) -> bool {
        let Some(prediction) = self.prediction.take() else { return false };
        let is_predicted = launch == Some(&prediction);
        let decision = if is_predicted { RUN } else { SKIP };
        // The fences flush write-combining buffers: first the launch's data, then the decision.
        fence(SeqCst);
        self.get_slot(self.latest_slot).control.get_mapped_pointer().write_volatile_word(decision);
        fence(SeqCst);
        is_predicted
    }
}

impl GateSlot {
    fn record(
        &mut self,
        (gate, layout): &(Pipeline, ParameterLayout),
        pipeline: &Arc<Pipeline>,
        launch: &Launch,
    ) -> Result<()> {
        let control = self.control.get_mapped_pointer();
        for (index, &word) in (0..).zip([PENDING].iter().chain(launch.get_group_counts())) {
            control.add(4 * index).write_volatile_word(word);
        }
        self.verdict.get_mapped_pointer().write_volatile_word(PENDING);
        let poll_count = self.encoder.gpu.adapter.policy().gate_poll_count.unwrap_or(0);
        let arguments =
            [self.control.get_device_address(), self.verdict.get_device_address(), poll_count];
        self.encoder.begin_recording()?;
        self.pipeline = Some(pipeline.clone());
        self.encoder.dispatch(gate, &layout.encode_arguments(&arguments), [1; 3]);
        let group_counts = self.control.offset_by(GROUP_COUNTS_OFFSET);
        self.encoder.dispatch_after_host(pipeline, &launch.get_push_constants(), &group_counts);
        Ok(())
    }

    fn read_verdict(&self) -> u32 {
        self.verdict.get_mapped_pointer().read_volatile_word()
    }

    /// `value` is that of the gate's submission, after which its verdict is certainly visible.
    fn wait_for_verdict(&self, timeline: &Timeline, value: u64) -> Result<u32> {
        let mut has_completed = false;
        loop {
            match self.read_verdict() {
                PENDING if !has_completed => {}
                verdict => return Ok(verdict),
            }
            match timeline.poll_value() {
                Err(Error::DeviceLost) => return Err(Error::DeviceLost),
                result => has_completed = result.is_ok_and(|current| current >= value),
            }
        }
    }
}
