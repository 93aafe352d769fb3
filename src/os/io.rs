//! Standard output and the file system.

use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

/// The C library's `stdout`, which also buffers the application's own output.
pub struct CStdout;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

impl Write for CStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: `bytes` is readable, and the C library locks the stream.
        Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) })
    }

    fn flush(&mut self) -> io::Result<()> {
        // SAFETY: the C library locks the stream.
        unsafe { libc::fflush(stdout) };
        Ok(())
    }
}

/// Creates `path` and its parents, accessible only to the current user.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}
