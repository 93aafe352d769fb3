//! The geometry of a rectangular region of bytes.

use crate::ffi::*;
use std::ops::Range;
use vulcl::{CopyLocation, LinearMemory, Pitches};

#[derive(Clone, Copy)]
pub struct Rectangle {
    /// The offset of the first byte.
    pub start: u64,
    /// The offset past the last byte.
    pub end: u64,
    pub pitches: Pitches,
    pub extent: [u64; 3],
}

impl Rectangle {
    pub fn new(origin: [u64; 3], extent: [u64; 3], [row, slice]: RawPitches) -> Result<Rectangle> {
        ensure!(
            !extent.contains(&0),
            CL_INVALID_VALUE,
            "region {extent:?} has an element that is 0"
        );
        let row = resolve_pitch(row, Some(extent[0]), "row")?;
        let slice = resolve_pitch(slice, row.checked_mul(extent[1]), "slice")?;
        ensure!(
            slice.is_multiple_of(row),
            CL_INVALID_VALUE,
            "slice_pitch {slice} is not a multiple of row_pitch {row}"
        );
        let offset = |[x, y, z]: [u64; 3]| {
            x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?)
        };
        let span = offset([extent[0], extent[1] - 1, extent[2] - 1]);
        let bounds = offset(origin).and_then(|start| Some((start, start.checked_add(span?)?)));
        let (start, end) = bounds.ok_or_else(|| {
            error!(CL_INVALID_VALUE, "origin {origin:?} plus region {extent:?} overflows size_t")
        })?;
        Ok(Rectangle { start, end, pitches: Pitches { row, slice }, extent })
    }

    /// A byte range, which must be in the bounds of some object.
    pub fn contiguous(start: u64, size: u64) -> Rectangle {
        let pitches = Pitches { row: size, slice: size };
        Rectangle { start, end: start + size, pitches, extent: [size, 1, 1] }
    }

    pub fn to_copy_location(self, memory: LinearMemory) -> CopyLocation {
        CopyLocation::Linear { memory, offset: self.start, pitches: self.pitches }
    }

    pub fn with_offset(self, offset: u64) -> Rectangle {
        Rectangle { start: self.start + offset, end: self.end + offset, ..self }
    }

    /// Whether the regions share a byte. Interleaved rows alone do not overlap.
    pub fn overlaps(&self, other: &Rectangle) -> bool {
        if self.end <= other.start || other.end <= self.start {
            return false;
        }
        let mut others = other.iter_rows().peekable();
        self.iter_rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }

    /// Yields the byte range of each row, in ascending order.
    fn iter_rows(&self) -> impl Iterator<Item = Range<u64>> {
        let Rectangle { start, pitches, extent: [width, height, depth], .. } = *self;
        let slices = (0..depth).map(move |z| start + z * pitches.slice);
        let rows = slices.flat_map(move |slice| (0..height).map(move |y| slice + y * pitches.row));
        rows.map(move |row| row..row + width)
    }
}

/// `min_pitch` is `None` if it overflowed.
fn resolve_pitch(pitch: usize, min_pitch: Option<u64>, axis: &str) -> Result<u64> {
    let resolved = if pitch == 0 { min_pitch } else { min_pitch.and(Some(pitch as u64)) };
    resolved.filter(|&resolved| Some(resolved) >= min_pitch).ok_or_else(|| {
        error!(
            CL_INVALID_VALUE,
            "{axis}_pitch {pitch} is less than the size of one {axis} of region"
        )
    })
}
