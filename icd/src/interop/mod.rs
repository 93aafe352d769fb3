//! Sharing with other APIs: OpenGL objects, external memory and semaphores.

pub mod external_memory;
pub mod gl;
pub mod semaphore;

use crate::ffi::*;
use opencl_sys::*;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use vulcl::Device;
use vulcl::interop::{ExternalMemory, GlObject};

/// The state of a memory object that another API also uses. Derived objects share it.
pub struct SharedState {
    origin: SharedOrigin,
    /// Of an OpenGL object, in the order of enqueueing.
    is_acquired: AtomicBool,
}

enum SharedOrigin {
    Gl(Arc<GlObject>),
    /// With the devices that may acquire it.
    External(Arc<ExternalMemory>, Vec<&'static Device>),
}

impl SharedState {
    fn new(origin: SharedOrigin) -> Arc<SharedState> {
        Arc::new(SharedState { origin, is_acquired: false.into() })
    }

    /// OpenCL leaves such a use undefined. For an OpenGL object, an error is more useful than stale
    /// contents. External memory has no stale copy, and programs do use it after releasing it.
    pub fn check_acquired(&self, name: impl std::fmt::Display) -> Result<()> {
        ensure!(
            matches!(self.origin, SharedOrigin::External(..)) || self.is_acquired.load(Relaxed),
            CL_INVALID_OPERATION,
            "{name} is not acquired with clEnqueueAcquireGLObjects"
        );
        Ok(())
    }

    /// Notes that a command may write the object, whatever its flags allow kernels to do.
    pub fn mark_writable(&self) {
        if let SharedOrigin::Gl(object) = &self.origin {
            object.mark_writable();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Transition {
    Acquire,
    Release,
}

impl Transition {
    /// Checks the transition, and applies it to `objects` if `enqueue` succeeds.
    fn apply<T>(
        self,
        objects: &[Arc<SharedState>],
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self == Transition::Release {
            objects
                .iter()
                .try_for_each(|object| object.check_acquired("an object in mem_objects"))?;
        }
        let is_acquired = self == Transition::Acquire;
        enqueue()
            .inspect(|_| objects.iter().for_each(|o| o.is_acquired.store(is_acquired, Relaxed)))
    }
}

/// Runs `import` on the file descriptor in a property's value, and closes that on success.
fn import_fd<T>(value: u64, import: impl FnOnce(BorrowedFd) -> Result<T>) -> Result<T> {
    let fd = value as i32;
    ensure!(fd >= 0, CL_INVALID_VALUE, "file descriptor {fd} is negative");
    // SAFETY: `import` only duplicates it, which fails if it is not open.
    let result = import(unsafe { BorrowedFd::borrow_raw(fd) })?;
    // SAFETY: a successful import transfers ownership to the driver.
    drop(unsafe { OwnedFd::from_raw_fd(fd) });
    Ok(result)
}

/// Returns the result of a `CL_PLATFORM_*_TYPES_KHR` query: the types that all devices support.
pub fn query_common_types(param_name: cl_uint) -> Vec<cl_uint> {
    let get_types = match param_name {
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => return vec![CL_SEMAPHORE_TYPE_BINARY_KHR],
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => external_memory::get_handle_types,
        _ => semaphore::get_handle_types,
    };
    let common_types = vulcl::devices().iter().map(get_types).reduce(|mut common, types| {
        common.retain(|handle_type| types.contains(handle_type));
        common
    });
    common_types.unwrap_or_default()
}

/// Unlike core commands, those on semaphores and external memory reject a failed dependency at
/// once.
fn check_none_failed(wait_list: &[Arc<vulcl::Event>]) -> Result<()> {
    for (index, event) in wait_list.iter().enumerate() {
        event.get_result().map_err(|cause| {
            error!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "event_wait_list[{index}] failed: {cause}"
            )
        })?;
    }
    Ok(())
}
