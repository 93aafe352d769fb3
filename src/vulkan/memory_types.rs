//! Chooses among a device's memory types.
//!
//! The host writes only coherent types, so nothing is ever flushed. Vulkan guarantees only one such
//! type and one device-local type for a buffer.

use ash::vk::{self, MemoryPropertyFlags as Flags};

pub const DEVICE_LOCAL: Flags = Flags::DEVICE_LOCAL;
pub const MAPPABLE: Flags = combine_flags(Flags::HOST_VISIBLE, Flags::HOST_COHERENT);
pub const CACHED: Flags = combine_flags(MAPPABLE, Flags::HOST_CACHED);
pub const INCOHERENT_CACHED: Flags = combine_flags(Flags::HOST_VISIBLE, Flags::HOST_CACHED);
/// Host-visible device-local memory. Host writes are fast, and host reads may be slow.
pub const BAR: Flags = combine_flags(MAPPABLE, DEVICE_LOCAL);
/// Memory that both host and device access at full speed.
pub const UNIFIED: Flags = combine_flags(CACHED, DEVICE_LOCAL);

const fn combine_flags(a: Flags, b: Flags) -> Flags {
    Flags::from_raw(a.as_raw() | b.as_raw())
}

#[derive(Clone, Copy)]
pub struct MemoryTypes(pub vk::PhysicalDeviceMemoryProperties);

impl MemoryTypes {
    /// For each of `preferred_flags` in turn, a different type among the bits of `allowed` that has those
    /// flags and whose heap fits `size`.
    pub fn select_types(
        &self,
        mut allowed: u32,
        size: u64,
        preferred_flags: &[Flags],
    ) -> impl Iterator<Item = (u32, Flags)> {
        preferred_flags.iter().filter_map(move |&flags| {
            let mut types = self.list_types_with(flags);
            let (index, _) =
                types.find(|&(index, heap)| allowed & 1 << index != 0 && heap >= size)?;
            allowed &= !(1 << index);
            Some((index, flags))
        })
    }

    /// The size of the largest device-local heap.
    pub fn get_local_heap_size(&self) -> u64 {
        self.list_types_with(DEVICE_LOCAL).map(|(_, heap)| heap).max().unwrap_or(0)
    }

    pub fn has_coherent_cache(&self) -> bool {
        self.list_types_with(CACHED).next().is_some()
    }

    pub fn is_unified(&self) -> bool {
        self.covers_local_memory(UNIFIED)
    }

    /// Whether the host can map all device-local memory, as with a resizable BAR.
    pub fn has_resizable_bar(&self) -> bool {
        self.covers_local_memory(BAR)
    }

    fn covers_local_memory(&self, flags: Flags) -> bool {
        self.list_types_with(flags).any(|(_, heap)| heap >= self.get_local_heap_size())
    }

    /// The index and heap size of each type that has `flags`. Vulkan lists types with fewer flags first.
    fn list_types_with(&self, flags: Flags) -> impl Iterator<Item = (u32, u64)> {
        (0..)
            .zip(self.0.memory_types_as_slice())
            .filter(move |(_, ty)| ty.property_flags.contains(flags))
            .map(|(index, ty)| (index, self.0.memory_heaps[ty.heap_index as usize].size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each type has a heap of its own, with a size in MiB.
    fn make_memory_types(types: &[(Flags, u64)]) -> MemoryTypes {
        let mut memory = vk::PhysicalDeviceMemoryProperties::default();
        for (index, &(property_flags, mebibytes)) in types.iter().enumerate() {
            memory.memory_types[index] =
                vk::MemoryType { property_flags, heap_index: index as u32 };
            memory.memory_heaps[index].size = mebibytes << 20;
            memory.memory_type_count += 1;
        }
        MemoryTypes(memory)
    }

    #[test]
    fn a_small_mappable_heap_is_neither_resizable_bar_nor_unified_memory() {
        let discrete = make_memory_types(&[
            (DEVICE_LOCAL, 8192),
            (MAPPABLE, 16384),
            (UNIFIED, 256),
            (CACHED, 16384),
        ]);
        assert!(!discrete.has_resizable_bar() && !discrete.is_unified());
        assert_eq!(discrete.get_local_heap_size(), 8 << 30);
        assert_eq!(discrete.select_types(!0, 1 << 20, &[BAR, MAPPABLE]).next(), Some((2, BAR)));
        assert_eq!(
            discrete.select_types(!0, 1 << 30, &[BAR, MAPPABLE]).next(),
            Some((1, MAPPABLE))
        );
    }

    #[test]
    fn cached_memory_that_is_not_coherent_serves_only_downloads() {
        let mobile = make_memory_types(&[
            (DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_CACHED, 4096),
            (BAR, 4096),
        ]);
        assert!(mobile.has_resizable_bar() && !mobile.is_unified());
        assert_eq!(mobile.select_types(!0, 1, &[CACHED, MAPPABLE]).next(), Some((1, MAPPABLE)));
        assert!(!mobile.has_coherent_cache());
        let download_type = mobile.select_types(!0, 1, &[INCOHERENT_CACHED, MAPPABLE]).next();
        assert_eq!(download_type, Some((0, INCOHERENT_CACHED)));
    }

    #[test]
    fn unmappable_memory_is_the_fallback_for_bar_memory() {
        let discrete = make_memory_types(&[(MAPPABLE, 16384), (DEVICE_LOCAL, 8192), (BAR, 8192)]);
        let choices: Vec<_> = discrete.select_types(!0, 1 << 20, &[BAR, DEVICE_LOCAL]).collect();
        assert_eq!(choices, [(2, BAR), (1, DEVICE_LOCAL)]);
    }

    #[test]
    fn a_type_that_the_resource_does_not_accept_is_skipped() {
        let shared = make_memory_types(&[(DEVICE_LOCAL, 4096), (UNIFIED, 4096)]);
        assert!(shared.is_unified());
        assert_eq!(
            shared.select_types(0b01, 1, &[UNIFIED, DEVICE_LOCAL]).next(),
            Some((0, DEVICE_LOCAL))
        );
        assert_eq!(shared.select_types(0b01, 1, &[MAPPABLE]).next(), None);
    }
}
