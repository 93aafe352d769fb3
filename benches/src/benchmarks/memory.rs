//! The other commands on buffers and images, on 16 MiB unless a row says otherwise.

use anyhow::Result;
use vulcl_tests::{Context, Object, sys};

use super::{Benchmark, launch};
use crate::harness::{Harness, Tolerance, create_bound_kernel, generate_values, require};

const SIDE: usize = 2048;
const LENGTH: usize = SIDE * SIDE;
const REGION: [usize; 3] = [SIDE, SIDE, 1];

pub fn list_benchmarks() -> Vec<Benchmark> {
    vec![
        Benchmark::new("memory/fill", time_fill),
        Benchmark::new("memory/copy", time_copy),
        Benchmark::new("memory/map to write", time_map_for_write),
        Benchmark::new("memory/launch, map to read", time_map_for_read),
        Benchmark::new("memory/write a rectangle", time_rectangle_write),
        Benchmark::new("memory/launch on a host pointer", time_host_pointer_launch),
        Benchmark::new("memory/launch on a new sub-buffer", time_sub_buffer_launch),
        Benchmark::new("memory/write an image", time_image_write),
        Benchmark::new("memory/read an image", time_image_read),
        Benchmark::new("memory/migrate between devices", time_migration),
    ]
}

fn generate_words() -> Vec<u32> {
    generate_values(LENGTH, 3, |_, random| random.next_u64() as u32)
}

fn time_fill(harness: &Harness) -> Result<f64> {
    let buffer = harness.create_output(LENGTH)?;
    let time = harness.measure(|| Ok(harness.queue.fill_buffer(&buffer, 0x0102_0304u32)?))?;
    Tolerance::EXACT.check_values(&harness.queue.read_buffer(&buffer)?, |_| 0x0102_0304.into())?;
    Ok(time)
}

fn time_copy(harness: &Harness) -> Result<f64> {
    let ((values, from), to) =
        (harness.create_word_input(LENGTH, 4)?, harness.create_output(LENGTH)?);
    let time = harness.measure(|| Ok(harness.queue.copy_buffer(&from, &to)?))?;
    Tolerance::check_equal(&harness.queue.read_buffer(&to)?, &values)?;
    Ok(time)
}

fn time_map_for_write(harness: &Harness) -> Result<f64> {
    let (values, buffer) = (generate_words(), harness.create_output(LENGTH)?);
    let flags = sys::CL_MAP_WRITE_INVALIDATE_REGION;
    let time = harness.measure(|| {
        Ok(harness.queue.map_buffer(&buffer, flags, |host| host.copy_from_slice(&values))?)
    })?;
    Tolerance::check_equal(&harness.queue.read_buffer(&buffer)?, &values)?;
    Ok(time)
}

fn time_map_for_read(harness: &Harness) -> Result<f64> {
    let (mut actual, buffer) = (generate_words(), harness.create_output::<u32>(LENGTH)?);
    let kernel = create_bound_kernel(&launch::build_program(harness)?, "mark", &[&buffer, &7u32])?;
    let time = harness.measure(|| {
        harness.queue.launch_kernel(&kernel, LENGTH)?;
        Ok(harness
            .queue
            .map_buffer(&buffer, sys::CL_MAP_READ, |host| actual.copy_from_slice(host))?)
    })?;
    Tolerance::EXACT.check_values(&actual, |_| 7.0)?;
    Ok(time)
}

/// The left half of each row.
fn time_rectangle_write(harness: &Harness) -> Result<f64> {
    let (values, buffer) = (generate_words(), harness.create_output::<u32>(LENGTH)?);
    let (origin, region, pitch) = ([0; 3], [SIDE * 2, SIDE, 1], SIDE * 4);
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    let (memory, host) = (buffer.raw(), values.as_ptr().cast());
    let time = harness.measure(|| {
        // SAFETY: the call blocks, and the rectangle lies within `values`.
        Ok(harness.queue.enqueue_without_event(|queue, count, list, event| unsafe {
            sys::clEnqueueWriteBufferRect(
                queue, memory, 1, origin, origin, region, pitch, 0, pitch, 0, host, count, list,
                event,
            )
        })?)
    })?;
    let expected = |i: usize| if i % SIDE < SIDE / 2 { values[i] } else { u32::MAX }.into();
    Tolerance::EXACT.check_values(&harness.queue.read_buffer(&buffer)?, expected)?;
    Ok(time)
}

/// Wraps an array in a `CL_MEM_USE_HOST_PTR` buffer, changes it in a kernel, and maps it.
fn time_host_pointer_launch(harness: &Harness) -> Result<f64> {
    let (original, mut values) = (generate_words(), generate_words());
    let kernel = launch::build_program(harness)?.create_kernel("increment")?;
    let mut launches = 0;
    let time = harness.measure(|| {
        let (flags, host) = (sys::CL_MEM_USE_HOST_PTR, values.as_mut_ptr());
        // SAFETY: the buffer is idle and released before `values` is touched again.
        let buffer = unsafe { harness.context.create_buffer_with(flags, LENGTH, host) }?;
        kernel.set_argument(0, &buffer)?;
        harness.queue.launch_kernel(&kernel, LENGTH)?;
        launches += 1;
        harness.queue.map_buffer(&buffer, sys::CL_MAP_READ, |_| ())?;
        Ok(harness.queue.finish()?)
    })?;
    Tolerance::EXACT.check_values(&values, |i| original[i].wrapping_add(launches).into())?;
    Ok(time)
}

fn time_sub_buffer_launch(harness: &Harness) -> Result<f64> {
    const PARTS: usize = 64;
    const PART: usize = 1024;
    let buffer = harness.create_output::<u32>(PARTS * PART)?;
    let kernel = launch::build_program(harness)?.create_kernel("mark")?;
    let time = harness.measure_each(PARTS, |index| {
        let part = buffer.create_sub_buffer(0, index * PART..(index + 1) * PART)?;
        kernel.set_arguments(&[&part, &(index as u32)])?;
        Ok(harness.queue.launch_kernel(&kernel, PART)?)
    })?;
    Tolerance::EXACT.check_values(&harness.queue.read_buffer(&buffer)?, |i| (i / PART) as f64)?;
    Ok(time)
}

fn time_image_write(harness: &Harness) -> Result<f64> {
    let (values, image) = (generate_words(), harness.create_image(sys::CL_UNORM_INT8, SIDE)?);
    let time = harness.measure(|| Ok(harness.queue.write_image(&image, REGION, &values)?))?;
    Tolerance::check_equal(&harness.queue.read_image(&image, REGION)?, &values)?;
    Ok(time)
}

fn time_image_read(harness: &Harness) -> Result<f64> {
    let (values, image) = (generate_words(), harness.create_image(sys::CL_UNORM_INT8, SIDE)?);
    harness.queue.write_image(&image, REGION, &values)?;
    let mut actual = vec![0; LENGTH];
    let time =
        harness.measure(|| Ok(harness.queue.read_image_into(&image, REGION, &mut actual)?))?;
    Tolerance::check_equal(&actual, &values)?;
    Ok(time)
}

/// Two devices take turns to change one buffer.
fn time_migration(harness: &Harness) -> Result<f64> {
    let devices = harness.platform.get_devices()?;
    require(devices.len() >= 2)?;
    let context = Context::new(&devices[..2])?;
    let queues = [context.create_queue(devices[0], 0)?, context.create_queue(devices[1], 0)?];
    let buffer = context.create_buffer_from(&vec![0u32; LENGTH])?;
    let kernel =
        create_bound_kernel(&context.build_program(launch::SOURCE, "")?, "increment", &[&buffer])?;
    let mut launches = 0;
    let time = harness.measure_each(2, |turn| {
        queues[turn].launch_kernel(&kernel, LENGTH)?;
        launches += 1;
        Ok(queues[turn].finish()?)
    })?;
    Tolerance::EXACT.check_values(&queues[0].read_buffer(&buffer)?, |_| launches.into())?;
    Ok(time)
}
