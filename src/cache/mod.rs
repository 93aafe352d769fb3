//! The disk cache: bytes by key, shared by all processes of a user.
//!
//! Any failure is a cache miss.

mod directory;
mod writer;

pub use directory::{CacheDirectory, CacheUsage};

use once_cell::sync::Lazy;
use serde::{Serialize, de::DeserializeOwned};

/// A hash of all inputs of an entry, including the build of the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CacheKey([u8; 32]);

impl CacheKey {
    /// `kind` separates different types of entry.
    pub fn new(kind: &str, inputs: &impl Serialize) -> CacheKey {
        static BUILD: Lazy<Option<&[u8]>> = Lazy::new(buildid::build_id);
        let fields = (crate::identity::VERSION, *BUILD, kind, inputs);
        CacheKey(blake3::hash(&postcard::to_vec(&fields).expect("keys are plain data")).into())
    }

    fn to_file_name(self) -> String {
        blake3::Hash::from(self.0).to_string()
    }

    fn compute_checksum(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.0, bytes).into()
    }
}

pub fn load_bytes(key: &CacheKey) -> Option<Vec<u8>> {
    CacheDirectory::from_settings()?.read_entry(key).ok()
}

/// The entry is written asynchronously.
pub fn store_bytes(key: CacheKey, bytes: Vec<u8>) {
    if let Some(directory) = CacheDirectory::from_settings() {
        writer::enqueue_write(directory, key, bytes);
    }
}

pub fn load_value<T: DeserializeOwned>(key: &CacheKey) -> Option<T> {
    postcard::from_bytes(&load_bytes(key)?).ok()
}

pub fn store_value(key: CacheKey, value: &impl Serialize) {
    if let Ok(bytes) = postcard::to_vec(value) {
        store_bytes(key, bytes);
    }
}
