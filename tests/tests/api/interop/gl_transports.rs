//! How shared OpenGL objects are copied, and the reuse of their memory.

use super::gl_sharing::*;
use crate::support::*;
use std::ffi::CStr;
use vulcl_tests::gl::*;

/// `discrete` selects the copy shader for every object that it can copy.
const SHADER_SETTINGS: [(&str, &str); 2] = [("VULCL_FORCE", "discrete"), ("VULCL_LOG", "debug")];
const REGION: [usize; 3] = [70, 45, 1];
const BYTE_COUNT: usize = 4 * REGION[0] * REGION[1];
const PLAIN_SOURCE: &CStr = c"#version 130\nvoid main() { gl_Position = vec4(0); }";
const VERTEX_SHADER: u32 = 0x8B31;
const CURRENT_PROGRAM: u32 = 0x8B8D;
const SHADER_STORAGE_BUFFER: u32 = 0x90D2;
const SHADER_STORAGE_BUFFER_BINDING: u32 = 0x90D3;

/// OpenGL and Vulkan are on one device if they report the same UUIDs.
#[test]
fn data_stays_on_the_device_if_both_apis_use_it() {
    let subprocess = Subprocess::new(|| {
        const DEVICE_UUID: u32 = 0x9597;
        let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
        let mut uuid = [0u8; 16];
        gl!(glGetUnsignedBytei_vEXT(DEVICE_UUID, 0, &raw mut uuid));
        eprintln!("same device: {}", s.device.get_info_list::<u8>(ext::CL_DEVICE_UUID)? == uuid);
        share_buffer(s, create_gl_buffer(&[0; 4]))?;
        let texture = create_filled_texture(TEXTURE_2D, RGBA8, [300, 70, 1], &[0; 84_000]);
        if has_images(s)? {
            s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture)?;
        }
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    let expected =
        if log.contains("same device: true") { "direct transport" } else { "host transport" };
    let mut lines = log.lines().filter(|line| line.contains("is shared with")).peekable();
    assert!(lines.peek().is_some() && lines.all(|line| line.contains(expected)), "{log}");
}

/// OpenGL ES has no copy shader, so both variants of the direct transport occur, or neither.
#[track_caller]
fn check_copy_shader_is_used(subprocess: Subprocess) {
    let log = subprocess.run(&SHADER_SETTINGS);
    assert_eq!(
        log.contains("shader-based direct transport"),
        log.contains("the direct transport"),
        "{log}"
    );
}

#[test]
fn copy_shader_round_trips_every_format() {
    check_copy_shader_is_used(subprocess!(every_required_format_round_trips()));
}

#[test]
fn copy_shader_round_trips_buffers() {
    check_copy_shader_is_used(Subprocess::new(|| {
        for api in [GlApi::OpenGl, GlApi::OpenGlEs] {
            let GlSession { s, .. } = &GlSession::new(api)?;
            // The last takes more than one iteration of the shader's loop.
            for length in [1, 4, 1001, 300_001] {
                let bytes = Vec::from_iter((0..length).flat_map(u32::to_ne_bytes));
                let memory = share_buffer(s, create_gl_buffer(&bytes))?;
                add_to_shared_buffer(s, &memory, length as usize)?;
                assert!(read_bound_buffer(length as usize).into_iter().eq(5..length + 5));
            }
        }
        Ok(())
    }));
}

/// Passes new contents to OpenCL and back. `run_in_state` surrounds the OpenCL calls.
fn check_frame(
    s: &Session,
    image: &Memory,
    seed: u64,
    run_in_state: impl FnOnce(&mut dyn FnMut() -> Result) -> Result,
) -> Result {
    let [from_gl, to_gl] = [seed, seed + 100].map(|seed| generate_bytes(BYTE_COUNT, seed));
    let [width, height, _] = REGION.map(|size| size as i32);
    gl!(glTexSubImage2D(TEXTURE_2D, 0, 0, 0, width, height, RGBA, UNSIGNED_BYTE, from_gl.as_ptr()));
    run_in_state(&mut || {
        s.queue.acquire_gl_object(&[], image)?;
        assert!(s.queue.read_image::<u8>(image, REGION)? == from_gl, "seed {seed}");
        s.queue.write_image(image, REGION, &to_gl)?;
        s.queue.release_gl_object(image)
    })?;
    let mut actual = vec![0u8; BYTE_COUNT];
    gl!(glGetTexImage(TEXTURE_2D, 0, RGBA, UNSIGNED_BYTE, actual.as_mut_ptr()));
    assert!(actual == to_gl, "seed {seed}");
    assert_eq!(gl!(glGetError() -> u32), 0, "seed {seed}");
    Ok(())
}

fn use_new_program(source: &CStr) -> u32 {
    let program = gl!(glCreateShaderProgramv(VERTEX_SHADER, 1, &source.as_ptr()) -> u32);
    gl!(glUseProgram(program));
    program
}

type StateCheck = fn(&mut dyn FnMut() -> Result) -> Result;

/// Each state, and whether the copy shader must decline it before it dispatches.
const STATES: [(StateCheck, bool); 7] = [
    (run_with_program, false),
    (run_with_rendering_discarded, false),
    (run_with_deleted_program, true),
    (run_with_image_units, true),
    (run_with_storage_buffer, true),
    (run_with_subroutine, true),
    (run_with_transform_feedback, true),
];

fn run_with_program(task: &mut dyn FnMut() -> Result) -> Result {
    let (program, buffer) = (use_new_program(PLAIN_SOURCE), create_gl_buffer(&[0; 4]));
    gl!(glBindBufferBase(SHADER_STORAGE_BUFFER, 0, buffer));
    task()?;
    assert_eq!([CURRENT_PROGRAM, SHADER_STORAGE_BUFFER_BINDING].map(get_state), [program, buffer]);
    Ok(())
}

fn run_with_deleted_program(task: &mut dyn FnMut() -> Result) -> Result {
    let program = use_new_program(PLAIN_SOURCE);
    gl!(glDeleteProgram(program));
    task().map(|()| assert_eq!(get_state(CURRENT_PROGRAM), program))
}

fn run_with_rendering_discarded(task: &mut dyn FnMut() -> Result) -> Result {
    const SAMPLES_PASSED: u32 = 0x8914;
    const QUERY_WAIT: u32 = 0x8E13;
    let mut query = 0u32;
    gl!(glGenQueries(1, &raw mut query));
    gl!(glBeginQuery(SAMPLES_PASSED, query));
    gl!(glEndQuery(SAMPLES_PASSED));
    gl!(glBeginConditionalRender(query, QUERY_WAIT));
    task().map(|()| gl!(glEndConditionalRender()))
}

fn run_with_image_units(task: &mut dyn FnMut() -> Result) -> Result {
    const TEXTURE_BINDING_2D: u32 = 0x8069;
    const IMAGE_BINDING_NAME: u32 = 0x8F3A;
    const READ_ONLY: u32 = 0x88B8;
    let texture = get_state(TEXTURE_BINDING_2D);
    let bind_all = |texture: u32| {
        for unit in 0..8u32 {
            gl!(glBindImageTexture(unit, texture, 0, 0u8, 0, READ_ONLY, RGBA8));
        }
    };
    bind_all(texture);
    task()?;
    for unit in 0..8u32 {
        let mut actual = 0u32;
        gl!(glGetIntegeri_v(IMAGE_BINDING_NAME, unit, &raw mut actual));
        assert_eq!(actual, texture);
    }
    bind_all(0);
    Ok(())
}

fn run_with_storage_buffer(task: &mut dyn FnMut() -> Result) -> Result {
    let (buffer, mut actual) = (create_gl_buffer(&[0; 4]), 0u32);
    gl!(glBindBufferBase(SHADER_STORAGE_BUFFER, 7, buffer));
    task()?;
    gl!(glGetIntegeri_v(SHADER_STORAGE_BUFFER_BINDING, 7, &raw mut actual));
    assert_eq!(actual, buffer);
    gl!(glBindBufferBase(SHADER_STORAGE_BUFFER, 7, 0));
    Ok(())
}

fn run_with_subroutine(task: &mut dyn FnMut() -> Result) -> Result {
    use_new_program(
        c"#version 400
        subroutine float Getter();
        subroutine(Getter) float get_zero() { return 0.0; }
        subroutine(Getter) float get_one() { return 1.0; }
        subroutine uniform Getter getter;
        void main() { gl_Position = vec4(getter()); }",
    );
    let get_selection = || {
        let mut index = 0u32;
        gl!(glGetUniformSubroutineuiv(VERTEX_SHADER, 0, &raw mut index));
        index
    };
    let expected = 1 - get_selection();
    gl!(glUniformSubroutinesuiv(VERTEX_SHADER, 1, &expected));
    task().map(|()| assert_eq!(get_selection(), expected))
}

fn run_with_transform_feedback(task: &mut dyn FnMut() -> Result) -> Result {
    const INTERLEAVED_ATTRIBS: u32 = 0x8C8C;
    const TRANSFORM_FEEDBACK_BUFFER: u32 = 0x8C8E;
    const POINTS: u32 = 0;
    let (program, shader) =
        (gl!(glCreateProgram() -> u32), gl!(glCreateShader(VERTEX_SHADER) -> u32));
    gl!(glShaderSource(shader, 1, &PLAIN_SOURCE.as_ptr(), 0usize));
    gl!(glCompileShader(shader));
    gl!(glAttachShader(program, shader));
    gl!(glTransformFeedbackVaryings(program, 1, &c"gl_Position".as_ptr(), INTERLEAVED_ATTRIBS));
    gl!(glLinkProgram(program));
    gl!(glUseProgram(program));
    gl!(glBindBufferBase(TRANSFORM_FEEDBACK_BUFFER, 0, create_gl_buffer(&[0; 64])));
    gl!(glBeginTransformFeedback(POINTS));
    task().map(|()| gl!(glEndTransformFeedback()))
}

#[test]
fn copy_shader_preserves_state_or_declines() {
    let subprocess = Subprocess::new(|| {
        require_images!();
        let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
        let texture = create_filled_texture(TEXTURE_2D, RGBA8, REGION, &[0; BYTE_COUNT]);
        let image = s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture)?;
        (0..).zip(STATES).try_for_each(|(seed, (state, _))| check_frame(s, &image, seed, state))
    });
    let log = subprocess.run(&SHADER_SETTINGS);
    let declined_count = STATES.iter().filter(|state| state.1).count();
    let expected = if log.contains("shader-based") { 2 * declined_count } else { 0 };
    assert_eq!(log.matches("prevents a copy by shader").count(), expected, "{log}");
}

#[test]
fn texture_that_is_shared_in_every_frame_reuses_its_memory() {
    const MIN_FILTER: u32 = 0x2801;
    const NEAREST_MIPMAP_NEAREST: u32 = 0x2700;
    let subprocess = Subprocess::new(|| {
        require_images!();
        let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
        let texture = create_filled_texture(TEXTURE_2D, RGBA8, REGION, &[0; BYTE_COUNT]);
        for seed in 0..20 {
            let image =
                s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture)?;
            check_frame(s, &image, seed, |task| task())?;
            s.queue.finish()?;
        }
        // The cache hides no change of the texture.
        gl!(glTexImage2D(TEXTURE_2D, 0, RGBA8, 3, 3, 0, RGBA, UNSIGNED_BYTE, 0usize));
        let share = || s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture);
        for _ in 0..3 {
            let image = share()?;
            assert_eq!(get_info!(usize, clGetImageInfo, image.raw(), CL_IMAGE_WIDTH)?, [3]);
        }
        gl!(glTexParameteri(TEXTURE_2D, MIN_FILTER, NEAREST_MIPMAP_NEAREST));
        assert_eq!(share().code(), CL_INVALID_GL_OBJECT);
        assert_eq!(gl!(glGetError() -> u32), 0);
        Ok(())
    });
    let log = subprocess.run(&[("VULCL_LOG", "debug")]);
    // A driver thread may release an object after the next one is created.
    let reuse_count = log.matches("reuses its memory").count();
    assert_eq!(reuse_count >= 10, log.contains("direct transport"), "{log}");
}

#[test]
fn one_command_transfers_several_objects() -> Result {
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let buffers = [1u8, 2, 3].map(|byte| create_gl_buffer(&[byte, 0, 0, 0].repeat(500)));
    let memories: Vec<_> =
        buffers.iter().map(|&buffer| share_buffer(s, buffer)).collect::<Result<_>>()?;
    // The list has one object twice.
    let handles = [0, 1, 2, 0].map(|index| memories[index].raw());
    let kernel = s.build_kernel(ADD_SOURCE, "add")?;
    for _ in 0..4 {
        enqueue!(s.queue, [], clEnqueueAcquireGLObjects, 4, handles.as_ptr())?;
        for memory in &memories {
            kernel.set_arguments(&[memory, &5u32])?;
            s.queue.launch_kernel(&kernel, 500)?;
        }
        enqueue!(s.queue, [], clEnqueueReleaseGLObjects, 3, handles.as_ptr())?;
    }
    for (buffer, expected) in buffers.into_iter().zip(21..) {
        gl!(glBindBuffer(ARRAY_BUFFER, buffer));
        assert_eq!(read_bound_buffer(500), [expected; 500]);
    }
    Ok(())
}
