//! An OpenCL loader layer (`cl_loader_layers`) that times a program's calls and kernels.
//!
//! At exit it appends lines of `SECONDS NAME` to the file that `VULCL_TIMING_FILE` names: the host
//! time of each class of calls and, if `VULCL_TIMING_KERNELS` is set, the device time of each kernel.
//! The latter turns on profiling in every queue, which changes the host times.

#![allow(non_snake_case, reason = "the names are those of the C API")]

mod kernels;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::io::Write;
use std::sync::OnceLock;
use std::time::Instant;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};
use parking_lot::Mutex;

struct DispatchTable(cl_icd_dispatch);
// SAFETY: the table holds only function pointers, some of them as untyped pointers.
unsafe impl Send for DispatchTable {}
// SAFETY: as for `Send`.
unsafe impl Sync for DispatchTable {}

static NEXT_TABLE: OnceLock<DispatchTable> = OnceLock::new();
static SECONDS_BY_NAME: Mutex<BTreeMap<String, f64>> = Mutex::new(BTreeMap::new());

/// The function of this name in the next layer, or in the loader.
macro_rules! next {
    ($name:ident) => {
        $crate::NEXT_TABLE.wait().0.$name.expect("the loader has every core function")
    };
}
use next;

fn add_seconds(name: &str, seconds: f64) {
    let mut totals = SECONDS_BY_NAME.lock();
    match totals.get_mut(name) {
        Some(total) => *total += seconds,
        None => _ = totals.insert(name.to_owned(), seconds),
    }
}

/// Replaces each function of `table` with one that adds its duration to the total of `class`.
macro_rules! time_calls {
    ($table:ident, $class:literal: $($name:ident($($argument:ident)*))*) => {$({
        #[allow(clippy::too_many_arguments, non_camel_case_types)]
        unsafe extern "C" fn timed<$($argument,)* R>($($argument: $argument),*) -> R {
            type Function<$($argument,)* R> = unsafe extern "C" fn($($argument),*) -> R;
            let start = Instant::now();
            // SAFETY: the assignment below infers the types from the entry that this calls.
            let result = unsafe {
                std::mem::transmute_copy::<_, Function<$($argument,)* R>>(&next!($name))($($argument),*)
            };
            add_seconds($class, start.elapsed().as_secs_f64());
            kernels::collect_completed();
            result
        }
        $table.$name = Some(timed);
    })*};
}

extern "C" fn write_report() {
    let Some(path) = std::env::var_os("VULCL_TIMING_FILE") else { return };
    let totals = SECONDS_BY_NAME.lock();
    let text: String = totals.iter().map(|(name, total)| format!("{total} {name}\n")).collect();
    let file = std::fs::File::options().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        eprintln!("cannot write VULCL_TIMING_FILE: {error}");
    }
}

/// # Safety
/// The loader calls it, as `cl_loader_layers` specifies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> i32 {
    const CL_LAYER_API_VERSION: u32 = 0x4240;
    const CL_LAYER_API_VERSION_100: u32 = 100;
    if name != CL_LAYER_API_VERSION || (!value.is_null() && size < size_of::<u32>()) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: each pointer is null or valid for its type.
    unsafe {
        value.cast::<u32>().as_mut().into_iter().for_each(|slot| *slot = CL_LAYER_API_VERSION_100);
        size_ret.as_mut().into_iter().for_each(|slot| *slot = size_of::<u32>());
    }
    CL_SUCCESS
}

/// # Safety
/// The loader calls it, as `cl_loader_layers` specifies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    entry_count: u32,
    next_table: *const cl_icd_dispatch,
    entry_count_ret: *mut u32,
    table_ret: *mut *const cl_icd_dispatch,
) -> i32 {
    let entry_count = entry_count.min((size_of::<cl_icd_dispatch>() / size_of::<usize>()) as u32);
    // SAFETY: the loader's table has `entry_count` entries, and the others may be null.
    let mut table = unsafe {
        let mut table: cl_icd_dispatch = std::mem::zeroed();
        next_table.cast::<usize>().copy_to((&raw mut table).cast(), entry_count as usize);
        table
    };
    NEXT_TABLE.get_or_init(|| DispatchTable(table));
    time_calls!(table, "build calls":
        clBuildProgram(a b c d e f) clCompileProgram(a b c d e f g h i)
        clLinkProgram(a b c d e f g h i) clCreateKernel(a b c) clCreateKernelsInProgram(a b c d));
    time_calls!(table, "command calls":
        clEnqueueNDRangeKernel(a b c d e f g h i) clFlush(a) clFinish(a) clWaitForEvents(a b)
        clCreateBuffer(a b c d e) clEnqueueFillBuffer(a b c d e f g h i)
        clEnqueueReadBuffer(a b c d e f g h i) clEnqueueWriteBuffer(a b c d e f g h i)
        clEnqueueCopyBuffer(a b c d e f g h i) clEnqueueMapBuffer(a b c d e f g h i j)
        clEnqueueReadBufferRect(a b c d e f g h i j k l m n)
        clEnqueueWriteBufferRect(a b c d e f g h i j k l m n)
        clEnqueueCopyBufferRect(a b c d e f g h i j k l m)
        clEnqueueReadImage(a b c d e f g h i j k) clEnqueueWriteImage(a b c d e f g h i j k)
        clEnqueueCopyImage(a b c d e f g h i) clEnqueueMapImage(a b c d e f g h i j k l)
        clEnqueueCopyImageToBuffer(a b c d e f g h i) clEnqueueCopyBufferToImage(a b c d e f g h i)
        clEnqueueUnmapMemObject(a b c d e f) clEnqueueSVMMemcpy(a b c d e f g h));
    if std::env::var_os("VULCL_TIMING_KERNELS").is_some() {
        kernels::install_hooks(&mut table);
    }
    // SAFETY: the output pointers are valid, and the loader never unloads a layer.
    unsafe {
        (*entry_count_ret, *table_ret) = (entry_count, Box::into_raw(Box::new(table)));
        libc::atexit(write_report);
    }
    CL_SUCCESS
}
