//! File descriptors that are imported into other drivers.

use crate::error::{Error, Result};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

/// Passes a duplicate of `fd` to `import`, which takes ownership of it if it succeeds.
pub fn transfer_fd_duplicate<T>(
    fd: BorrowedFd,
    import: impl FnOnce(RawFd) -> Result<T>,
) -> Result<T> {
    let invalid = |reason: &dyn std::fmt::Display| {
        Error::InvalidHandle(format!("file descriptor {} is invalid: {reason}", fd.as_raw_fd()))
    };
    let duplicate = File::from(fd.try_clone_to_owned().map_err(|error| invalid(&error))?);
    let original = duplicate.metadata().map_err(|error| invalid(&error))?;
    // A driver may read a header from it, which would block.
    if original.file_type().is_fifo() || original.file_type().is_socket() {
        return Err(invalid(&"it is a pipe or a socket"));
    }
    let duplicate = ManuallyDrop::new(duplicate);
    import(duplicate.as_raw_fd()).inspect_err(|_| {
        // Mesa closes the descriptor even when the import fails, and its number may be reused.
        let is_same_file =
            |file: std::fs::Metadata| (file.dev(), file.ino()) == (original.dev(), original.ino());
        if duplicate.metadata().is_ok_and(is_same_file) {
            drop(ManuallyDrop::into_inner(duplicate));
        }
    })
}
