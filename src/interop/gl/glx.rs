//! A private context on GLX.
//!
//! Xlib validates nothing: its default error handler exits the process, and a closed `Display` is
//! freed memory. So errors are trapped during creation, and a hook reports `XCloseDisplay`.

use super::window_system::{OPENGL_VERSIONS, PrivateContext, list_context_requests};
use crate::os::define_library;
use parking_lot::{Mutex, RwLock};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

const SCREEN: i32 = 0x800C;
const FBCONFIG_ID: i32 = 0x8013;
const CONTEXT_MAJOR_VERSION: i32 = 0x2091;
const CONTEXT_MINOR_VERSION: i32 = 0x2092;
const CONTEXT_RESET_NOTIFICATION_STRATEGY: i32 = 0x8256;
const LOSE_CONTEXT_ON_RESET: i32 = 0x8252;

type DisplayHook = extern "C" fn(usize, *mut c_void) -> i32;
type CreateContext = unsafe extern "C" fn(usize, usize, usize, i32, *const i32) -> usize;

define_library!(Glx = "libGL.so.1" {
    fn glXGetProcAddressARB(*const c_char) -> *const c_void;
    fn glXGetCurrentContext() -> usize;
    fn glXQueryContext(usize, usize, i32, &mut i32) -> i32;
    fn glXChooseFBConfig(usize, i32, *const i32, &mut i32) -> *mut usize;
    fn glXMakeContextCurrent(usize, usize, usize, usize) -> i32;
    fn glXDestroyContext(usize, usize);
});

define_library!(Xlib = "libX11.so.6" {
    fn XSync(usize, i32) -> i32;
    fn XFree(*mut usize) -> i32;
    fn XSetErrorHandler(Option<DisplayHook>) -> Option<DisplayHook>;
    fn XAddExtension(usize) -> Option<&'static i32>;
    fn XESetCloseDisplay(usize, i32, DisplayHook) -> Option<DisplayHook>;
});

/// Whether each display is still open. Its users hold the lock for reading.
static OPEN_DISPLAYS: Mutex<BTreeMap<usize, Arc<RwLock<bool>>>> = Mutex::new(BTreeMap::new());

extern "C" fn mark_display_closed(display: usize, _: *mut c_void) -> i32 {
    let is_open = OPEN_DISPLAYS.lock().remove(&display);
    is_open.inspect(|is_open| *is_open.write() = false);
    0
}

extern "C" fn ignore_error(_: usize, _: *mut c_void) -> i32 {
    0
}

pub struct GlxContext {
    glx: &'static Glx,
    display: usize,
    is_display_open: Arc<RwLock<bool>>,
    context: usize,
}

impl GlxContext {
    /// # Safety
    /// `display` is an open Xlib `Display`.
    pub unsafe fn new(display: usize, share_context: usize) -> Result<GlxContext, String> {
        let (glx, xlib) = (Glx::get()?, Xlib::get()?);
        // The lock also keeps two threads from swapping the process-wide error handler at once.
        let mut open_displays = OPEN_DISPLAYS.lock();
        // SAFETY: the display is open. The first field of `XExtCodes` is the extension number.
        unsafe {
            (xlib.XSync)(display, 0);
            let application_handler = (xlib.XSetErrorHandler)(Some(ignore_error));
            let context = create_context(glx, xlib, display, share_context);
            (xlib.XSync)(display, 0);
            (xlib.XSetErrorHandler)(application_handler);
            let context = context.ok_or_else(|| {
                format!("cannot share with GLX context {share_context:#x} on display {display:#x}")
            })?;
            let is_display_open = open_displays.entry(display).or_insert_with(|| {
                if let Some(&extension) = (xlib.XAddExtension)(display) {
                    (xlib.XESetCloseDisplay)(display, extension, mark_display_closed);
                }
                Arc::new(RwLock::new(true))
            });
            Ok(GlxContext { glx, display, is_display_open: is_display_open.clone(), context })
        }
    }
}

/// # Safety
/// `display` is an open Xlib `Display` whose errors are ignored.
unsafe fn create_context(glx: &Glx, xlib: &Xlib, display: usize, share: usize) -> Option<usize> {
    let (mut screen, mut config_id) = (0, 0);
    // SAFETY: GLX validates the context, and each attribute list is terminated.
    unsafe {
        ((glx.glXQueryContext)(display, share, SCREEN, &mut screen) == 0).then_some(())?;
        (glx.glXQueryContext)(display, share, FBCONFIG_ID, &mut config_id);
        // A context that was created from a visual may have no config, and then any will do.
        let configs = [[FBCONFIG_ID, config_id, 0], [0; 3]].iter().find_map(|attributes| {
            let configs = (glx.glXChooseFBConfig)(display, screen, attributes.as_ptr(), &mut 0);
            (!configs.is_null()).then_some(configs)
        })?;
        let config = *configs;
        (xlib.XFree)(configs);
        let address = (glx.glXGetProcAddressARB)(c"glXCreateContextAttribsARB".as_ptr());
        let create = std::mem::transmute::<*const c_void, Option<CreateContext>>(address)?;
        let strategies = [[0; 2], [CONTEXT_RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET]];
        list_context_requests(OPENGL_VERSIONS, strategies).find_map(
            |([major, minor], [name, value])| {
                let attributes =
                    [CONTEXT_MAJOR_VERSION, major, CONTEXT_MINOR_VERSION, minor, name, value, 0];
                Some(create(display, config, share, 1, attributes.as_ptr())).filter(|&new| new != 0)
            },
        )
    }
}

impl PrivateContext for GlxContext {
    fn get_proc_address(&self, name: &CStr) -> *const c_void {
        // SAFETY: `name` is a C string.
        unsafe { (self.glx.glXGetProcAddressARB)(name.as_ptr()) }
    }

    fn get_current_context(&self) -> usize {
        // SAFETY: it has no preconditions.
        unsafe { (self.glx.glXGetCurrentContext)() }
    }

    fn run_while_current(&self, task: &mut dyn FnMut()) {
        // SAFETY: the display is open. A context of version 3.0 or later needs no drawable.
        let make_current =
            |context| unsafe { (self.glx.glXMakeContextCurrent)(self.display, 0, 0, context) };
        let is_open = self.is_display_open.read();
        if *is_open && make_current(self.context) != 0 {
            task();
            make_current(0);
        }
    }

    fn destroy(&self) {
        let is_open = self.is_display_open.read();
        if *is_open {
            // SAFETY: the display is open, and the context is not current.
            unsafe { (self.glx.glXDestroyContext)(self.display, self.context) };
        }
    }
}
