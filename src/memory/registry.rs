//! Finds the object that contains an address.

use parking_lot::RwLock;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Maps the start of each disjoint range to its size and value.
pub struct AddressRegistry<T>(Arc<RwLock<BTreeMap<u64, (u64, T)>>>);

/// Removes its range when it is dropped.
pub struct Registration<T> {
    registry: AddressRegistry<T>,
    start: u64,
}

impl<T> Default for AddressRegistry<T> {
    fn default() -> Self {
        AddressRegistry(Arc::default())
    }
}

impl<T: Clone> AddressRegistry<T> {
    pub fn insert(&self, start: u64, size: u64, value: T) -> Registration<T> {
        self.0.write().insert(start, (size, value));
        Registration { registry: AddressRegistry(self.0.clone()), start }
    }

    /// The value of the range that contains `address`, and the offset in that range.
    pub fn find(&self, address: u64) -> Option<(T, u64)> {
        let ranges = self.0.read();
        let (start, (size, value)) = ranges.range(..=address).next_back()?;
        (address - start < *size).then(|| (value.clone(), address - start))
    }
}

impl<T> AddressRegistry<std::sync::Weak<T>> {
    pub fn list_live_objects(&self) -> Vec<Arc<T>> {
        self.0.read().values().filter_map(|(_, object)| object.upgrade()).collect()
    }
}

impl<T> Drop for Registration<T> {
    fn drop(&mut self) {
        self.registry.0.write().remove(&self.start);
    }
}
