//! Maps Vulkan results to runtime errors.

use super::injection::{CallKind, inject_error};
use crate::error::{Error, Result};
use crate::os;
use ash::prelude::VkResult;
use ash::vk;

/// Makes a fallible Vulkan call.
pub fn call<T>(function: impl FnOnce() -> VkResult<T>) -> Result<T> {
    call_and_map_error(CallKind::Regular, function)
}

/// Makes a fallible Vulkan call that is repeated a timing-dependent number of times.
pub fn poll<T>(function: impl FnOnce() -> VkResult<T>) -> Result<T> {
    call_and_map_error(CallKind::Poll, function)
}

fn call_and_map_error<T>(kind: CallKind, function: impl FnOnce() -> VkResult<T>) -> Result<T> {
    os::ensure_not_forked()?;
    inject_error(kind).and_then(|()| function()).map_err(|result| match result {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => Error::OutOfHostMemory,
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_TOO_MANY_OBJECTS
        | vk::Result::ERROR_MEMORY_MAP_FAILED => Error::OutOfDeviceMemory,
        vk::Result::ERROR_INVALID_EXTERNAL_HANDLE => Error::InvalidHandle(
            "Vulkan cannot import the file descriptor as this handle type and size".into(),
        ),
        vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
        other => Error::OutOfResources(format!("a Vulkan call returned VK_{other:?}")),
    })
}
