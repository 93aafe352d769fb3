//! Scheduling across queues and streams, and the completion of events within a batch.
//!
//! The `discrete` and `limits` configurations give lavapipe several streams.

use crate::support::*;

const WORD_COUNT: usize = 600_000;
/// The largest is above the threshold for DMA on a transfer stream.
const LENGTHS: [usize; 4] = [3, 1000, 20_000, 280_000];
const BUFFER_COUNT: usize = 3;
/// The index of the mapped `CL_MEM_ALLOC_HOST_PTR` buffer among the model's objects.
const PINNED: usize = BUFFER_COUNT;

/// Runs random commands on several queues, ordered by the minimum of events, and mirrors them
/// sequentially on the host.
struct MultiQueueModel {
    random: Random,
    /// The first is out of order.
    queues: Vec<Queue>,
    buffers: Vec<Buffer<u32>>,
    pinned: *mut u32,
    kernel: Kernel,
    expected: Vec<Vec<u32>>,
    /// By object: the event of the last write, then those of the reads since.
    last_accesses: Vec<Vec<Event>>,
    context: Context,
    user_event: Option<Event>,
}

impl MultiQueueModel {
    fn new(s: &Session, seed: u64) -> Result<MultiQueueModel> {
        let properties =
            [CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, 0, 0, 0];
        let queues = properties.iter().map(|&flags| s.context.create_queue(s.device, flags));
        let queues = queues.collect::<Result<Vec<_>>>()?;
        let make_contents =
            |index| (0..WORD_COUNT as u32).map(|word| word * 7 + index as u32).collect();
        let expected: Vec<Vec<u32>> = (0..=PINNED).map(make_contents).collect();
        let buffers = expected[..PINNED].iter().map(|words| s.context.create_buffer_from(words));
        let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
        let (flags, contents) =
            (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, expected[PINNED].as_ptr());
        // SAFETY: the contents are only read, during the call.
        buffers
            .push(unsafe { s.context.create_buffer_with(flags, WORD_COUNT, contents.cast_mut())? });
        let (queue, buffer, access) =
            (queues[2].raw(), buffers[PINNED].raw(), CL_MAP_READ | CL_MAP_WRITE);
        let pinned = create!(
            clEnqueueMapBuffer,
            queue,
            buffer,
            1,
            access,
            0,
            4 * WORD_COUNT,
            0,
            NULL,
            NULL
        )?;
        let source = "kernel void accumulate(global uint* to, global const uint* from) {
            to[get_global_id(0)] = 3 * to[get_global_id(0)] + from[get_global_id(0)]; }";
        Ok(MultiQueueModel {
            random: Random(seed),
            kernel: s.build_kernel(source, "accumulate")?,
            last_accesses: (0..=PINNED)
                .map(|_| queues[2].enqueue_marker(&[]).map(|event| vec![event]))
                .collect::<Result<_>>()?,
            queues,
            buffers,
            pinned: pinned.cast(),
            expected,
            context: s.context.clone(),
            user_event: None,
        })
    }

    fn enqueue_random_command(&mut self) -> Result {
        let queue = self.queues[self.random.next_below(self.queues.len())].clone();
        let source = self.random.next_below(PINNED + 1);
        let destination = (source + 1 + self.random.next_below(PINNED)) % (PINNED + 1);
        let length = LENGTHS[self.random.next_below(LENGTHS.len())];
        let start = [0, 2, 300_000][self.random.next_below(3)];
        let is_launch = source != PINNED && destination != PINNED && self.random.next_below(3) > 0;
        let wait_list =
            self.last_accesses[destination].iter().chain(&self.last_accesses[source][..1]);
        let wait_list: Vec<&Event> = wait_list.chain(&self.user_event).collect();
        let [from, to] = [source, destination].map(|index| self.buffers[index].raw());
        let (offset, size, host) = (4 * start, 4 * length, self.pinned.wrapping_add(start).cast());
        let event = if is_launch {
            self.kernel.set_arguments(&[&self.buffers[destination], &self.buffers[source]])?;
            queue.launch_kernel_after(
                &wait_list,
                &self.kernel,
                NdRange::from(length).with_offset(&[start]),
            )?
        } else {
            // SAFETY: the ranges are within the buffers, and the mapping outlives the commands.
            queue.enqueue(&wait_list, |queue, count, list, event| unsafe {
                match (source, destination) {
                    (PINNED, _) => {
                        clEnqueueWriteBuffer(queue, to, 0, offset, size, host, count, list, event)
                    }
                    (_, PINNED) => {
                        clEnqueueReadBuffer(queue, from, 0, offset, size, host, count, list, event)
                    }
                    _ => clEnqueueCopyBuffer(
                        queue, from, to, offset, offset, size, count, list, event,
                    ),
                }
            })?
        };
        let [from, to] = self.expected.get_disjoint_mut([source, destination]).unwrap();
        for (to, &from) in to[start..][..length].iter_mut().zip(&from[start..]) {
            *to = if is_launch { to.wrapping_mul(3).wrapping_add(from) } else { from };
        }
        self.last_accesses[source].push(event.clone());
        self.last_accesses[destination] = vec![event];
        Ok(())
    }

    fn run_random_step(&mut self) -> Result {
        match self.random.next_below(32) {
            0 if self.user_event.is_none() => {
                self.user_event = Some(self.context.create_user_event()?)
            }
            0..4 => self.complete_user_event(),
            4 => self.queues[self.random.next_below(self.queues.len())].flush()?,
            5 | 6 => self.check_pinned_memory()?,
            _ => self.enqueue_random_command()?,
        }
        Ok(())
    }

    fn complete_user_event(&mut self) {
        self.user_event.take().inspect(|event| event.set_status(CL_COMPLETE).unwrap());
    }

    /// One event must be enough: its completion implies that of the commands that it follows.
    fn check_pinned_memory(&mut self) -> Result {
        self.complete_user_event();
        self.last_accesses[PINNED][0].wait()?;
        // After an injected error, the contents are undefined and a flush reports it.
        self.queues.iter().try_for_each(Queue::flush)?;
        // SAFETY: the mapping has this length, and no pending command writes it.
        let actual = unsafe { std::slice::from_raw_parts(self.pinned, WORD_COUNT) };
        assert!(actual == self.expected[PINNED], "the pinned memory differs from the model");
        Ok(())
    }

    fn check_all_objects(&mut self) -> Result {
        self.check_pinned_memory()?;
        self.queues.iter().try_for_each(Queue::finish)?;
        for index in 0..BUFFER_COUNT {
            let actual = self.queues[index].read_buffer(&self.buffers[index])?;
            assert!(actual == self.expected[index], "buffer {index} differs from the model");
        }
        Ok(())
    }
}

impl Drop for MultiQueueModel {
    fn drop(&mut self) {
        self.complete_user_event();
        self.queues.iter().for_each(|queue| _ = queue.finish());
    }
}

pub fn run_multi_queue_model(s: &Session, seed: u64, step_count: usize) -> Result {
    let mut model = MultiQueueModel::new(s, seed)?;
    (0..step_count).try_for_each(|_| model.run_random_step())?;
    model.check_all_objects()
}

#[test]
fn commands_on_several_queues_match_a_sequential_model() -> Result {
    let s = Session::new()?;
    let seed_count = std::env::var("VULCL_TEST_SEQUENCES").map_or(4, |text| text.parse().unwrap());
    (0..seed_count).try_for_each(|seed| run_multi_queue_model(&s, seed, 150))
}

/// OpenCL leaves this order undefined, but applications that were tested on one queue rely on it.
#[test]
fn conflicting_commands_on_two_queues_run_in_enqueue_order() -> Result {
    let s = Session::new()?;
    let (other_queue, buffer) =
        (s.context.create_queue(s.device, 0)?, s.context.create_buffer::<u32>(64)?);
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    for value in 0..20 {
        s.queue.fill_buffer(&buffer, value)?;
        other_queue.launch_kernel(&kernel, 64)?;
        assert_eq!(other_queue.read_buffer(&buffer)?, [value + 1; 64]);
    }
    Ok(())
}

#[test]
fn an_event_completes_before_a_later_command_of_its_batch() {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        if s.device.get_info::<u64>(CL_DEVICE_SVM_CAPABILITIES)? & CL_DEVICE_SVM_FINE_GRAIN_BUFFER
            == 0
        {
            return Ok(());
        }
        // The bound on the iterations turns a failure into a wrong value instead of a hang.
        let source = "kernel void spin(volatile global uint* flags) {
            for (uint i = 0; i < 0xfff00000u && !flags[0]; i++) {}
            flags[1] = flags[0]; }";
        let (spin, buffer) =
            (s.build_kernel(source, "spin")?, s.context.create_buffer_from(&[0u32])?);
        let add = create_add_kernel(&s.context, &buffer, 1)?;
        // SAFETY: the allocation is never freed, and has two aligned words.
        let flags = unsafe {
            &*clSVMAlloc(s.context.raw(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0)
                .cast::<[AtomicU32; 2]>()
        };
        call!(clSetKernelArgSVMPointer, spin.raw(), 0, flags.as_ptr())?;
        // The first round compiles both kernels, so that they share a batch in the later rounds.
        for round in 0..4u32 {
            flags[0].store((round == 0).into(), SeqCst);
            let mut actual = [0u32];
            s.queue.launch_kernel(&add, 1)?;
            let read = enqueue!(
                s.queue,
                [],
                clEnqueueReadBuffer,
                buffer.raw(),
                0,
                0,
                4,
                actual.as_mut_ptr()
            )?;
            s.queue.launch_kernel(&spin, 1)?;
            read.wait()?;
            assert_eq!(actual, [round + 1]);
            flags[0].store(1, SeqCst);
            s.queue.finish()?;
            assert_eq!(flags[1].load(SeqCst), 1, "the event completed only after the later kernel");
        }
        Ok(())
    });
    subprocess.run(&[]);
}

#[test]
fn a_process_gets_one_stream_until_a_run_creates_a_second_queue() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        if std::env::var("VULCL_TEST_QUEUE_COUNT").unwrap() == "2" {
            s.context.create_queue(s.device, 0)?;
        }
        Ok(())
    });
    let cache = tempfile::tempdir().unwrap();
    let has_one_stream = |queue_count| {
        let log = subprocess.run(&[
            ("VULCL_TEST_QUEUE_COUNT", queue_count),
            ("VULCL_CACHE_DIR", cache.path().to_str().unwrap()),
            ("VULCL_CACHE", "1"),
            ("VULCL_FORCE", "discrete,skip-self-test"),
            ("VULCL_LOG", "debug"),
        ]);
        log.contains("with 1 streams")
    };
    assert_eq!(["1", "1", "2", "1"].map(has_one_stream), [false, true, true, false]);
}

/// A submission would leave the write pending, because nothing flushes the queue.
#[test]
fn a_small_pinned_write_on_an_idle_queue_needs_no_submission() {
    let subprocess = Subprocess::new(|| {
        let s = Session::new()?;
        let expected = Vec::from_iter(0..1u32 << 16);
        let (pinned, buffer) =
            (s.context.create_buffer_from(&expected)?, s.context.create_buffer_from(&[0u32; 64])?);
        s.queue.map_buffer(&pinned, CL_MAP_READ | CL_MAP_WRITE, |host| {
            let (queue, raw, start) = (&s.queue, buffer.raw(), host.as_mut_ptr());
            let write = enqueue!(queue, [], clEnqueueWriteBuffer, raw, 0, 0, 256, start)?;
            assert_eq!(write.get_status()?, CL_COMPLETE);
            let target = start.wrapping_add(64);
            let read = enqueue!(queue, [], clEnqueueReadBuffer, raw, 0, 0, 256, target)?;
            read.wait().map(|()| assert_eq!(host[64..128], expected[..64]))
        })?
    });
    subprocess.run(&[("VULCL_FORCE", "discrete")]);
}
