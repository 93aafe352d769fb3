//! The pattern of a fill command.

use crate::ffi::*;
use smallvec::SmallVec;
use std::ops::Range;
use vulcl::Command;

/// The size of `long16`.
const MAX_PATTERN_SIZE: usize = 128;

pub struct Pattern(SmallVec<u8, 16>);

impl FromC for Pattern {
    type C = (*const c_void, usize);

    unsafe fn from_c((pointer, size): Self::C, _: &'static str) -> Result<Pattern> {
        ensure!(
            size.is_power_of_two() && size <= MAX_PATTERN_SIZE,
            CL_INVALID_VALUE,
            "pattern_size is {size}, expected a power of two up to {MAX_PATTERN_SIZE}"
        );
        // SAFETY: guaranteed by the caller.
        let bytes = unsafe { try_make_slice(pointer.cast(), size) };
        Ok(Pattern(bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "pattern is NULL"))?.into()))
    }
}

impl Pattern {
    pub fn from_byte(byte: u8) -> Pattern {
        Pattern(SmallVec::from(&[byte]))
    }

    /// Fills `range`, whose offsets are relative to the address `base`.
    pub fn into_fill_command(
        self,
        memory: vulcl::LinearMemory,
        base: u64,
        range: Range<u64>,
    ) -> Result<Command> {
        let size = self.0.len() as u64;
        ensure!(
            (base | range.start | range.end).is_multiple_of(size),
            CL_INVALID_VALUE,
            "the start {:#x} and size {} must be multiples of pattern_size {size}",
            base + range.start,
            range.end - range.start
        );
        if range.is_empty() {
            return Ok(Command::Marker);
        }
        Ok(Command::Fill { memory, range, pattern: self.0 })
    }
}
