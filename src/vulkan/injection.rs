//! Fault injection: fails the one Vulkan call that `VULCL_FAULT` selects.

use crate::settings;
use ash::prelude::VkResult;
use ash::vk;
use once_cell::sync::Lazy;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use vulcl_compiler::ir::TypedOperation;

/// Polls have their own counter, so that the numbers of the other calls are reproducible.
#[derive(Clone, Copy, PartialEq)]
pub enum CallKind {
    Regular,
    Poll,
}

struct InjectedError {
    result: vk::Result,
    call_kind: CallKind,
    call_number: u64,
}

impl InjectedError {
    /// Parses `ERROR:N` or `ERROR:poll:N`.
    fn parse(text: &str) -> Option<InjectedError> {
        let (error_name, call) = text.split_once(':')?;
        let result = match error_name {
            "host" => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
            "device" => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            "lost" => vk::Result::ERROR_DEVICE_LOST,
            _ => return None,
        };
        let (call_kind, number) = match call.strip_prefix("poll:") {
            Some(number) => (CallKind::Poll, number),
            None => (CallKind::Regular, call),
        };
        Some(InjectedError { result, call_kind, call_number: number.parse().ok()? })
    }
}

/// Counts a call, and returns the injected error if it is the selected one.
pub fn inject_error(kind: CallKind) -> VkResult<()> {
    static ERROR: Lazy<Option<InjectedError>> =
        Lazy::new(|| InjectedError::parse(settings::get().fault.as_ref()?));
    static CALL_COUNT: AtomicU64 = AtomicU64::new(1);
    match &*ERROR {
        Some(error)
            if error.call_kind == kind && CALL_COUNT.fetch_add(1, Relaxed) == error.call_number =>
        {
            log::warn!("injecting a fault: {:?}", error.result);
            Err(error.result)
        }
        _ => Ok(()),
    }
}

/// The operations that `operation:NAME,NAME..` lists. A `*` in a name matches any op or type.
pub fn get_faulty_operations() -> Vec<TypedOperation> {
    let fault = settings::get().fault.as_deref();
    let Some(patterns) = fault.and_then(|text| text.strip_prefix("operation:")) else {
        return Vec::new();
    };
    let is_listed = |operation: &TypedOperation| {
        let name = operation.to_string().to_lowercase();
        patterns.split(',').any(|pattern| {
            pattern.split('.').count() == name.split('.').count()
                && pattern
                    .split('.')
                    .zip(name.split('.'))
                    .all(|(part, of)| part == "*" || part == of)
        })
    };
    TypedOperation::all().filter(is_listed).collect()
}
