//! OpenGL contexts without a window, for sharing with OpenCL. The libraries are loaded at run time.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use crate::{Context, Event, Memory, Object, Platform, Queue, Result, Session};
use crate::{call_with_errcode, sys};

pub const ARRAY_BUFFER: u32 = 0x8892;
pub const TEXTURE_2D: u32 = 0x0DE1;
pub const RGBA: u32 = 0x1908;
pub const RGBA8: u32 = 0x8058;
pub const UNSIGNED_BYTE: u32 = 0x1401;

/// Calls an OpenGL, EGL, GLX or Xlib function. The arguments must have the C parameters' sizes, and
/// any pointers must be valid for the call.
#[macro_export]
macro_rules! gl {
    (@infer $argument:expr) => { _ };
    ($name:ident($($argument:expr),* $(,)?) $(-> $result:ty)?) => {{
        let address = $crate::gl::get_proc_address(stringify!($name)).expect(stringify!($name));
        #[allow(clippy::missing_transmute_annotations)]
        let function: extern "C" fn($($crate::gl!(@infer $argument)),*) $(-> $result)? =
            // SAFETY: the caller passes the function's parameter types.
            unsafe { std::mem::transmute(address) };
        function($($argument),*)
    }};
}

pub fn get_proc_address(name: &str) -> Option<*const c_void> {
    /// The symbols are global, as in an application that links the library.
    fn open_library(name: &str) -> Option<Library> {
        // SAFETY: these are system libraries, and they stay loaded.
        unsafe { Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL).ok() }
    }
    static LIBRARIES: [LazyLock<Option<Library>>; 2] = [
        LazyLock::new(|| open_library("libEGL.so.1")),
        LazyLock::new(|| open_library("libGL.so.1")),
    ];
    // SAFETY: the symbols have these types. libGL depends on Xlib, so it also finds its functions.
    let address = unsafe {
        if name.starts_with("glX") || name.starts_with('X') {
            *LIBRARIES[1].as_ref()?.get::<*const c_void>(name).ok()?
        } else {
            type GetProcAddress = extern "C" fn(*const c_char) -> *const c_void;
            let function =
                LIBRARIES[0].as_ref()?.get::<GetProcAddress>("eglGetProcAddress").ok()?;
            function(CString::new(name).ok()?.as_ptr())
        }
    };
    (!address.is_null()).then_some(address)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GlApi {
    OpenGl = 0x30A2,
    OpenGlEs = 0x30A0,
}

/// An EGL context on the first EGL device.
pub struct GlContext {
    pub display: usize,
    pub context: usize,
}

impl GlContext {
    /// Creates a context of OpenGL 3.1 or OpenGL ES 3.1 or later, and makes it current.
    pub fn new(api: GlApi) -> Option<GlContext> {
        const PLATFORM_DEVICE: u32 = 0x313F;
        const VERSION_3_1: [i32; 5] = [0x3098, 3, 0x30FB, 1, 0x3038];
        get_proc_address("eglQueryDevicesEXT")?;
        let mut device = 0usize;
        gl!(eglQueryDevicesEXT(1, &raw mut device, &mut 0i32));
        let display = gl!(eglGetPlatformDisplayEXT(PLATFORM_DEVICE, device, 0usize) -> usize);
        gl!(eglInitialize(display, 0usize, 0usize));
        gl!(eglBindAPI(api as u32));
        let context = gl!(eglCreateContext(display, 0usize, 0usize, &VERSION_3_1) -> usize);
        let context = (context != 0).then(|| GlContext { display, context })?;
        context.set_current(true);
        Some(context)
    }

    pub fn set_current(&self, is_current: bool) {
        let context = if is_current { self.context } else { 0 };
        assert_ne!(gl!(eglMakeCurrent(self.display, 0usize, 0usize, context) -> u32), 0);
    }

    /// The OpenCL context properties that name this context.
    pub fn to_properties(&self) -> [isize; 4] {
        use sys::ext::{CL_EGL_DISPLAY_KHR, CL_GL_CONTEXT_KHR};
        [CL_GL_CONTEXT_KHR, self.context as isize, CL_EGL_DISPLAY_KHR, self.display as isize]
    }
}

impl Drop for GlContext {
    fn drop(&mut self) {
        self.set_current(false);
        gl!(eglDestroyContext(self.display, self.context));
    }
}

/// A GLX context on the display that `DISPLAY` names.
pub struct GlxContext {
    pub display: usize,
    pub context: usize,
}

impl GlxContext {
    /// Creates a context, and makes it current.
    pub fn new() -> Option<GlxContext> {
        const RGBA_TYPE: i32 = 0x8014;
        const SUPPORTS_PBUFFER: [i32; 3] = [0x8010, 4, 0];
        const PBUFFER_SIZE: [i32; 5] = [0x8040, 16, 0x8041, 16, 0];
        get_proc_address("XOpenDisplay")?;
        let display = Some(gl!(XOpenDisplay(0usize) -> usize)).filter(|&display| display != 0)?;
        let config = gl!(glXChooseFBConfig(display, 0, &SUPPORTS_PBUFFER, &mut 0) -> Option<&'static usize>)?;
        let context = gl!(glXCreateNewContext(display, *config, RGBA_TYPE, 0usize, 1) -> usize);
        let pbuffer = gl!(glXCreatePbuffer(display, *config, &PBUFFER_SIZE) -> usize);
        let is_current = gl!(glXMakeContextCurrent(display, pbuffer, pbuffer, context) -> i32) != 0;
        (context != 0 && is_current).then_some(GlxContext { display, context })
    }

    /// The OpenCL context properties that name this context.
    pub fn to_properties(&self) -> [isize; 4] {
        use sys::ext::{CL_GL_CONTEXT_KHR, CL_GLX_DISPLAY_KHR};
        [CL_GL_CONTEXT_KHR, self.context as isize, CL_GLX_DISPLAY_KHR, self.display as isize]
    }

    pub fn close_display(self) {
        gl!(glXMakeContextCurrent(self.display, 0usize, 0usize, 0usize));
        gl!(XCloseDisplay(self.display));
    }
}

/// Creates a texture without mipmap filtering, and binds it to `target`.
pub fn create_texture(target: u32) -> u32 {
    const MAG_AND_MIN_FILTER: [u32; 2] = [0x2800, 0x2801];
    const NEAREST: u32 = 0x2600;
    let mut texture = 0u32;
    gl!(glGenTextures(1, &raw mut texture));
    gl!(glBindTexture(target, texture));
    for filter in MAG_AND_MIN_FILTER {
        gl!(glTexParameteri(target, filter, NEAREST));
    }
    texture
}

/// Creates a buffer, and binds it to `ARRAY_BUFFER`.
pub fn create_gl_buffer(bytes: &[u8]) -> u32 {
    const STATIC_DRAW: u32 = 0x88E4;
    let mut buffer = 0u32;
    gl!(glGenBuffers(1, &raw mut buffer));
    gl!(glBindBuffer(ARRAY_BUFFER, buffer));
    gl!(glBufferData(ARRAY_BUFFER, bytes.len(), bytes.as_ptr(), STATIC_DRAW));
    buffer
}

impl Session {
    /// A session on the first device, whose context has these `properties`.
    #[track_caller]
    pub fn with_properties(platform: Platform, properties: &[isize]) -> Result<Session> {
        let device = platform.get_devices()?[0];
        let platform_property = [sys::CL_CONTEXT_PLATFORM as isize, platform.raw() as isize];
        let properties = [&platform_property, properties, &[0]].concat();
        // SAFETY: the properties are terminated, and there is one device.
        let context = Context(call_with_errcode(|status| unsafe {
            sys::clCreateContext(properties.as_ptr(), 1, &device.raw(), None, null_mut(), status)
        })?);
        Ok(Session { queue: context.create_queue(device, 0)?, context, device, platform })
    }
}

impl Context {
    #[track_caller]
    pub fn create_from_gl_buffer(&self, buffer: u32) -> Result<Memory> {
        // SAFETY: the context is live.
        call_with_errcode(|status| unsafe {
            sys::clCreateFromGLBuffer(self.0, sys::CL_MEM_READ_WRITE, buffer, status)
        })
        .map(Memory)
    }

    #[track_caller]
    pub fn create_from_gl_texture(
        &self,
        flags: u64,
        target: u32,
        level: i32,
        texture: u32,
    ) -> Result<Memory> {
        // SAFETY: the context is live.
        call_with_errcode(|status| unsafe {
            sys::clCreateFromGLTexture(self.0, flags, target, level, texture, status)
        })
        .map(Memory)
    }
}

impl Queue {
    #[track_caller]
    pub fn acquire_gl_object(&self, wait_list: &[&Event], memory: &Memory) -> Result<Event> {
        // SAFETY: there is one object.
        self.enqueue(wait_list, |queue, count, list, event| unsafe {
            sys::clEnqueueAcquireGLObjects(queue, 1, &memory.0, count, list, event)
        })
    }

    #[track_caller]
    pub fn release_gl_object(&self, memory: &Memory) -> Result {
        // SAFETY: there is one object.
        let status =
            unsafe { sys::clEnqueueReleaseGLObjects(self.0, 1, &memory.0, 0, null(), null_mut()) };
        crate::check_status(status)
    }
}
