//! Macros for raw API calls, and helpers for callbacks and subprocesses.
//!
//! The macros cast each argument to its parameter's type. Callers pass pointers that are null
//! or valid for the call, as a C program would.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

pub use std::ffi::c_void;
pub use vulcl_tests::sys::*;
pub use vulcl_tests::*;

pub const NULL: usize = 0;
pub const ORIGIN: &[usize; 3] = &[0; 3];

/// Adds `n` to each element.
pub const ADD_SOURCE: &str =
    "kernel void add(global uint* p, uint n) { p[get_global_id(0)] += n; }";

/// Makes a call that returns an error code.
macro_rules! call {
    ($function:expr $(, $argument:expr)* $(,)?) => {{
        let function = $function;
        // SAFETY: see the module documentation.
        check_status(unsafe { function($($argument as _),*) })
    }};
}

/// Makes a call that has `errcode_ret`. Returns a raw pointer, or an object if `Type:` comes first.
macro_rules! create {
    ($type:ident: $($call:tt)*) => {
        // SAFETY: the new object has one reference.
        create!($($call)*).map(|handle| unsafe { $type::from_raw(handle) })
    };
    ($function:expr $(, $argument:expr)* $(,)?) => {{
        let function = $function;
        // SAFETY: see the module documentation.
        call_with_errcode(|status| unsafe { function($($argument as _,)* status) })
    }};
}

/// Makes a `clEnqueue*` call, supplying the queue and event arguments. Returns the event.
macro_rules! enqueue {
    ($queue:expr, [$($after:expr),*], $function:expr $(, $argument:expr)* $(,)?) => {{
        let function = $function;
        $queue.enqueue(&[$($after),*], |queue, count, list, event| {
            // SAFETY: see the module documentation.
            unsafe { function(queue, $($argument as _,)* count, list, event) }
        })
    }};
}

/// Makes a `clGet*Info` call, supplying its last three arguments. Returns the values.
macro_rules! get_info {
    ($type:ty, $function:expr $(, $argument:expr)*) => {{
        let function = $function;
        // SAFETY: `query_info` passes a buffer of `size` bytes.
        query_info::<$type>(|size, value, ret| unsafe { function($($argument as _,)* size, value, ret) })
    }};
}

/// Returns the extension function of a type, whose name ends in `_t`.
macro_rules! get_extension {
    ($type:ident) => {
        vulcl_tests::get_extension_of!(Platform::find_under_test().unwrap(), $type)
    };
}

/// Creates a [`Subprocess`] from one expression. The closure's type name identifies the test.
macro_rules! subprocess {
    ($body:expr) => {
        Subprocess::new(|| -> Result { $body })
    };
}

/// Returns a session. On a device without images, checks that they are rejected and ends the test.
macro_rules! require_images {
    () => {{
        let s = Session::new()?;
        if !has_images(&s)? {
            return Ok(());
        }
        s
    }};
}

/// A device without image support must also reject images and samplers.
pub fn has_images(s: &Session) -> Result<bool> {
    let has_images = s.device.get_info::<u32>(CL_DEVICE_IMAGE_SUPPORT)? != 0;
    let image = s.context.create_image(0, (CL_RGBA, CL_FLOAT), ImageShape::new_2d(1, 1));
    let sampler = s.context.create_sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    let expected = if has_images { CL_SUCCESS } else { CL_INVALID_OPERATION };
    assert_eq!([image.code(), sampler.code()], [expected; 2]);
    Ok(has_images)
}

/// Returns the path of the driver library that the loader opened.
pub fn get_library_path() -> Result<std::path::PathBuf> {
    Platform::find_under_test()?;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.ends_with("libvulcl_icd.so")).unwrap();
    Ok(line[line.find('/').unwrap()..].into())
}

/// Compiles `source` with one compiler `option` to a shared library at `output`.
pub fn build_c_library(source: &str, option: &str, output: &std::path::Path) {
    let source_path = output.with_extension("c");
    std::fs::write(&source_path, source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", option, "-o"]).args([output, &source_path]);
    assert!(compiler.status().unwrap().success());
}

pub fn make_sequence(length: usize) -> Vec<u32> {
    (0..length as u32).collect()
}

/// Checks that the debug `log` has `cpu_count` host copies of `size` bytes on a CPU device, and none
/// on a GPU. A setting of `VULCL_FORCE` may simulate either.
pub fn assert_host_copy_count(s: &Session, log: &str, size: usize, cpu_count: usize) -> Result {
    let is_cpu = s.device.get_info::<u64>(CL_DEVICE_TYPE)? == CL_DEVICE_TYPE_CPU;
    if std::env::var("VULCL_FORCE").unwrap_or_default().is_empty() {
        let count = log.matches(&format!("the host copies {size} bytes")).count();
        assert_eq!(count, if is_cpu { cpu_count } else { 0 }, "{log}");
    }
    Ok(())
}

/// A kernel that adds `n` to the elements of `buffer`.
pub fn create_add_kernel(context: &Context, buffer: &Buffer<u32>, n: u32) -> Result<Kernel> {
    let kernel = context.build_program(ADD_SOURCE, "")?.create_kernel("add")?;
    kernel.set_arguments(&[buffer, &n])?;
    Ok(kernel)
}

/// Collects the values that callbacks record on any thread.
pub struct CallbackRecorder {
    sender: Sender<i32>,
    receiver: Receiver<i32>,
}

/// A callback for a destructor, whose user data is from [`CallbackRecorder::create_user_data`].
pub extern "C" fn record_callback(_object: *mut c_void, user_data: *mut c_void) {
    // SAFETY: `user_data` is a box that is consumed once.
    let (sender, value) = *unsafe { Box::from_raw(user_data.cast::<(Sender<i32>, i32)>()) };
    let _ = sender.send(value);
}

/// A callback for an event, which adds the status to the value in `user_data`.
pub extern "C" fn record_event_callback(event: *mut c_void, status: i32, user_data: *mut c_void) {
    // SAFETY: `user_data` is live until `record_callback`.
    unsafe { (*user_data.cast::<(Sender<i32>, i32)>()).1 += status };
    record_callback(event, user_data);
}

pub type DestructorCallback = extern "C" fn(*mut c_void, *mut c_void);

impl CallbackRecorder {
    pub fn new() -> CallbackRecorder {
        let (sender, receiver) = channel();
        CallbackRecorder { sender, receiver }
    }

    /// Returns the `user_data` of a callback that records `value`.
    pub fn create_user_data(&self, value: i32) -> *mut c_void {
        Box::into_raw(Box::new((self.sender.clone(), value))).cast()
    }

    #[track_caller]
    pub fn receive_value(&self) -> i32 {
        self.receiver.recv_timeout(Duration::from_secs(60)).expect("no callback ran within 60 s")
    }

    pub fn is_empty(&self) -> bool {
        self.receiver.try_recv().is_err()
    }
}

/// A closure that runs in a child process, which re-executes the enclosing test to reach it.
pub struct Subprocess(String);

const SUBPROCESS_VARIABLE: &str = "VULCL_TEST_SUBPROCESS";

impl Subprocess {
    /// In the child, this runs `body` and exits, so it must be the first statement of a test.
    pub fn new<F: FnOnce() -> Result>(body: F) -> Subprocess {
        if std::env::var_os(SUBPROCESS_VARIABLE).is_some() {
            // SAFETY: the signal only terminates a process that hangs.
            unsafe { libc::alarm(300) };
            body().unwrap();
            std::process::exit(0);
        }
        let path = std::any::type_name::<F>().trim_end_matches("::{{closure}}");
        Subprocess(path.split_once("::").expect("a crate and a test").1.to_owned())
    }

    pub fn build_command(&self, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([&self.0, "--exact", "--nocapture"]).env(SUBPROCESS_VARIABLE, "1");
        command.envs(variables.iter().copied()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs the subprocess, asserts that it succeeds, and returns its stderr.
    #[track_caller]
    pub fn run(&self, variables: &[(&str, &str)]) -> String {
        Subprocess::wait_for_success(self.build_command(variables).spawn().unwrap())
    }

    /// Closes the subprocess's stdin when a line of its debug log contains `text`. Asserts that it
    /// succeeds, and returns that line.
    #[track_caller]
    pub fn run_until_logged(&self, variables: &[(&str, &str)], text: &str) -> String {
        let mut command = self.build_command(variables);
        let mut child = command.env("VULCL_LOG", "debug").stdin(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
        let line = lines.map(|line| line.unwrap()).find(|line| line.contains(text));
        drop(child.stdin.take());
        Subprocess::wait_for_success(child);
        line.unwrap_or_else(|| panic!("no line of the log contains {text:?}"))
    }

    #[track_caller]
    pub fn wait_for_success(child: std::process::Child) -> String {
        let output = child.wait_with_output().unwrap();
        let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        // The harness prints a result only if `body` was never reached.
        let is_clean =
            !out.contains("test result") && !(out.clone() + &*err).contains("Validation");
        assert!(output.status.success() && is_clean, "{}\n{out}{err}", output.status);
        err.into_owned()
    }
}
