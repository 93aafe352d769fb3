//! A private context on EGL. EGL validates every handle, including those of a terminated display.

use super::window_system::{
    OPENGL_ES_VERSIONS, OPENGL_VERSIONS, PrivateContext, list_context_requests,
};
use crate::os::define_library;
use std::ffi::{CStr, c_char, c_void};

const NONE: i32 = 0x3038;
const CONFIG_ID: i32 = 0x3028;
const CONTEXT_CLIENT_TYPE: i32 = 0x3097;
const OPENGL_ES_API: i32 = 0x30A0;
const CONTEXT_MAJOR_VERSION: i32 = 0x3098;
const CONTEXT_MINOR_VERSION: i32 = 0x30FB;
const CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY: i32 = 0x31BD;
const LOSE_CONTEXT_ON_RESET: i32 = 0x31BF;

define_library!(Egl = "libEGL.so.1" {
    fn eglGetProcAddress(*const c_char) -> *const c_void;
    fn eglGetError() -> i32;
    fn eglGetCurrentContext() -> usize;
    fn eglQueryContext(usize, usize, i32, &mut i32) -> u32;
    fn eglChooseConfig(usize, *const i32, &mut usize, i32, &mut i32) -> u32;
    fn eglBindAPI(i32) -> u32;
    fn eglCreateContext(usize, usize, usize, *const i32) -> usize;
    fn eglDestroyContext(usize, usize) -> u32;
    fn eglMakeCurrent(usize, usize, usize, usize) -> u32;
});

pub struct EglContext {
    egl: &'static Egl,
    display: usize,
    context: usize,
    api: i32,
}

impl EglContext {
    /// Changes the calling thread's EGL state, so that thread must be the driver's.
    pub fn new(display: usize, share_context: usize) -> Result<EglContext, String> {
        let egl = Egl::get()?;
        let (mut api, mut config_id, mut config) = (0, 0, 0);
        // SAFETY: EGL validates the handles, and each attribute list is terminated.
        let (context, error) = unsafe {
            (egl.eglQueryContext)(display, share_context, CONTEXT_CLIENT_TYPE, &mut api);
            (egl.eglQueryContext)(display, share_context, CONFIG_ID, &mut config_id);
            // A context without a config has the id zero, which matches none.
            (egl.eglChooseConfig)(
                display,
                [CONFIG_ID, config_id, NONE].as_ptr(),
                &mut config,
                1,
                &mut 0,
            );
            (egl.eglBindAPI)(api);
            let versions = if api == OPENGL_ES_API { OPENGL_ES_VERSIONS } else { OPENGL_VERSIONS };
            let strategies =
                [[NONE; 2], [CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET]];
            let requests = list_context_requests(versions, strategies);
            let context =
                requests.filter(|_| api != 0).find_map(|([major, minor], [name, value])| {
                    let version = [CONTEXT_MAJOR_VERSION, major, CONTEXT_MINOR_VERSION, minor];
                    let attributes = [&version[..], &[name, value, NONE]].concat();
                    let context =
                        (egl.eglCreateContext)(display, config, share_context, attributes.as_ptr());
                    (context != 0).then_some(context)
                });
            (context, (egl.eglGetError)())
        };
        context.map(|context| EglContext { egl, display, context, api }).ok_or_else(|| {
            format!(
                "cannot share with EGL context {share_context:#x} on display {display:#x}: \
                 EGL error {error:#x}"
            )
        })
    }
}

impl PrivateContext for EglContext {
    fn get_proc_address(&self, name: &CStr) -> *const c_void {
        // SAFETY: `name` is a C string.
        unsafe { (self.egl.eglGetProcAddress)(name.as_ptr()) }
    }

    fn get_current_context(&self) -> usize {
        // SAFETY: it has no preconditions.
        unsafe { (self.egl.eglGetCurrentContext)() }
    }

    fn run_while_current(&self, task: &mut dyn FnMut()) {
        let egl = self.egl;
        // SAFETY: EGL validates the handles.
        unsafe {
            (egl.eglBindAPI)(self.api);
            if (egl.eglMakeCurrent)(self.display, 0, 0, self.context) != 0 {
                task();
                (egl.eglMakeCurrent)(self.display, 0, 0, 0);
            }
        }
    }

    fn destroy(&self) {
        // SAFETY: EGL validates the handles.
        unsafe { (self.egl.eglDestroyContext)(self.display, self.context) };
    }
}
