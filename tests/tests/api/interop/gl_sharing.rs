//! `cl_khr_gl_sharing` and `cl_khr_gl_event`: contents, state and synchronization.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use vulcl_tests::gl::*;

pub const COPY_READ_BUFFER: u32 = 0x8F36;
pub const RENDERBUFFER: u32 = 0x8D41;
pub const TEXTURE_BUFFER: u32 = 0x8C2A;
pub const TEXTURE_1D: u32 = 0x0DE0;
pub const TEXTURE_3D: u32 = 0x806F;
pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
pub const FIRST_CUBE_FACE: u32 = 0x8515;
const TEXTURE_1D_ARRAY: u32 = 0x8C18;
const TEXTURE_2D_ARRAY: u32 = 0x8C1A;
const TEXTURE_RECTANGLE: u32 = 0x84F5;
const FRAMEBUFFER: u32 = 0x8D40;
const UNPACK_ALIGNMENT: u32 = 0x0CF5;

/// The fields drop in order, so OpenCL's objects go before the OpenGL context.
pub struct GlSession {
    pub s: Session,
    pub gl_context: GlContext,
}

impl GlSession {
    pub fn new(api: GlApi) -> Result<GlSession> {
        let platform = Platform::find_under_test()?;
        // The Vulkan driver may need newer libraries than those that EGL would load first.
        platform.get_devices()?;
        let gl_context = GlContext::new(api).expect("EGL cannot create a context");
        gl!(glPixelStorei(UNPACK_ALIGNMENT, 1));
        Ok(GlSession {
            s: Session::with_properties(platform, &gl_context.to_properties())?,
            gl_context,
        })
    }
}

pub fn create_renderbuffer(format: u32, sample_count: i32) -> u32 {
    let mut renderbuffer = 0u32;
    gl!(glGenRenderbuffers(1, &raw mut renderbuffer));
    gl!(glBindRenderbuffer(RENDERBUFFER, renderbuffer));
    gl!(glRenderbufferStorageMultisample(RENDERBUFFER, sample_count, format, 5, 3));
    renderbuffer
}

pub fn get_state(name: u32) -> u32 {
    let mut value = 0u32;
    gl!(glGetIntegerv(name, &raw mut value));
    value
}

pub fn share_buffer(s: &Session, buffer: u32) -> Result<Memory> {
    s.context.create_from_gl_buffer(buffer)
}

pub fn share_renderbuffer(s: &Session, renderbuffer: u32) -> Result<Memory> {
    create!(Memory: clCreateFromGLRenderbuffer, s.context.raw(), CL_MEM_READ_WRITE, renderbuffer)
}

pub fn read_bound_buffer(length: usize) -> Vec<u32> {
    let mapping = gl!(glMapBufferRange(ARRAY_BUFFER, 0usize, 4 * length, 1) -> *const u32);
    // SAFETY: the range is mapped.
    let values = unsafe { std::slice::from_raw_parts(mapping, length) }.to_vec();
    gl!(glUnmapBuffer(ARRAY_BUFFER));
    values
}

/// Acquires `memory`, adds 5 to its first `length` words, and releases it.
pub fn add_to_shared_buffer(s: &Session, memory: &Memory, length: usize) -> Result {
    let kernel = s.build_kernel(ADD_SOURCE, "add")?;
    kernel.set_arguments(&[memory, &5u32])?;
    s.queue.acquire_gl_object(&[], memory)?;
    s.queue.launch_kernel(&kernel, length)?;
    s.queue.release_gl_object(memory)
}

/// Alternates OpenGL writes and kernels, with no explicit synchronization.
fn check_implicit_synchronization(s: &Session) -> Result {
    let memory = share_buffer(s, create_gl_buffer(&[0; 4000]))?;
    for frame in 0..4u32 {
        gl!(glBufferSubData(ARRAY_BUFFER, 0usize, 4usize, &(100 * frame)));
        add_to_shared_buffer(s, &memory, 1000)?;
        let mut expected = vec![5 * (frame + 1); 1000];
        expected[0] = 100 * frame + 5;
        assert_eq!(read_bound_buffer(1000), expected);
    }
    Ok(())
}

#[test]
fn buffers_are_synchronized_implicitly() -> Result {
    [GlApi::OpenGl, GlApi::OpenGlEs]
        .into_iter()
        .try_for_each(|api| check_implicit_synchronization(&GlSession::new(api)?.s))
}

/// Bytes that are normal numbers in every format.
pub fn generate_bytes(size: usize, seed: u64) -> Vec<u8> {
    let mut random = Random(seed);
    (0..size).map(|_| 8 + random.next_below(0x70) as u8).collect()
}

/// Checks that a shared image holds `expected`, and that what OpenCL writes reaches a second image
/// of the same OpenGL object.
#[track_caller]
fn check_round_trip(
    s: &Session,
    share: impl Fn() -> Result<Memory>,
    region: [usize; 3],
    expected: Option<&[u8]>,
    label: &str,
) -> Result {
    let image = share().inspect_err(|_| eprintln!("{label}"))?;
    s.queue.acquire_gl_object(&[], &image)?;
    let actual = s.queue.read_image::<u8>(&image, region)?;
    assert!(expected.is_none_or(|expected| actual == expected), "{label}: {actual:x?}");
    let written = generate_bytes(actual.len(), 2);
    s.queue.write_image(&image, region, &written)?;
    s.queue.release_gl_object(&image)?;

    let image = share()?;
    s.queue.acquire_gl_object(&[], &image)?;
    assert!(s.queue.read_image::<u8>(&image, region)? == written, "{label}");
    s.queue.release_gl_object(&image)?;
    assert_eq!(gl!(glGetError() -> u32), 0, "{label}");
    Ok(())
}

/// Each OpenCL channel type, its size, its OpenGL type, and its R, RG and RGBA internal formats.
const CHANNELS: [(u32, usize, u32, [u32; 3]); 12] = [
    (CL_UNORM_INT8, 1, 0x1401, [0x8229, 0x822B, 0x8058]),
    (CL_UNORM_INT16, 2, 0x1403, [0x822A, 0x822C, 0x805B]),
    (CL_SNORM_INT8, 1, 0x1400, [0x8F94, 0x8F95, 0x8F97]),
    (CL_SNORM_INT16, 2, 0x1402, [0x8F98, 0x8F99, 0x8F9B]),
    (CL_HALF_FLOAT, 2, 0x140B, [0x822D, 0x822F, 0x881A]),
    (CL_FLOAT, 4, 0x1406, [0x822E, 0x8230, 0x8814]),
    (CL_SIGNED_INT8, 1, 0x1400, [0x8231, 0x8237, 0x8D8E]),
    (CL_SIGNED_INT16, 2, 0x1402, [0x8233, 0x8239, 0x8D88]),
    (CL_SIGNED_INT32, 4, 0x1404, [0x8235, 0x823B, 0x8D82]),
    (CL_UNSIGNED_INT8, 1, 0x1401, [0x8232, 0x8238, 0x8D7C]),
    (CL_UNSIGNED_INT16, 2, 0x1403, [0x8234, 0x823A, 0x8D76]),
    (CL_UNSIGNED_INT32, 4, 0x1405, [0x8236, 0x823C, 0x8D70]),
];

#[test]
pub fn every_required_format_round_trips() -> Result {
    const SRGB8_ALPHA8: u32 = 0x8C43;
    require_images!();
    // The OpenCL format, the pixel size, and the internal format, format and type.
    let mut formats = vec![
        ([CL_RGBA, CL_UNORM_INT8], 4, [RGBA, RGBA, UNSIGNED_BYTE]),
        ([ext::CL_sRGBA, CL_UNORM_INT8], 4, [SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE]),
    ];
    for (index, (channel, size, ty, internal_formats)) in CHANNELS.into_iter().enumerate() {
        let pixel_formats =
            if index < 6 { [0x1903, 0x8227, RGBA] } else { [0x8D94, 0x8228, 0x8D99] };
        formats.extend([CL_R, CL_RG, CL_RGBA].into_iter().enumerate().map(|(i, order)| {
            ([order, channel], size << i, [internal_formats[i], pixel_formats[i], ty])
        }));
    }
    for api in [GlApi::OpenGl, GlApi::OpenGlEs] {
        let GlSession { s, .. } = &GlSession::new(api)?;
        for &(expected_format, size, [internal_format, format, ty]) in &formats {
            let (texture, bytes) = (create_texture(TEXTURE_2D), generate_bytes(15 * size, 1));
            gl!(glTexImage2D(TEXTURE_2D, 0, internal_format, 5, 3, 0, format, ty, bytes.as_ptr()));
            let share =
                || s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture);
            let label = format!("{api:?} {internal_format:#x}");
            check_round_trip(s, share, [5, 3, 1], Some(&bytes), &label)?;
            let image = share()?;
            assert_eq!(
                get_info!(u32, clGetImageInfo, image.raw(), CL_IMAGE_FORMAT)?,
                expected_format
            );

            if internal_format != RGBA {
                let renderbuffer = create_renderbuffer(internal_format, 0);
                let share = || share_renderbuffer(s, renderbuffer);
                check_round_trip(s, share, [5, 3, 1], None, &(label + " renderbuffer"))?;
            }
        }
    }
    Ok(())
}

#[test]
fn every_texture_target_round_trips_and_is_reported() -> Result {
    use ext::{
        CL_GL_OBJECT_TEXTURE_BUFFER, CL_GL_OBJECT_TEXTURE1D, CL_GL_OBJECT_TEXTURE1D_ARRAY,
        CL_GL_OBJECT_TEXTURE2D, CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_GL_OBJECT_TEXTURE3D,
    };
    require_images!();
    let targets = [
        (TEXTURE_2D, CL_GL_OBJECT_TEXTURE2D, [37, 21, 1]),
        (FIRST_CUBE_FACE + 3, CL_GL_OBJECT_TEXTURE2D, [9, 9, 1]),
        (TEXTURE_2D_ARRAY, CL_GL_OBJECT_TEXTURE2D_ARRAY, [7, 5, 3]),
        (TEXTURE_3D, CL_GL_OBJECT_TEXTURE3D, [7, 5, 3]),
        (TEXTURE_BUFFER, CL_GL_OBJECT_TEXTURE_BUFFER, [37, 1, 1]),
        // OpenGL ES lacks these three.
        (TEXTURE_1D, CL_GL_OBJECT_TEXTURE1D, [37, 1, 1]),
        (TEXTURE_1D_ARRAY, CL_GL_OBJECT_TEXTURE1D_ARRAY, [37, 3, 1]),
        (TEXTURE_RECTANGLE, CL_GL_OBJECT_TEXTURE2D, [37, 21, 1]),
    ];
    for (api, targets) in [(GlApi::OpenGl, &targets[..]), (GlApi::OpenGlEs, &targets[..5])] {
        let GlSession { s, .. } = &GlSession::new(api)?;
        // The unsized format takes another transport on drivers that cannot copy it directly.
        let cases = targets.iter().flat_map(|target| [(target, RGBA8), (target, RGBA)]);
        for (&(target, expected_type, region), internal_format) in cases {
            let bytes = generate_bytes(4 * region.iter().product::<usize>(), 1);
            let texture = create_filled_texture(target, internal_format, region, &bytes);
            let share = || s.context.create_from_gl_texture(CL_MEM_READ_WRITE, target, 0, texture);
            check_round_trip(s, share, region, Some(&bytes), &format!("{api:?} {target:#x}"))?;

            let (image, mut actual) = (share()?, [0u32; 2]);
            call!(clGetGLObjectInfo, image.raw(), &raw mut actual[0], &raw mut actual[1])?;
            assert_eq!(actual, [expected_type, texture]);
            assert_eq!(
                get_info!(u32, clGetGLTextureInfo, image.raw(), ext::CL_GL_TEXTURE_TARGET)?,
                [target]
            );
        }
    }
    Ok(())
}

pub fn create_filled_texture(
    target: u32,
    internal_format: u32,
    region: [usize; 3],
    bytes: &[u8],
) -> u32 {
    let ([width, height, depth], pixels) = (region.map(|size| size as i32), bytes.as_ptr());
    let fill_2d = |target, pixels: *const u8| {
        gl!(glTexImage2D(target, 0, internal_format, width, height, 0, RGBA, UNSIGNED_BYTE, pixels))
    };
    let is_face = (FIRST_CUBE_FACE..FIRST_CUBE_FACE + 6).contains(&target);
    let mut texture = 0u32;
    if target == TEXTURE_BUFFER {
        gl!(glGenTextures(1, &raw mut texture));
        gl!(glBindTexture(target, texture));
        gl!(glTexBuffer(target, RGBA8, create_gl_buffer(bytes)));
        return texture;
    }
    texture = create_texture(if is_face { TEXTURE_CUBE_MAP } else { target });
    match target {
        TEXTURE_1D => {
            gl!(glTexImage1D(target, 0, internal_format, width, 0, RGBA, UNSIGNED_BYTE, pixels))
        }
        TEXTURE_3D | TEXTURE_2D_ARRAY => {
            gl!(glTexImage3D(
                target,
                0,
                internal_format,
                width,
                height,
                depth,
                0,
                RGBA,
                UNSIGNED_BYTE,
                pixels
            ))
        }
        _ => {
            (0..6)
                .filter(|_| is_face)
                .for_each(|face| fill_2d(FIRST_CUBE_FACE + face, std::ptr::null()));
            fill_2d(target, pixels);
        }
    }
    texture
}

#[test]
fn kernel_reads_a_renderbuffer_and_writes_a_mip_level() -> Result {
    const COLOR_ATTACHMENT0: u32 = 0x8CE0;
    const COLOR_BUFFER_BIT: u32 = 0x4000;
    require_images!();
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let (renderbuffer, texture, mut framebuffer) =
        (create_renderbuffer(RGBA8, 0), create_texture(TEXTURE_2D), 0u32);
    gl!(glTexStorage2D(TEXTURE_2D, 2, RGBA8, 10, 6));
    let source = share_renderbuffer(s, renderbuffer)?;
    let destination =
        s.context.create_from_gl_texture(CL_MEM_WRITE_ONLY, TEXTURE_2D, 1, texture)?;
    let kernel = s.build_kernel(
        "kernel void swap(read_only image2d_t in, write_only image2d_t out) {
            int2 position = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, position, read_imagef(in, position).wzyx);
        }",
        "swap",
    )?;
    kernel.set_arguments(&[&source, &destination])?;
    gl!(glGenFramebuffers(1, &raw mut framebuffer));
    gl!(glBindFramebuffer(FRAMEBUFFER, framebuffer));
    gl!(glFramebufferRenderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, renderbuffer));
    for red in [0u8, 255, 51] {
        gl!(glClearColor(f32::from(red) / 255.0, 0f32, 1f32, 0f32));
        gl!(glClear(COLOR_BUFFER_BIT));
        for image in [&source, &destination] {
            s.queue.acquire_gl_object(&[], image)?;
        }
        s.queue.launch_kernel(&kernel, [5, 3])?;
        [&source, &destination]
            .into_iter()
            .try_for_each(|image| s.queue.release_gl_object(image))?;
        let mut pixels = [[0u8; 4]; 15];
        gl!(glGetTexImage(TEXTURE_2D, 1, RGBA, UNSIGNED_BYTE, &raw mut pixels));
        assert_eq!(pixels, [[0, 255, 0, red]; 15]);
    }
    Ok(())
}

#[test]
fn application_state_is_preserved() -> Result {
    // The copy, array, pixel pack and unpack buffers, the 2D texture, the renderbuffer, the read
    // and draw framebuffers, and the pack and unpack alignments.
    const STATE: [u32; 11] =
        [0x8F36, 0x8F37, 0x8894, 0x88ED, 0x88EF, 0x8069, 0x8CA7, 0x8CAA, 0x8CA6, 0x0D05, 0x0CF5];
    const INVALID_ENUM: u32 = 0x500;
    require_images!();
    let GlSession { s, gl_context } = &GlSession::new(GlApi::OpenGl)?;
    let texture = create_filled_texture(TEXTURE_2D, RGBA8, [2, 2, 1], &[0; 16]);
    let (buffer, renderbuffer) = (create_gl_buffer(&[0; 16]), create_renderbuffer(RGBA8, 0));
    gl!(glBindBuffer(COPY_READ_BUFFER, create_gl_buffer(&[0; 4])));
    let expected = STATE.map(get_state);
    gl!(glEnable(0u32));
    let image = s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture)?;
    for memory in [image, share_buffer(s, buffer)?, share_renderbuffer(s, renderbuffer)?] {
        s.queue.acquire_gl_object(&[], &memory)?;
        s.queue.release_gl_object(&memory)?;
    }
    assert_eq!([gl!(glGetError() -> u32), gl!(glGetError() -> u32)], [INVALID_ENUM, 0]);
    assert_eq!(STATE.map(get_state), expected);
    assert_eq!(gl!(eglGetCurrentContext() -> usize), gl_context.context);
    Ok(())
}

#[test]
fn thread_without_a_gl_context_can_share() -> Result {
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let buffer = create_gl_buffer(&[0; 64]);
    gl!(glFinish());
    let add_twice = || {
        let memory = share_buffer(s, buffer)?;
        (0..2).try_for_each(|_| add_to_shared_buffer(s, &memory, 16)).and(s.queue.finish())
    };
    std::thread::scope(|scope| scope.spawn(add_twice).join().unwrap())?;
    assert_eq!(read_bound_buffer(16), [10; 16]);
    Ok(())
}

#[test]
fn acquire_waits_for_user_events_and_gl_fences() -> Result {
    const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let (memory, context) = (share_buffer(s, create_gl_buffer(&[1; 4]))?, s.context.raw());
    let sync = gl!(glFenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0) -> usize);
    let fence = create!(Event: get_extension!(clCreateEventFromGLsyncKHR_t), context, sync)?;
    gl!(glDeleteSync(sync));
    assert_eq!(
        fence.get_info::<u32>(CL_EVENT_COMMAND_TYPE)?,
        ext::CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR
    );
    assert_eq!(s.queue.enqueue_marker(&[&fence]).code(), CL_INVALID_EVENT);

    let user_event = s.context.create_user_event()?;
    let acquire = s.queue.acquire_gl_object(&[&fence, &user_event], &memory)?;
    fence.wait()?;
    assert_eq!(acquire.get_status()?, CL_QUEUED);
    gl!(glBufferSubData(ARRAY_BUFFER, 0usize, 4usize, &7u32));
    gl!(glFinish());
    user_event.set_status(CL_COMPLETE)?;
    let mut actual = 0u32;
    enqueue!(s.queue, [], clEnqueueReadBuffer, memory.raw(), 1, 0, 4, &raw mut actual)?;
    assert_eq!(actual, 7);
    s.queue.release_gl_object(&memory)
}

/// The application closes its display before it releases its OpenCL objects.
#[test]
fn glx_context_can_be_shared_until_its_display_closes() {
    let subprocess = Subprocess::new(|| {
        let platform = Platform::find_under_test()?;
        platform.get_devices()?;
        let glx = GlxContext::new().expect("GLX cannot create a context");
        let share = |glx: &GlxContext| Session::with_properties(platform, &glx.to_properties());
        let invalid = GlxContext { context: glx.context + 8, ..glx };
        assert_eq!(share(&invalid).code(), ext::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        let s = share(&glx)?;
        check_implicit_synchronization(&s)?;
        let memory = share_buffer(&s, create_gl_buffer(&[0; 4]))?;
        glx.close_display();
        assert_eq!(s.queue.acquire_gl_object(&[], &memory).code(), CL_OUT_OF_RESOURCES);
        Ok(())
    });
    // It prints the number of a free display, and exits with its last client.
    let arguments =
        ["-displayfd", "1", "-terminate", "-nolisten", "tcp", "-screen", "0", "64x64x24"];
    let server = Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn();
    let mut server = server.expect("this test requires Xvfb");
    let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let child = subprocess.build_command(&[("DISPLAY", &format!(":{number}"))]).spawn().unwrap();
    let result = std::panic::catch_unwind(|| Subprocess::wait_for_success(child));
    let _ = server.kill().and(server.wait());
    result.unwrap();
}
