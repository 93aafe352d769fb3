//! The errors of `cl_khr_gl_sharing`.

use super::gl_sharing::*;
use super::{NO_CLOCK_HOLD, check_no_fd_leak};
use crate::support::*;
use vulcl_tests::gl::*;

#[test]
fn context_properties_are_validated() -> Result {
    let GlSession { s, gl_context } = &GlSession::new(GlApi::OpenGl)?;
    let [context_name, context, display_name, display] = gl_context.to_properties();
    let invalid_reference = ext::CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    let user_sync = ext::CL_CONTEXT_INTEROP_USER_SYNC;
    let cases: [(&[isize], i32); 5] = [
        (&[context_name, context + 8, display_name, display], invalid_reference),
        (&[context_name, context, display_name, display + 8], invalid_reference),
        (&[context_name, context], invalid_reference),
        (
            &[context_name, context, display_name, display, ext::CL_WGL_HDC_KHR, 1],
            CL_INVALID_OPERATION,
        ),
        (&[context_name, context, display_name, display, user_sync, 1], CL_INVALID_PROPERTY),
    ];
    for (properties, expected) in cases {
        assert_eq!(
            Session::with_properties(s.platform, properties).code(),
            expected,
            "{properties:x?}"
        );
    }

    let properties = s.context.get_info_list::<isize>(CL_CONTEXT_PROPERTIES)?;
    let query = |name: u32| {
        get_info!(usize, get_extension!(clGetGLContextInfoKHR_t), properties.as_ptr(), name)
    };
    assert_eq!(query(ext::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR)?.len(), 1);
    assert_eq!(query(ext::CL_DEVICES_FOR_GL_CONTEXT_KHR)?.len(), s.platform.get_devices()?.len());
    assert_eq!(query(0).code(), CL_INVALID_VALUE);
    assert_eq!(share_buffer(&Session::new()?, create_gl_buffer(&[0])).code(), CL_INVALID_CONTEXT);
    Ok(())
}

#[test]
fn invalid_gl_objects_are_rejected() -> Result {
    const MIN_FILTER: u32 = 0x2801;
    const NEAREST_MIPMAP_NEAREST: u32 = 0x2700;
    const RGB8: u32 = 0x8051;
    require_images!();
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let share = |target, level, texture| {
        s.context.create_from_gl_texture(CL_MEM_READ_ONLY, target, level, texture).code()
    };
    let define_level = |target, level, format: u32| {
        gl!(glTexImage2D(
            target,
            level,
            format,
            2 >> level,
            2 >> level,
            0,
            RGBA,
            UNSIGNED_BYTE,
            0usize
        ))
    };
    let texture = create_texture(TEXTURE_2D);
    assert_eq!(share(TEXTURE_2D, 0, texture), CL_INVALID_GL_OBJECT);
    define_level(TEXTURE_2D, 0, RGB8);
    assert_eq!(share(TEXTURE_2D, 0, texture), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    define_level(TEXTURE_2D, 0, RGBA8);
    assert_eq!(
        [-1, 0, 1, 2].map(|level| share(TEXTURE_2D, level, texture)),
        [CL_INVALID_MIP_LEVEL, CL_SUCCESS, CL_INVALID_GL_OBJECT, CL_INVALID_MIP_LEVEL]
    );
    assert_eq!(share(TEXTURE_3D, 0, texture), CL_INVALID_GL_OBJECT);
    assert_eq!(share(TEXTURE_CUBE_MAP, 0, texture), CL_INVALID_VALUE);
    assert_eq!(share(TEXTURE_2D, 0, texture + 100), CL_INVALID_GL_OBJECT);
    gl!(glTexParameteri(TEXTURE_2D, MIN_FILTER, NEAREST_MIPMAP_NEAREST));
    assert_eq!(share(TEXTURE_2D, 0, texture), CL_INVALID_GL_OBJECT);
    define_level(TEXTURE_2D, 1, RGBA8);
    assert_eq!(share(TEXTURE_2D, 1, texture), CL_SUCCESS);
    let image = s.context.create_from_gl_texture(CL_MEM_COPY_HOST_PTR, TEXTURE_2D, 0, texture);
    assert_eq!(image.code(), CL_INVALID_VALUE);

    let cube_map = create_texture(TEXTURE_CUBE_MAP);
    define_level(FIRST_CUBE_FACE, 0, RGBA8);
    assert_eq!(share(FIRST_CUBE_FACE, 0, cube_map), CL_INVALID_GL_OBJECT);
    assert_eq!(share_renderbuffer(s, create_renderbuffer(RGBA8, 4)).code(), CL_INVALID_OPERATION);
    assert_eq!(share_renderbuffer(s, 100).code(), CL_INVALID_GL_OBJECT);
    assert_eq!(share_buffer(s, create_gl_buffer(&[])).code(), CL_INVALID_GL_OBJECT);
    assert_eq!(share_buffer(s, 0).code(), CL_INVALID_GL_OBJECT);
    let event = create!(get_extension!(clCreateEventFromGLsyncKHR_t), s.context.raw(), 8);
    assert_eq!(event.code(), CL_INVALID_GL_OBJECT);
    Ok(())
}

#[test]
fn objects_must_be_acquired_and_must_still_exist() -> Result {
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let buffer = create_gl_buffer(&[0; 4]);
    let (memory, ordinary) = (share_buffer(s, buffer)?, s.context.create_buffer::<u32>(1)?);
    let kernel = s.build_kernel(ADD_SOURCE, "add")?;
    kernel.set_arguments(&[&memory, &1u32])?;
    let use_memory = || {
        let copy =
            enqueue!(s.queue, [], clEnqueueCopyBuffer, memory.raw(), ordinary.raw(), 0, 0, 4);
        [
            copy.code(),
            s.queue.launch_kernel(&kernel, 1).code(),
            s.queue.release_gl_object(&memory).code(),
        ]
    };
    assert_eq!(use_memory(), [CL_INVALID_OPERATION; 3]);
    s.queue.acquire_gl_object(&[], &memory)?;
    assert_eq!(use_memory(), [CL_SUCCESS; 3]);
    assert_eq!(use_memory(), [CL_INVALID_OPERATION; 3]);
    kernel.set_argument(0, &ordinary)?;
    s.queue.launch_kernel(&kernel, 1)?;

    assert_eq!(s.queue.acquire_gl_object(&[], &ordinary).code(), CL_INVALID_GL_OBJECT);
    assert_eq!(call!(clGetGLObjectInfo, ordinary.raw(), NULL, NULL).code(), CL_INVALID_GL_OBJECT);
    let query = get_info!(u32, clGetGLTextureInfo, memory.raw(), ext::CL_GL_TEXTURE_TARGET);
    assert_eq!(query.code(), CL_INVALID_GL_OBJECT);
    gl!(glDeleteBuffers(1, &buffer));
    assert_eq!(s.queue.acquire_gl_object(&[], &memory).code(), CL_INVALID_GL_OBJECT);
    Ok(())
}

#[test]
fn enlarging_a_shared_texture_overflows_nothing() -> Result {
    require_images!();
    let GlSession { s, .. } = &GlSession::new(GlApi::OpenGl)?;
    let texture = create_texture(TEXTURE_2D);
    let define = |size: i32| {
        gl!(glTexImage2D(TEXTURE_2D, 0, RGBA, size, size, 0, RGBA, UNSIGNED_BYTE, 0usize))
    };
    define(1);
    let image = s.context.create_from_gl_texture(CL_MEM_READ_WRITE, TEXTURE_2D, 0, texture)?;
    define(2048);
    let result = s.queue.acquire_gl_object(&[], &image);
    assert!(matches!(result.code(), CL_SUCCESS | CL_OUT_OF_RESOURCES), "{result:?}");
    s.queue.finish()
}

#[test]
fn sharing_leaks_no_file_descriptor() {
    let subprocess = Subprocess::new(|| {
        let GlSession { s, gl_context } = &GlSession::new(GlApi::OpenGl)?;
        let buffer = create_gl_buffer(&[0; 4]);
        check_no_fd_leak(|| {
            let s = Session::with_properties(s.platform, &gl_context.to_properties())?;
            let memory = share_buffer(&s, buffer)?;
            s.queue.acquire_gl_object(&[], &memory)?;
            s.queue.release_gl_object(&memory).and(s.queue.finish())
        })
    });
    subprocess.run(&[NO_CLOCK_HOLD]);
}
