//! Predicts whether the process needs more than one Vulkan queue.
//!
//! Queues exist only from device creation, and NVIDIA takes 20 ms to create each. So the first run
//! of a command line gets all of them, and the disk cache records whether any run has used them.

use crate::cache::{self, CacheKey};
use once_cell::sync::Lazy;
use parking_lot::Once;

static KEY: Lazy<CacheKey> = Lazy::new(|| {
    let arguments: Vec<_> =
        std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    CacheKey::new("needs concurrent queues", &arguments)
});

/// `None` in the first run.
static RECORDED_DEMAND: Lazy<Option<bool>> = Lazy::new(|| {
    cache::load_value(&KEY).or_else(|| {
        cache::store_value(*KEY, &false);
        None
    })
});

pub(super) fn predict_concurrency() -> bool {
    RECORDED_DEMAND.unwrap_or(true)
}

/// Records that the process can use concurrent queues, so that its later runs get them.
pub fn record_concurrency() {
    static STORE: Once = Once::new();
    if Lazy::get(&RECORDED_DEMAND).is_some_and(|demand| *demand != Some(true)) {
        STORE.call_once(|| cache::store_value(*KEY, &true));
    }
}
