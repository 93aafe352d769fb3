//! Reads and writes host memory by address.

use crate::layout::{Pitches, split_into_tiles};
use std::ops::Range;

/// Host memory that stays valid while the driver uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostPtr(pub(crate) usize);

impl HostPtr {
    /// # Safety
    /// The bytes that a command or object accesses through it must stay valid, and free of the
    /// concurrent accesses that OpenCL forbids, until the command completes or the object is dropped.
    pub unsafe fn new(pointer: *const u8) -> HostPtr {
        HostPtr(pointer as usize)
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.0 as *mut u8
    }

    pub(crate) fn address(self) -> u64 {
        self.0 as u64
    }

    pub(crate) fn add(self, bytes: u64) -> HostPtr {
        HostPtr(self.0 + bytes as usize)
    }

    pub(crate) fn sub(self, bytes: u64) -> HostPtr {
        HostPtr(self.0 - bytes as usize)
    }

    /// The addresses from the first byte of `extent` to its end.
    pub(crate) fn get_address_range(self, pitches: Pitches, extent: [u64; 3]) -> Range<u64> {
        self.address()..self.address() + pitches.get_byte_span(extent)
    }

    pub(crate) fn with_bytes<R>(self, size: u64, reader: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: by the contract of `new`.
        reader(unsafe { std::slice::from_raw_parts(self.as_ptr(), size as usize) })
    }

    /// The pointer must be 8-byte aligned.
    pub(crate) fn with_words<R>(self, size: u64, reader: impl FnOnce(&[u64]) -> R) -> R {
        assert!(self.0.is_multiple_of(8));
        // SAFETY: by the contract of `new`, and it is aligned.
        reader(unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), size as usize / 8) })
    }

    pub(crate) fn write(self, bytes: &[u8]) {
        // SAFETY: by the contract of `new`.
        unsafe { std::ptr::copy(bytes.as_ptr(), self.as_ptr(), bytes.len()) };
    }

    /// For a word that a running kernel writes. The pointer must be 4-byte aligned.
    pub(crate) fn read_volatile_word(self) -> u32 {
        assert!(self.0.is_multiple_of(4));
        // SAFETY: by the contract of `new`, and it is aligned.
        unsafe { self.as_ptr().cast::<u32>().read_volatile() }
    }

    /// For a word that a running kernel reads. The pointer must be 4-byte aligned.
    pub(crate) fn write_volatile_word(self, word: u32) {
        assert!(self.0.is_multiple_of(4));
        // SAFETY: by the contract of `new`, and it is aligned.
        unsafe { self.as_ptr().cast::<u32>().write_volatile(word) };
    }

    /// Repeats `pattern` over `size` bytes, which may end within it.
    pub(crate) fn fill(self, size: u64, pattern: &[u8]) {
        /// Copies of this size stay in the cache.
        const TILE_BYTES: u64 = 16 << 10;
        // The memory may be uncached, so it is never read back.
        let tile = pattern.repeat(size.min(TILE_BYTES).div_ceil(pattern.len() as u64) as usize);
        for offset in (0..size).step_by(tile.len().max(1)) {
            self.add(offset).write(&tile[..tile.len().min((size - offset) as usize)]);
        }
    }
}

/// Copies `extent`, in bytes, on this thread.
pub fn copy_rows(from: (HostPtr, Pitches), to: (HostPtr, Pitches), extent: [u64; 3]) {
    let (extent, [from_pitches, to_pitches]) = Pitches::merge_rows(extent, [from.1, to.1]);
    for (origin, _) in split_into_tiles(extent, [extent[0].max(1), 1, 1]) {
        let (source, target) =
            (from.0.add(from_pitches.get_offset(origin)), to.0.add(to_pitches.get_offset(origin)));
        let streamed = stream_if_large(source, target, extent[0]);
        let (source, target) = (source.add(streamed), target.add(streamed));
        // SAFETY: by the contract of `HostPtr::new`.
        unsafe {
            std::ptr::copy(source.as_ptr(), target.as_ptr(), (extent[0] - streamed) as usize)
        };
    }
}

/// Copies a prefix of a large range with non-temporal stores, and returns its size. `memcpy` uses
/// them only above the size of the cache, which a tile of a larger copy never reaches.
#[cfg(target_arch = "x86_64")]
fn stream_if_large(source: HostPtr, target: HostPtr, size: u64) -> u64 {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    /// Loaded whole, because a load stalls after a store to the same offset in another page.
    type Chunk = [__m128i; 8];
    const CHUNK_BYTES: u64 = size_of::<Chunk>() as u64;
    const MIN_STREAMED_BYTES: u64 = 2 << 20;
    if size < MIN_STREAMED_BYTES || source.address().abs_diff(target.address()) < size {
        return 0;
    }
    let head = target.address().wrapping_neg() % CHUNK_BYTES;
    source.with_bytes(head, |bytes| target.write(bytes));
    let [from, to] = [source, target].map(|start| start.add(head).as_ptr().cast::<Chunk>());
    let chunk_count = (size - head) / CHUNK_BYTES;
    // SAFETY: by the contract of `HostPtr::new`. `to` is aligned, and a fence follows the stores.
    unsafe {
        for index in 0..chunk_count as usize {
            for (position, vector) in from.add(index).read_unaligned().into_iter().enumerate() {
                _mm_stream_si128(to.add(index).cast::<__m128i>().add(position), vector);
            }
        }
        _mm_sfence();
    }
    head + CHUNK_BYTES * chunk_count
}

#[cfg(not(target_arch = "x86_64"))]
fn stream_if_large(_: HostPtr, _: HostPtr, _: u64) -> u64 {
    0
}

/// Whether [`copy_from_uncached`] is fast on this processor.
pub fn has_streaming_loads() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Copies from uncached device memory, where ordinary loads are serialized and take a microsecond
/// each. It may read up to the 32-byte boundaries on either side.
pub fn copy_from_uncached(from: HostPtr, to: HostPtr, size: u64) {
    #[cfg(target_arch = "x86_64")]
    if has_streaming_loads() {
        use std::arch::x86_64::{__m256i, _mm_mfence, _mm256_stream_load_si256};
        #[target_feature(enable = "avx2")]
        fn load_streaming(first: *const __m256i, count: usize) -> Vec<__m256i> {
            _mm_mfence();
            // SAFETY: they are aligned, and in the same pages as the bytes that were requested.
            (0..count).map(|index| unsafe { _mm256_stream_load_si256(first.add(index)) }).collect()
        }
        let misalignment = from.address() % 32;
        // SAFETY: the processor has AVX2.
        let words = unsafe {
            load_streaming(
                from.sub(misalignment).as_ptr().cast(),
                (misalignment + size).div_ceil(32) as usize,
            )
        };
        return HostPtr(words.as_ptr() as usize)
            .add(misalignment)
            .with_bytes(size, |bytes| to.write(bytes));
    }
    from.with_bytes(size, |bytes| to.write(bytes));
}

#[test]
fn large_rows_are_copied_at_any_alignment() {
    const SIZE: usize = (2 << 20) + 21;
    let source = Vec::from_iter((0..SIZE + 64).map(|index| (index % 251) as u8 + 1));
    for (source_offset, target_offset) in [(0, 0), (1, 7), (16, 63), (5, 16)] {
        let mut target = vec![0u8; SIZE + 64];
        let extent = [SIZE as u64, 1, 1];
        let [from, to] = [source[source_offset..].as_ptr(), target[target_offset..].as_mut_ptr()]
            .map(|start| (HostPtr(start as usize), Pitches::packed(extent)));
        copy_rows(from, to, extent);
        let mut expected = vec![0; SIZE + 64];
        expected[target_offset..][..SIZE].copy_from_slice(&source[source_offset..][..SIZE]);
        assert!(target == expected, "offsets {source_offset} and {target_offset}");
        if cfg!(target_arch = "x86_64") {
            assert!(stream_if_large(from.0, to.0, extent[0]) > extent[0] - 128);
        }
    }
}
