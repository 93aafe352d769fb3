//! One frame of an application that processes an OpenGL object with a kernel.

use anyhow::Result;
use vulcl_tests::gl::*;
use vulcl_tests::{Memory, Queue, Session, gl, sys};

use super::Benchmark;
use crate::harness::{Harness, Tolerance, Unsupported};

const SIZE: [usize; 2] = [3840, 2160];
const PARTICLE_COUNT: usize = 1 << 20;
/// How drivers reject an OpenGL context that they cannot share with.
const UNSUPPORTED_ERRORS: [i32; 3] = [
    sys::ext::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
    sys::CL_INVALID_OPERATION,
    sys::CL_INVALID_PROPERTY,
];

const SOURCE: &str = "kernel void paint(write_only image2d_t image, int frame) {
    int2 position = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(image, position, convert_float4((int4)(position, frame, 255) & 255) / 255);
}
kernel void move(global float4 *positions) { positions[get_global_id(0)] += 1; }";

pub fn list_benchmarks() -> Vec<Benchmark> {
    let create_benchmark = |name: &str, time: fn(&Harness, &Session) -> Result<f64>| {
        Benchmark::new(format!("extension/OpenGL {name}"), move |harness| {
            with_shared_session(harness, |session| time(harness, session))
        })
    };
    vec![
        create_benchmark("acquire, kernel, release, 3840x2160", |harness, session| {
            time_texture_frame(harness, session, false)
        }),
        create_benchmark("new image in every frame, 3840x2160", |harness, session| {
            time_texture_frame(harness, session, true)
        }),
        create_benchmark("acquire, kernel, release, 16 MiB buffer", time_buffer_frame),
    ]
}

/// Prefers GLX, because NVIDIA's OpenCL does not share with EGL.
fn with_shared_session(harness: &Harness, task: impl Fn(&Session) -> Result<f64>) -> Result<f64> {
    // NVIDIA's OpenCL shares on a data center GPU, although it does not list the extension there.
    let run = |properties: [isize; 4]| match Session::with_properties(harness.platform, &properties)
    {
        Err(error) if UNSUPPORTED_ERRORS.contains(&error.code) => Err(Unsupported)?,
        session => task(&session?),
    };
    match GlxContext::new() {
        Some(context) => run(context.to_properties()),
        None => run(GlContext::new(GlApi::OpenGl).ok_or(Unsupported)?.to_properties()),
    }
}

/// A frame ends when both OpenCL and OpenGL have finished.
fn run_frame(
    queue: &Queue,
    memory: &Memory,
    launch: impl Fn() -> vulcl_tests::Result,
) -> Result<()> {
    queue.acquire_gl_object(&[], memory)?;
    launch()?;
    queue.release_gl_object(memory)?;
    queue.finish()?;
    gl!(glFinish());
    Ok(())
}

fn time_texture_frame(harness: &Harness, session: &Session, recreates_image: bool) -> Result<f64> {
    let (texture, [width, height]) = (create_texture(TEXTURE_2D), SIZE);
    gl!(glTexStorage2D(TEXTURE_2D, 1, RGBA8, width as i32, height as i32));
    let share_texture =
        || session.context.create_from_gl_texture(sys::CL_MEM_WRITE_ONLY, TEXTURE_2D, 0, texture);
    let (kernel, queue) = (session.build_kernel(SOURCE, "paint")?, &session.queue);
    let (mut retained_image, mut frame) = (None, 0);
    let time = harness.measure(|| {
        frame += 1;
        let image = retained_image.take().map_or_else(share_texture, Ok)?;
        kernel.set_arguments(&[&image, &frame])?;
        run_frame(queue, &image, || queue.launch_kernel(&kernel, SIZE))?;
        retained_image = (!recreates_image).then_some(image);
        Ok(())
    })?;
    let mut actual = vec![0u8; 4 * width * height];
    gl!(glGetTexImage(TEXTURE_2D, 0, RGBA, UNSIGNED_BYTE, actual.as_mut_ptr()));
    Tolerance::EXACT.check_values(&actual, |index| {
        let channels = [index / 4 % width, index / 4 / width, frame as usize, 255];
        (channels[index % 4] & 255) as f64
    })?;
    Ok(time)
}

fn time_buffer_frame(harness: &Harness, session: &Session) -> Result<f64> {
    let mut actual = vec![0f32; 4 * PARTICLE_COUNT];
    let buffer = create_gl_buffer(&vec![0; size_of_val(&actual[..])]);
    let memory = session.context.create_from_gl_buffer(buffer)?;
    let (kernel, queue, mut frame) = (session.build_kernel(SOURCE, "move")?, &session.queue, 0);
    kernel.set_arguments(&[&memory])?;
    let time = harness.measure(|| {
        frame += 1;
        run_frame(queue, &memory, || queue.launch_kernel(&kernel, PARTICLE_COUNT))
    })?;
    gl!(glGetBufferSubData(ARRAY_BUFFER, 0usize, size_of_val(&actual[..]), actual.as_mut_ptr()));
    Tolerance::EXACT.check_values(&actual, |_| f64::from(frame))?;
    Ok(time)
}
