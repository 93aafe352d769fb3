//! The cache's files.
//!
//! An entry is a file named by its key, which holds a checksum and then the bytes. It is created
//! atomically, by a rename, so processes need no lock.

use super::CacheKey;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The name prefix of an entry that is still being written.
const PARTIAL_PREFIX: &str = "partial-entry-";
/// The granularity of disk usage.
const BLOCK_BYTES: u64 = 4096;
/// A hit updates an entry's modification time if that is older than this.
const TOUCH_INTERVAL: Duration = Duration::from_secs(3600);

/// A cache on disk. Files in it that are not entries are ignored.
#[derive(Clone, Copy, Debug)]
pub struct CacheDirectory<'a> {
    pub path: &'a Path,
    pub limit: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheUsage {
    pub entries: usize,
    pub bytes: u64,
}

struct CacheEntry {
    path: PathBuf,
    bytes: u64,
    last_use: SystemTime,
}

impl CacheDirectory<'_> {
    /// The cache that the settings select, unless it is disabled.
    pub fn from_settings() -> Option<CacheDirectory<'static>> {
        let settings = crate::settings::get();
        Some(CacheDirectory {
            path: settings.cache_directory.as_ref()?,
            limit: settings.cache_bytes,
        })
    }

    pub fn measure_usage(&self) -> CacheUsage {
        let entries = self.list_entries();
        CacheUsage { entries: entries.len(), bytes: entries.iter().map(|entry| entry.bytes).sum() }
    }

    pub fn clear(&self) -> io::Result<()> {
        self.list_entries().iter().try_for_each(|entry| match fs::remove_file(&entry.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        })
    }

    pub(super) fn read_entry(&self, key: &CacheKey) -> io::Result<Vec<u8>> {
        let mut file = File::open(self.path.join(key.to_file_name()))?;
        let (mut checksum, mut bytes) = ([0; 32], Vec::new());
        file.read_exact(&mut checksum)?;
        file.read_to_end(&mut bytes)?;
        if checksum != key.compute_checksum(&bytes) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > TOUCH_INTERVAL) {
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(bytes)
    }

    pub(super) fn write_entry(&self, key: &CacheKey, bytes: &[u8]) -> io::Result<()> {
        let size = (bytes.len() as u64 + 32).next_multiple_of(BLOCK_BYTES);
        if size > self.limit / 2 {
            return Ok(());
        }
        crate::os::create_private_directory(self.path)?;
        let mut file = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(self.path)?;
        file.write_all(&key.compute_checksum(bytes))?;
        file.write_all(bytes)?;
        file.persist(self.path.join(key.to_file_name()))?;

        // Processes share no byte count, so eviction is probabilistic: on average, the directory
        // is scanned once for each 128th of the limit that is written.
        let random_value = u64::from_le_bytes(std::array::from_fn(|index| key.0[index]));
        if random_value % (self.limit / 128).max(1) < size {
            self.evict_entries();
        }
        Ok(())
    }

    /// Removes the least recently used entries, down to 7/8 of the limit.
    fn evict_entries(&self) {
        let mut entries = self.list_entries();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_use));
        let mut total = 0;
        for entry in entries {
            total += entry.bytes;
            if total > self.limit / 8 * 7 {
                let _ = fs::remove_file(entry.path);
            }
        }
    }

    /// Includes the partial entries of killed processes.
    fn list_entries(&self) -> Vec<CacheEntry> {
        let to_entry = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let is_entry =
                name.starts_with(PARTIAL_PREFIX) || blake3::Hash::from_hex(&name).is_ok();
            let metadata = file.metadata().ok().filter(|data| is_entry && data.is_file())?;
            let bytes = metadata.len().max(1).next_multiple_of(BLOCK_BYTES);
            Some(CacheEntry { path: file.path(), bytes, last_use: metadata.modified().ok()? })
        };
        fs::read_dir(self.path).into_iter().flatten().flatten().filter_map(to_entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corrupt_entry_is_a_miss() {
        let directory = tempfile::tempdir().unwrap();
        let cache = CacheDirectory { path: directory.path(), limit: 1 << 20 };
        let key = CacheKey::new("test", &1);
        cache.write_entry(&key, b"contents").unwrap();
        assert_eq!(cache.read_entry(&key).unwrap(), b"contents");

        let file = directory.path().join(key.to_file_name());
        let mut bytes = fs::read(&file).unwrap();
        bytes[35] ^= 1;
        fs::write(&file, bytes).unwrap();
        assert!(cache.read_entry(&key).is_err());
    }

    #[test]
    fn the_size_is_bounded_and_other_files_are_kept() {
        let directory = tempfile::tempdir().unwrap();
        let cache = CacheDirectory { path: directory.path(), limit: 1 << 18 };
        fs::write(directory.path().join("notes.txt"), "mine").unwrap();
        for index in 0..100 {
            cache.write_entry(&CacheKey::new("test", &index), &[0; 10_000]).unwrap();
            assert!(cache.measure_usage().bytes <= cache.limit);
        }
        assert!(cache.measure_usage().entries > 10);
        cache.clear().unwrap();
        assert_eq!(cache.measure_usage(), CacheUsage::default());
        assert!(directory.path().join("notes.txt").exists());
    }
}
