//! What applications do to keep a device busy: several queues, pinned memory, waits in the middle
//! of a stream, and local memory sized at run time.

use std::ptr::null_mut;

use anyhow::Result;
use vulcl_tests::{Buffer, Event, Kernel, Local, NdRange, Object, Queue, sys};

use super::{Benchmark, generate_salt};
use crate::harness::{
    Harness, Scale, Tolerance, create_bound_kernel, generate_values, measure_median,
    measure_seconds,
};

const SOURCE: &str = "
    kernel void iterate(global uint *out, global const uint *in, uint step_count) {
        uint x = in[get_global_id(0)];
        for (uint step = 0; step < step_count; step++) x = (x ^ x >> 15) * 69069u + 1;
        out[get_global_id(0)] = x;
    }
    kernel void reverse(global uint *out, local uint *tile) {
        tile[get_local_id(0)] = get_local_id(0) + SALT;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
    }";
const GROUP_SIZE: usize = 64;
const PINNED_LENGTH: usize = 64 << 20;
const CHUNK_COUNT: usize = 8;

#[derive(Clone, Copy)]
enum HostMemory {
    Pinned,
    Pageable,
}

pub fn list_benchmarks() -> Vec<Benchmark> {
    let pipeline = |name, memory, queue_count| {
        Benchmark::new(format!("concurrent/pipeline, {name}"), move |harness| {
            with_host_memory(harness, memory, |host| time_pipeline(harness, host, queue_count))
        })
    };
    vec![
        Benchmark::new("concurrent/small kernel beside a long one", time_beside_long_kernel),
        Benchmark::new("concurrent/event before a long kernel", time_event_before_long_kernel),
        Benchmark::new("concurrent/four dependent streams", time_dependent_streams),
        Benchmark::new("concurrent/pinned write 256 MiB", time_pinned_write),
        Benchmark::new("concurrent/pinned read 256 MiB", time_pinned_read),
        pipeline("pinned, three queues", HostMemory::Pinned, 3),
        pipeline("pageable, three queues", HostMemory::Pageable, 3),
        pipeline("pageable, one queue", HostMemory::Pageable, 1),
        Benchmark::new("concurrent/40 sizes of a local argument", time_local_sizes),
    ]
}

fn build_kernel(harness: &Harness, name: &str, salt: u32) -> Result<Kernel> {
    let program = harness.context.build_program(SOURCE, &format!("-DSALT={salt}u"))?;
    Ok(program.create_kernel(name)?)
}

/// The kernel `iterate`, with buffers of its own.
struct Iteration {
    kernel: Kernel,
    values: Vec<u32>,
    input: Buffer<u32>,
    output: Buffer<u32>,
    step_count: u32,
}

impl Iteration {
    fn new(harness: &Harness, length: usize, step_count: u32) -> Result<Self> {
        let ((values, input), output) =
            (harness.create_word_input(length, 1)?, harness.create_output(length)?);
        let program = harness.context.build_program(SOURCE, "-DSALT=0")?;
        let kernel = create_bound_kernel(&program, "iterate", &[&output, &input, &step_count])?;
        harness.queue.finish()?;
        Ok(Self { kernel, values, input, output, step_count })
    }

    fn get_range(&self) -> NdRange {
        NdRange::from(self.values.len()).with_local_size(&[GROUP_SIZE])
    }

    fn launch(&self, queue: &Queue) -> Result<()> {
        Ok(queue.launch_kernel(&self.kernel, self.get_range())?)
    }

    fn check_values(&self, actual: &[u32]) -> Result<()> {
        let step = |x: u32, _| (x ^ x >> 15).wrapping_mul(69069).wrapping_add(1);
        let expected = |index| (0..self.step_count).fold(self.values[index], step).into();
        Tolerance::EXACT.with_sample_count(64).check_values(actual, expected)
    }

    fn check_output(&self, queue: &Queue) -> Result<()> {
        self.check_values(&queue.read_buffer(&self.output)?)
    }
}

/// A trivial kernel, and one of a single work-group that runs for tens of milliseconds.
fn create_short_and_long(harness: &Harness) -> Result<[Iteration; 2]> {
    let short = Iteration::new(harness, GROUP_SIZE, 1)?;
    let long = Iteration::new(harness, GROUP_SIZE, 2_000_000)?;
    harness.measure_once(|| short.launch(&harness.queue).and(long.launch(&harness.queue)))?;
    Ok([short, long])
}

fn time_beside_long_kernel(harness: &Harness) -> Result<f64> {
    let [short, long] = create_short_and_long(harness)?;
    let (queue, mut actual) = (harness.context.create_queue(harness.device, 0)?, [0; GROUP_SIZE]);
    let time = measure_median(harness.sample_duration, || {
        long.launch(&harness.queue)?;
        harness.queue.flush()?;
        let time = measure_seconds(|| {
            short.launch(&queue)?;
            Ok(queue.read_buffer_into(&short.output, 0, &mut actual)?)
        });
        harness.queue.finish()?;
        time
    })?;
    short.check_values(&actual)?;
    long.check_output(&harness.queue)?;
    Ok(time)
}

fn time_event_before_long_kernel(harness: &Harness) -> Result<f64> {
    let ([short, long], queue) = (create_short_and_long(harness)?, &harness.queue);
    let time = measure_median(harness.sample_duration, || {
        let time = measure_seconds(|| {
            let event = queue.launch_kernel_after(&[], &short.kernel, short.get_range())?;
            long.launch(queue)?;
            Ok(event.wait()?)
        });
        queue.finish()?;
        time
    })?;
    short.check_output(queue)?;
    long.check_output(queue)?;
    Ok(time)
}

/// Each queue runs 20 launches that write one buffer, and that occupy a fraction of a GPU.
fn time_dependent_streams(harness: &Harness) -> Result<f64> {
    let step_count = if harness.scale == Scale::Gpu { 16_000 } else { 500 };
    let create_stream = |_| {
        let queue = harness.context.create_queue(harness.device, 0)?;
        Ok((Iteration::new(harness, 2048, step_count)?, queue))
    };
    let streams = (0..4).map(create_stream).collect::<Result<Vec<_>>>()?;
    let time = harness.measure(|| {
        for _ in 0..20 {
            streams.iter().try_for_each(|(iteration, queue)| iteration.launch(queue))?;
        }
        streams.iter().try_for_each(|(_, queue)| queue.flush())?;
        Ok(streams.iter().try_for_each(|(_, queue)| queue.finish())?)
    })?;
    streams.iter().try_for_each(|(iteration, queue)| iteration.check_output(queue))?;
    Ok(time)
}

/// Pinned memory is a mapped `CL_MEM_ALLOC_HOST_PTR` buffer, as the vendors' guides advise.
fn with_host_memory(
    harness: &Harness,
    memory: HostMemory,
    measure: impl FnOnce(&mut [u32]) -> Result<f64>,
) -> Result<f64> {
    if let HostMemory::Pageable = memory {
        return measure(&mut generate_values(PINNED_LENGTH, 0, |_, _| 0));
    }
    let flags = sys::CL_MEM_ALLOC_HOST_PTR;
    // SAFETY: these flags take no host pointer.
    let buffer = unsafe { harness.context.create_buffer_with(flags, PINNED_LENGTH, null_mut()) }?;
    harness.queue.map_buffer(&buffer, sys::CL_MAP_READ | sys::CL_MAP_WRITE, measure)?
}

fn time_pinned_write(harness: &Harness) -> Result<f64> {
    with_host_memory(harness, HostMemory::Pinned, |host| {
        let values = generate_values(host.len(), 1, |_, random| random.next_u64() as u32);
        host.copy_from_slice(&values);
        super::transfer::time_write_from(harness, host)
    })
}

fn time_pinned_read(harness: &Harness) -> Result<f64> {
    with_host_memory(harness, HostMemory::Pinned, |host| {
        super::transfer::time_read_into(harness, host)
    })
}

/// Writes, processes and reads chunks of 16 MiB. With three queues, each has one of those stages.
fn time_pipeline(harness: &Harness, host: &mut [u32], queue_count: usize) -> Result<f64> {
    let (inputs, outputs) = host.split_at_mut(host.len() / 2);
    let length = inputs.len() / CHUNK_COUNT;
    let step_count = if harness.scale == Scale::Gpu { 256 } else { 4 };
    let chunks = (0..CHUNK_COUNT).map(|_| Iteration::new(harness, length, step_count));
    let chunks = chunks.collect::<Result<Vec<_>>>()?;
    for (chunk, input) in chunks.iter().zip(inputs.chunks_mut(length)) {
        input.copy_from_slice(&chunk.values);
        harness.queue.fill_buffer(&chunk.input, 0)?;
    }
    harness.queue.finish()?;
    let queues = (0..queue_count).map(|_| harness.context.create_queue(harness.device, 0));
    let queues = queues.collect::<Result<Vec<_>, _>>()?;
    let [upload, compute, download] = [0, 1, 2].map(|stage| &queues[stage % queue_count]);
    let time = harness.measure(|| {
        let host_chunks = inputs.chunks(length).zip(outputs.chunks_mut(length));
        let enqueue_chunk = |(chunk, (input, output)): (&Iteration, (&[u32], &mut [u32]))| {
            let (size, from, to) = (size_of_val(input), input.as_ptr(), output.as_mut_ptr());
            // SAFETY: the host memory outlives the waits below, and holds `size` bytes.
            let written = upload.enqueue(&[], |queue, count, list, event| unsafe {
                let buffer = chunk.input.raw();
                sys::clEnqueueWriteBuffer(
                    queue,
                    buffer,
                    0,
                    0,
                    size,
                    from.cast(),
                    count,
                    list,
                    event,
                )
            })?;
            let computed =
                compute.launch_kernel_after(&[&written], &chunk.kernel, chunk.get_range())?;
            // SAFETY: as for the write.
            let read = download.enqueue(&[&computed], |queue, count, list, event| unsafe {
                let buffer = chunk.output.raw();
                sys::clEnqueueReadBuffer(queue, buffer, 0, 0, size, to.cast(), count, list, event)
            })?;
            queues.iter().try_for_each(Queue::flush)?;
            Ok(read)
        };
        let reads: Result<Vec<_>> = chunks.iter().zip(host_chunks).map(enqueue_chunk).collect();
        Ok(reads?.iter().try_for_each(Event::wait)?)
    })?;
    let mut results = chunks.iter().zip(outputs.chunks(length));
    results.try_for_each(|(chunk, output)| chunk.check_values(output))?;
    Ok(time)
}

/// One kernel that has run once, launched with 40 sizes that it has not seen.
fn time_local_sizes(harness: &Harness) -> Result<f64> {
    let output = harness.create_output::<u32>(GROUP_SIZE)?;
    measure_median(harness.sample_duration, || {
        let salt = generate_salt();
        let kernel = build_kernel(harness, "reverse", salt)?;
        let launch = |index: usize| -> Result<()> {
            kernel.set_arguments(&[&output, &Local(4 * GROUP_SIZE * (index + 1))])?;
            let range = NdRange::from(GROUP_SIZE).with_local_size(&[GROUP_SIZE]);
            Ok(harness.queue.launch_kernel(&kernel, range)?)
        };
        harness.measure_once(|| launch(0))?;
        let time = harness.measure_once(|| (1..=40).try_for_each(launch))?;
        let expected = |index| salt.wrapping_add((GROUP_SIZE - 1 - index) as u32).into();
        Tolerance::EXACT.check_values(&harness.queue.read_buffer(&output)?, expected)?;
        Ok(time)
    })
}
