//! Keeps the aliases of OpenGL objects that an application shares again and again.
//!
//! Some libraries create and release an OpenCL object in every frame, and a new alias takes
//! milliseconds. An object that is shared only once keeps no memory.

use super::alias::Alias;
use super::description::Description;
use parking_lot::Mutex;
use std::sync::Arc;

const MAX_ENTRY_COUNT: usize = 16;
const MAX_RETAINED_BYTES: u64 = 256 << 20;

/// The objects that were most recently released, the newest last. It belongs to one context.
#[derive(Default)]
pub struct GlAliasCache(Mutex<Vec<(Description, Option<Arc<Alias>>)>>);

impl GlAliasCache {
    pub(super) fn has_aliases(&self) -> bool {
        self.0.lock().iter().any(|entry| entry.1.is_some())
    }

    pub(super) fn take_alias(&self, description: Description) -> Option<Arc<Alias>> {
        self.0.lock().iter_mut().find(|entry| entry.0 == description)?.1.take()
    }

    pub(super) fn insert_alias(&self, description: Description, alias: &Arc<Alias>) {
        let mut entries = self.0.lock();
        let previous = entries.extract_if(.., |entry| entry.0 == description).next();
        let is_retained = previous.is_some() && description.byte_size() <= MAX_RETAINED_BYTES;
        entries.push((description, is_retained.then(|| alias.clone())));
        let mut evicted = Vec::from_iter(previous);
        while entries.len() > MAX_ENTRY_COUNT || count_retained_bytes(&entries) > MAX_RETAINED_BYTES
        {
            evicted.push(entries.remove(0));
        }
        // Dropping an alias waits for the private context.
        drop(entries);
    }
}

fn count_retained_bytes(entries: &[(Description, Option<Arc<Alias>>)]) -> u64 {
    entries.iter().filter(|entry| entry.1.is_some()).map(|entry| entry.0.byte_size()).sum()
}
