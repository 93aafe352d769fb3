//! Anonymous memory mappings.

use crate::error::{Error, Result};
use crate::host::HostPtr;
use once_cell::sync::Lazy;

/// Addresses near which Linux never places a mapping by itself.
#[derive(Clone, Copy)]
pub struct UnusedAddressRange {
    pub start: u64,
    /// Each device gets four windows of this size, a power of two.
    pub window_bytes: u64,
}

/// For a process with at least 47 address bits, and for one with 39, as on many Arm systems.
pub const UNUSED_ADDRESS_RANGES: [UnusedAddressRange; 2] = [
    UnusedAddressRange { start: 1 << 45, window_bytes: 1 << 40 },
    UnusedAddressRange { start: 1 << 36, window_bytes: 1 << 34 },
];

pub fn find_unused_address_range() -> Option<UnusedAddressRange> {
    UNUSED_ADDRESS_RANGES
        .into_iter()
        .find(|range| Pages::map_at(range.start, get_page_size()).is_ok())
}

pub fn get_page_size() -> u64 {
    // SAFETY: it has no precondition.
    static BYTES: Lazy<u64> = Lazy::new(|| unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64);
    *BYTES
}

/// Zeroed pages, which are committed on first access.
pub struct Pages {
    start: HostPtr,
    size: usize,
}

impl Pages {
    pub fn new(size: u64) -> Result<Pages> {
        Pages::map_anonymous(0, size, libc::MAP_PRIVATE)
    }

    /// Pages that [`Self::map_alias_at`] can map again.
    pub fn new_shared(size: u64) -> Result<Pages> {
        Pages::map_anonymous(0, size, libc::MAP_SHARED)
    }

    /// Pages at exactly `address`. Fails if the range is in use.
    pub fn map_at(address: u64, size: u64) -> Result<Pages> {
        let pages =
            Pages::map_anonymous(address, size, libc::MAP_PRIVATE | libc::MAP_FIXED_NOREPLACE)?;
        if pages.start.address() == address { Ok(pages) } else { Err(Error::OutOfHostMemory) }
    }

    /// Maps the same memory again at `address`.
    pub fn map_alias_at(&self, address: u64) -> Result<Pages> {
        let alias = Pages::map_at(address, self.size as u64)?;
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: an old size of zero leaves the old mapping, and the new replaces only `alias`.
        let result = unsafe {
            libc::mremap(self.start.as_ptr().cast(), 0, self.size, flags, alias.start.as_ptr())
        };
        if result == libc::MAP_FAILED { Err(Error::OutOfHostMemory) } else { Ok(alias) }
    }

    pub fn start(&self) -> HostPtr {
        self.start
    }

    fn map_anonymous(address: u64, size: u64, flags: i32) -> Result<Pages> {
        let (size, access) = (size as usize, libc::PROT_READ | libc::PROT_WRITE);
        let flags = flags | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: none of the flags lets it replace a mapping.
        match unsafe { libc::mmap(address as *mut _, size, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(Error::OutOfHostMemory),
            start => Ok(Pages { start: HostPtr(start as usize), size }),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        unsafe { libc::munmap(self.start.as_ptr().cast(), self.size) };
    }
}
