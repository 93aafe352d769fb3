//! What it costs to launch a kernel that does next to nothing.

use std::cell::Cell;

use anyhow::{Result, ensure};
use vulcl_tests::{Buffer, Event, Kernel, Object, Program, Queue, sys};

use super::Benchmark;
use crate::harness::{Harness, Tolerance, create_bound_kernel, require};

pub const WORK_ITEM_COUNT: usize = 64;
const STREAM_LENGTH: usize = 512;
pub const SOURCE: &str = "
    kernel void increment(global uint *counts) { counts[get_global_id(0)] += 1; }
    kernel void mark(global uint *out, uint value) { out[get_global_id(0)] = value; }";

pub fn list_benchmarks() -> Vec<Benchmark> {
    vec![
        Benchmark::new("launch/independent stream", |harness| {
            time_independent_launches(harness, &harness.queue)
        }),
        Benchmark::new("launch/dependent stream", |harness| {
            Counter::measure(harness, |counter| {
                harness.measure_each(STREAM_LENGTH, |_| counter.launch(&harness.queue))
            })
        }),
        Benchmark::new("launch/launch and finish", |harness| {
            Counter::measure(harness, |counter| harness.measure(|| counter.launch(&harness.queue)))
        }),
        Benchmark::new("launch/write, launch, read", time_round_trip),
        Benchmark::new("launch/new 4 MB buffer", time_new_buffer),
        Benchmark::new("queue/out-of-order stream", |harness| {
            time_independent_launches(
                harness,
                &create_queue_with(harness, sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?,
            )
        }),
        Benchmark::new("queue/profiled stream", time_profiled_launches),
        Benchmark::new("queue/chain across two queues", time_chain_across_queues),
        Benchmark::new("queue/behind a user event", time_user_event_dependency),
        Benchmark::new("queue/four threads", time_four_threads),
    ]
}

pub fn build_program(harness: &Harness) -> Result<Program> {
    Ok(harness.context.build_program(SOURCE, "")?)
}

/// A kernel that counts its launches on the device, and the same count on the host.
pub struct Counter {
    pub kernel: Kernel,
    counts: Buffer<u32>,
    pub launch_count: Cell<u32>,
}

impl Counter {
    fn new(harness: &Harness, program: &Program) -> Result<Self> {
        let counts = harness.context.create_buffer_from(&[0; WORK_ITEM_COUNT])?;
        Ok(Self {
            kernel: create_bound_kernel(program, "increment", &[&counts])?,
            counts,
            launch_count: Cell::new(0),
        })
    }

    /// Runs `measure` with a new counter, and checks that no launch was lost.
    pub fn measure<T>(harness: &Harness, measure: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let counter = Self::new(harness, &build_program(harness)?)?;
        let time = measure(&counter)?;
        counter.check(&harness.queue)?;
        Ok(time)
    }

    pub fn launch(&self, queue: &Queue) -> Result<()> {
        self.launch_count.update(|count| count + 1);
        Ok(queue.launch_kernel(&self.kernel, WORK_ITEM_COUNT)?)
    }

    fn launch_after(&self, queue: &Queue, after: &[&Event]) -> Result<Event> {
        self.launch_count.update(|count| count + 1);
        Ok(queue.launch_kernel_after(after, &self.kernel, WORK_ITEM_COUNT)?)
    }

    fn check(&self, queue: &Queue) -> Result<()> {
        Tolerance::check_equal(
            &queue.read_buffer(&self.counts)?,
            &[self.launch_count.get(); WORK_ITEM_COUNT],
        )
    }
}

fn create_counters(harness: &Harness, count: usize) -> Result<Vec<Counter>> {
    let program = build_program(harness)?;
    (0..count).map(|_| Counter::new(harness, &program)).collect()
}

fn create_queue_with(harness: &Harness, property: u64) -> Result<Queue> {
    require(harness.device.get_info::<u64>(sys::CL_DEVICE_QUEUE_PROPERTIES)? & property != 0)?;
    Ok(harness.context.create_queue(harness.device, property)?)
}

/// Each launch has a buffer of its own.
fn time_independent_launches(harness: &Harness, queue: &Queue) -> Result<f64> {
    let counters = create_counters(harness, STREAM_LENGTH)?;
    let time = harness.measure(|| {
        counters.iter().try_for_each(|counter| counter.launch(queue))?;
        Ok(queue.finish()?)
    })?;
    counters.iter().try_for_each(|counter| counter.check(queue))?;
    Ok(time / STREAM_LENGTH as f64)
}

/// A write of 256 bytes that does not block, a launch, and a read that does.
fn time_round_trip(harness: &Harness) -> Result<f64> {
    let buffer = harness.context.create_buffer::<u32>(WORK_ITEM_COUNT)?;
    let kernel = create_bound_kernel(&build_program(harness)?, "increment", &[&buffer])?;
    let (mut sent, mut received) = ([0u32; WORK_ITEM_COUNT], [0; WORK_ITEM_COUNT]);
    harness.measure(|| {
        sent = [sent[0] + 2; WORK_ITEM_COUNT];
        let (memory, size, host) = (buffer.raw(), size_of_val(&sent), sent.as_ptr().cast());
        // SAFETY: `sent` stays as it is until the read below has waited for this write.
        harness.queue.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueWriteBuffer(queue, memory, 0, 0, size, host, count, list, event)
        })?;
        harness.queue.launch_kernel(&kernel, WORK_ITEM_COUNT)?;
        harness.queue.read_buffer_into(&buffer, 0, &mut received)?;
        ensure!(received == [sent[0] + 1; WORK_ITEM_COUNT], "result mismatch");
        Ok(())
    })
}

/// Creates a buffer, launches on it, finishes and releases it.
fn time_new_buffer(harness: &Harness) -> Result<f64> {
    let kernel = build_program(harness)?.create_kernel("mark")?;
    let once = |value: u32| -> Result<_> {
        let buffer = harness.context.create_buffer::<u32>(1 << 20)?;
        kernel.set_arguments(&[&buffer, &value])?;
        harness.queue.launch_kernel(&kernel, WORK_ITEM_COUNT)?;
        harness.queue.finish()?;
        Ok(buffer)
    };
    let time = harness.measure(|| once(1).map(drop))?;
    Tolerance::check_equal(
        &harness.queue.read_buffer(&once(2)?)?[..WORK_ITEM_COUNT],
        &[2; WORK_ITEM_COUNT],
    )?;
    Ok(time)
}

/// Each launch has an event, whose times are read.
fn time_profiled_launches(harness: &Harness) -> Result<f64> {
    let queue = create_queue_with(harness, sys::CL_QUEUE_PROFILING_ENABLE)?;
    Counter::measure(harness, |counter| {
        let time = harness.measure(|| {
            let events = (0..STREAM_LENGTH).map(|_| counter.launch_after(&queue, &[]));
            let events = events.collect::<Result<Vec<_>>>()?;
            queue.finish()?;
            events.iter().try_for_each(|event| {
                let start = event.get_profiling_time(sys::CL_PROFILING_COMMAND_START)?;
                ensure!(
                    start <= event.get_profiling_time(sys::CL_PROFILING_COMMAND_END)?,
                    "CL_PROFILING_COMMAND_END precedes CL_PROFILING_COMMAND_START"
                );
                Ok(())
            })
        })?;
        Ok(time / STREAM_LENGTH as f64)
    })
}

fn time_chain_across_queues(harness: &Harness) -> Result<f64> {
    const LENGTH: usize = 64;
    let queues = [harness.context.create_queue(harness.device, 0)?, harness.queue.clone()];
    Counter::measure(harness, |counter| {
        let time = harness.measure(|| {
            let mut last = None;
            for queue in queues.iter().cycle().take(LENGTH) {
                last = Some(counter.launch_after(queue, last.as_ref().as_slice())?);
                queue.flush()?;
            }
            Ok(())
        })?;
        Ok(time / LENGTH as f64)
    })
}

fn time_user_event_dependency(harness: &Harness) -> Result<f64> {
    Counter::measure(harness, |counter| {
        harness.measure(|| {
            let user_event = harness.context.create_user_event()?;
            counter.launch_after(&harness.queue, &[&user_event])?;
            Ok(user_event.set_status(sys::CL_COMPLETE)?)
        })
    })
}

/// Each thread has its own queue and kernel, in one context.
fn time_four_threads(harness: &Harness) -> Result<f64> {
    let worker = |counter| Ok((counter, harness.context.create_queue(harness.device, 0)?));
    let mut workers =
        create_counters(harness, 4)?.into_iter().map(worker).collect::<Result<Vec<_>>>()?;
    let stream = |(counter, queue): &mut (Counter, Queue)| -> Result<()> {
        (0..STREAM_LENGTH).try_for_each(|_| counter.launch(queue))?;
        Ok(queue.finish()?)
    };
    let time = harness.measure(|| {
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                workers.iter_mut().map(|worker| scope.spawn(|| stream(worker))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    })?;
    workers.iter().try_for_each(|(counter, queue)| counter.check(queue))?;
    Ok(time / (workers.len() * STREAM_LENGTH) as f64)
}
